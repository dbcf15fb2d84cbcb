"""`tokenize`, `tag` and `extract`: dialogues stream in, and one line for each streams out."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any, TypeAlias

import numpy as np

from coarsen.annotation.annotator import Annotator
from coarsen.annotation.tagging import TAGS
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.corpora import Corpus, escape
from coarsen.core.messages import Messages
from coarsen.core.paths import Paths
from coarsen.core.ragged import Ints, Strings, offsets_of, rows_of, strings
from coarsen.core.settings import EXTRACTING, STREAMING
from coarsen.core.signatures import settings_from, takes_settings
from coarsen.pipeline.driver import Batch, open_inputs, stream

Lines: TypeAlias = Generator[str, None, None]
Render: TypeAlias = Callable[[Annotator, Messages], tuple[Strings, Ints]]
"""From dialogues to their utterances' output words, end to end, with offsets."""

_SUFFIXES = strings([f"/{tag}" for tag in TAGS])


@takes_settings(*STREAMING)
def tokenize(inputs: Paths, *, progress: bool = False, **options: Any) -> Lines:
    """Yield each dialogue's tokens as one line, in the corpus's text form.

    One process does the work unless `workers` is given, since more need the caller's code under
    `if __name__ == "__main__":`.

    Args:
        inputs: Files, folders, globs or URLs, or "-" for standard input.
        progress: Show a bar, if standard error is a terminal.
    """
    return _lines(_render_tokens, inputs, options, progress)


@takes_settings(*STREAMING)
def tag(inputs: Paths, *, progress: bool = False, **options: Any) -> Lines:
    """Yield each dialogue's tokens as one line of `word/TAG`, with the markers untagged.

    Args:
        inputs: Files, folders, globs or URLs, or "-" for standard input.
        progress: Show a bar, if standard error is a terminal.
    """
    return _lines(_render_tags, inputs, options, progress)


@takes_settings(*EXTRACTING)
def extract(
    inputs: Paths, *, scheme: str | Callable[..., Any], progress: bool = False, **options: Any
) -> Lines:
    """Yield each dialogue's coarse sequences as one line, in the corpus's text form.

    Args:
        inputs: Files, folders, globs or URLs, or "-" for standard input.
        scheme: "noun", "activity-entity", "keywords", "topic" with `topics`, an installed
            scheme's name, "FILE.py:NAME", or a function.
        progress: Show a bar, if standard error is a terminal.
    """
    return _lines(_render_coarse, inputs, options, progress, scheme)


def _render_tokens(annotator: Annotator, dialogues: Messages) -> tuple[Strings, Ints]:
    tokens = annotator.tokens_of(dialogues)
    return _escaped(tokens), tokens.offsets


def _render_tags(annotator: Annotator, dialogues: Messages) -> tuple[Strings, Ints]:
    annotation = annotator.annotate_dialogues(dialogues)
    return _escaped(annotation.tokens) + _SUFFIXES[annotation.tags], annotation.tokens.offsets


def _render_coarse(annotator: Annotator, dialogues: Messages) -> tuple[Strings, Ints]:
    [coarse] = annotator.annotate_dialogues(dialogues, annotator.schemes[:1]).coarse.values()
    # Only a user's scheme can spell a marker.
    labels = _escape_all(coarse.labels.tolist()) if annotator.entries[0].plugin else coarse.labels
    return labels[coarse.ids], coarse.offsets


def _escaped(tokens: Tokens) -> Strings:
    words: Strings = tokens.table.column(_escape_all)[tokens.ids]
    return words


def _escape_all(words: list[str]) -> Strings:
    return strings(list(map(escape, words)))


def _lines(
    render: Render, paths: Paths, options: dict[str, Any], progress: bool, *schemes: object
) -> Lines:
    settings = replace(settings_from(options, EXTRACTING if schemes else STREAMING), scheme=schemes)
    inputs, settings = open_inputs(paths, settings)
    yield from stream(
        inputs, settings, partial(_render_batch, render), progress=progress, blank=str
    )


def _render_batch(render: Render, annotator: Annotator, batch: Batch) -> list[str]:
    """Return a line for each place. That of a dialogue which was left out is blank."""
    firsts, messages = batch.as_read.firsts(), batch.messages
    # A line of markers alone is printed as it stood.
    lines = [
        "" if text is not None else gap or ""
        for text, gap in zip(firsts.values("text"), firsts.values("opening"), strict=True)
    ]
    rendered = _join_lines(*render(annotator, messages), _gaps_of(messages, annotator.corpus))
    for place, line in zip(messages.firsts().values("dialogue_id"), rendered, strict=True):
        lines[place] = line
    return lines


def _gaps_of(messages: Messages, corpus: Corpus) -> list[list[str]]:
    """Return the markers before, between and after each dialogue's utterances."""
    stood = zip(messages.firsts().values("opening"), messages.by_dialogue("closing"), strict=True)
    if not messages.is_null("closing").any():
        return [[opening, *closings] for opening, closings in stood]
    made = map(corpus.gaps, messages.by_dialogue("speaker"), messages.by_dialogue("turn"))
    return [
        gaps if opening is None else [opening, *closings]
        for (opening, closings), gaps in zip(stood, made, strict=True)
    ]


def _join_lines(words: Strings, offsets: Ints, gaps: list[list[str]]) -> list[str]:
    """Put the markers among the words, so that each line takes one join."""
    first_gaps = offsets_of(list(map(len, gaps)))
    # A dialogue has one gap more than utterances.
    places = offsets[np.arange(first_gaps[-1]) - rows_of(first_gaps)]
    markers = strings(list(chain.from_iterable(gaps)))
    filled = np.flatnonzero(markers.astype(bool))
    merged = np.insert(words, places[filled], markers[filled]).tolist()
    bounds = offsets[first_gaps - np.arange(len(first_gaps))] + filled.searchsorted(first_gaps)
    return [" ".join(merged[start:end]) for start, end in pairwise(bounds.tolist())]
