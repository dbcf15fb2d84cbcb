"""Read files of one response a line, and annotate the responses."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from coarsen.annotation.annotator import Annotator
from coarsen.core.corpora import END_OF_TURN, Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ROW_BYTES, cut_by_size
from coarsen.core.paths import StrPath
from coarsen.core.ragged import offsets_of, split
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.evaluation.metrics import is_sequence
from coarsen.files.inputs import find_files
from coarsen.files.streams import decompressed
from coarsen.readers.formats import lines as text_form
from coarsen.readers.source import BadRecord, Source

BATCH_CHARACTERS = 1_000_000


class Responses(NamedTuple):
    """Each line's words and coarse tokens, without markers. An empty response has neither."""

    label: str
    words: list[list[str]]
    coarse: list[list[str]]


def scheme_of(annotator: Annotator) -> str:
    """Return the name of the scheme to score by.

    Twitter has no activities or entities without a lexicon, but the noun scheme has tenses.
    """
    return "activity-entity" if "activity-entity" in annotator.schemes else "noun"


@dataclass(frozen=True)
class ResponseFile:
    label: str
    lines: list[str]

    @classmethod
    def read(cls, path: StrPath, encoding: str) -> "ResponseFile":
        # Dialogues from `Inputs` would have lost the tabs between candidates.
        file, *others = find_files(path)
        if others:
            raise CoarsenError(f"{path} is several files. Name each file of responses.")
        with file.opened() as stream:
            options = Settings(encoding=encoding)
            source = Source(decompressed(stream), file.name, file.label, options, Report())
            lines = []
            for number, line in source.lines():
                try:
                    lines.append(source.checked(line).rstrip("\r\n"))
                except BadRecord as fault:
                    raise CoarsenError(f"{file.label}, line {number}: {fault}.") from None
        return cls(file.label, lines)

    @property
    def corpus(self) -> Corpus | None:
        """The corpus whose markers the lines have, if they have any."""
        return next(filter(None, map(text_form.corpus_of, self.lines)), None)

    def as_references(self, annotator: Annotator, notes: list[str], *, coarse: bool) -> Responses:
        """Annotate the lines as references, or with `coarse` take them as sequences already."""
        dialogues = self._parse_last_turns(self.lines, annotator.corpus, notes)
        if not coarse:
            return self._annotate(dialogues, annotator)
        if scheme_of(annotator) == "noun":
            raise CoarsenError(
                "On Twitter, activities and entities need a lexicon. Pass --lexicon."
            )
        sequences = [" ".join(texts).split() for texts in dialogues]
        for number, tokens in enumerate(sequences, start=1):
            if tokens and not is_sequence(tokens):
                raise CoarsenError(
                    f"{self.label}, line {number}: this is not an activity-entity sequence. "
                    "For references in words, leave out --coarse-references."
                )
        return Responses(self.label, [], sequences)

    def as_responses(self, annotator: Annotator, notes: list[str], *, paper: bool) -> Responses:
        """Annotate the lines as a model's responses, and note those that are empty or tabbed."""
        lines = self.lines
        if paper:
            lines = [line.partition("\t")[0].replace(END_OF_TURN, " ") for line in lines]
        elif tabbed := sum("\t" in line.strip() for line in lines):
            notes.append(
                f"{self.label}: lines with a tab, each scored whole: {tabbed:,}. "
                "To score the first candidates, use `cut -f1` or --protocol paper."
            )
        responses = self._annotate(
            self._parse_last_turns(lines, annotator.corpus, notes), annotator
        )
        if empty := responses.words.count([]):
            notes.append(f"{self.label}: empty responses, which score zero: {empty:,}.")
        return responses

    def _parse_last_turns(
        self, lines: list[str], corpus: Corpus, notes: list[str]
    ) -> list[list[str]]:
        for number, line in enumerate(lines, start=1):
            if text_form.corpus_of(line) not in (None, corpus):
                raise CoarsenError(
                    f"{self.label}, line {number}: these are not the markers of the {corpus.name} "
                    "corpus. Give files of one corpus, and name it with --corpus."
                )
        messages = text_form.parse_lines(lines, corpus)
        texts, turns = messages.by_dialogue("text"), messages.by_dialogue("turn")
        if longer := sum(map(any, turns)):
            notes.append(f"{self.label}: lines of several turns, scored by the last: {longer:,}.")
        return list(map(_take_last_turn, texts, turns))

    def _annotate(self, dialogues: list[list[str]], annotator: Annotator) -> Responses:
        # Coarse tokens read as words would score about zero, and nobody would see why.
        if is_sequence(next((texts[0].split() for texts in dialogues if texts), [])):
            raise CoarsenError(
                f"{self.label} holds activity-entity sequences, not words. "
                "Only the references may, given first and with --coarse-references."
            )
        scheme = scheme_of(annotator)
        responses = Responses(self.label, [], [])
        sizes = np.array([sum(map(len, texts)) + ROW_BYTES for texts in dialogues], int)
        for start, stop in pairwise(cut_by_size(sizes, BATCH_CHARACTERS)):
            batch = dialogues[start:stop]
            texts = [text for texts in batch for text in texts]
            annotation = annotator.annotate(texts, schemes=(scheme,))
            offsets = offsets_of(list(map(len, batch)))
            utterances = zip(
                annotation.tokens.lists(), annotation.coarse[scheme].lists(), strict=True
            )
            for turn in split(list(utterances), offsets):
                responses.words.append([word for words, _ in turn for word in words])
                responses.coarse.append([token for words, own in turn if words for token in own])
        return responses


def _take_last_turn(texts: list[str | None], turns: list[int]) -> list[str]:
    return [text for text, turn in zip(texts, turns, strict=True) if text and turn == turns[-1]]
