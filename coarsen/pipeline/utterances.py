"""Annotated utterances as plain Python objects, with the source of every coarse token."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Unpack

from coarsen.annotation.annotator import Annotator, Settings, annotator_for
from coarsen.annotation.tagging import TAGS
from coarsen.core.dialogue import batched
from coarsen.core.paths import StrPath
from coarsen.core.ragged import split, strings
from coarsen.pipeline.filters import BATCH_CHARACTERS
from coarsen.pipeline.options import InputPaths, Options, open_inputs
from coarsen.pipeline.progress import reporting


class Utterance(NamedTuple):
    text: str
    tokens: list[str]
    tags: list[str]
    coarse: dict[str, list[str]]
    """The coarse sequence under each scheme that fits the corpus."""
    sources: dict[str, list[list[int]]]
    """For each of those coarse tokens, its positions in `tokens`."""


def annotate(
    texts: Sequence[str],
    *,
    corpus: str = "ubuntu",
    tokenizer: str = "chat",
    tagger: str = "builtin",
    lexicon: StrPath | None = None,
) -> list[Utterance]:
    """Annotate utterances that are in memory, one result for each text."""
    if isinstance(texts, str):
        raise TypeError("annotate takes a list of utterances: write annotate([text])")
    return _utterances(annotator_for(Settings(corpus, tokenizer, tagger, lexicon)), list(texts))


def annotate_dialogues(inputs: InputPaths, **options: Unpack[Options]) -> Iterator[list[Utterance]]:
    """The utterances of each dialogue in the inputs, in step with the lines of `extract`."""
    opened, settings = open_inputs(inputs, options)
    annotator = annotator_for(settings)
    with reporting(opened, progress=options.get("progress", False)) as dialogues:
        for batch in batched(dialogues, BATCH_CHARACTERS):
            utterances = iter(
                _utterances(annotator, [text for each in batch for text in each.texts])
            )
            yield from (list(islice(utterances, len(dialogue.texts))) for dialogue in batch)


def _utterances(annotator: Annotator, texts: list[str]) -> list[Utterance]:
    annotation = annotator.annotate(texts, annotator.schemes)
    tokens = annotation.tokens.lists()
    tags = split(strings(TAGS)[annotation.tags].tolist(), annotation.tokens.offsets)
    coarse = {scheme: columns.lists() for scheme, columns in annotation.coarse.items()}
    sources = {scheme: columns.sources() for scheme, columns in annotation.coarse.items()}
    return [
        Utterance(
            text,
            tokens[row],
            tags[row],
            {scheme: lists[row] for scheme, lists in coarse.items()},
            {scheme: lists[row] for scheme, lists in sources.items()},
        )
        for row, text in enumerate(texts)
    ]
