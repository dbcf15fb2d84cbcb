"""`tokenize`, `tag` and `extract`: dialogues stream in, and one line for each streams out."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any, TypeAlias

import numpy as np

from coarsen.annotation.annotator import Annotator, bodies_of
from coarsen.annotation.tagging import TAGS
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.corpora import escape
from coarsen.core.dialogue import Dialogue
from coarsen.core.paths import Paths
from coarsen.core.ragged import Ints, Strings, offsets_of, rows_of, strings
from coarsen.core.settings import STREAMING
from coarsen.core.signatures import settings_from, takes_settings
from coarsen.pipeline.loop import open_inputs, print_report, stream

Lines: TypeAlias = Generator[str, None, None]
Render: TypeAlias = Callable[[Annotator, list[Dialogue]], tuple[Strings, Ints]]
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


@takes_settings(*STREAMING)
def extract(
    inputs: Paths, *, scheme: str | Callable[..., Any], progress: bool = False, **options: Any
) -> Lines:
    """Yield each dialogue's coarse sequences as one line, in the corpus's text form.

    Args:
        inputs: Files, folders, globs or URLs, or "-" for standard input.
        scheme: "noun", "activity-entity", "keywords", an installed scheme's name,
            "FILE.py:NAME", or a function.
        progress: Show a bar, if standard error is a terminal.
    """
    return _lines(_render_coarse, inputs, options, progress, scheme)


def _render_tokens(annotator: Annotator, dialogues: list[Dialogue]) -> tuple[Strings, Ints]:
    tokens = annotator.tokenize(bodies_of(dialogues))
    return _escaped(tokens), tokens.offsets


def _render_tags(annotator: Annotator, dialogues: list[Dialogue]) -> tuple[Strings, Ints]:
    annotation = annotator.annotate_dialogues(dialogues)
    return _escaped(annotation.tokens) + _SUFFIXES[annotation.tags], annotation.tokens.offsets


def _render_coarse(annotator: Annotator, dialogues: list[Dialogue]) -> tuple[Strings, Ints]:
    [coarse] = annotator.annotate_dialogues(dialogues, annotator.schemes).coarse.values()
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
    settings = replace(settings_from(options, STREAMING), scheme=schemes)
    inputs, settings = open_inputs(paths, settings)
    work = partial(_render_batch, render)
    for lines in stream(inputs, settings, work, progress=progress, blank=str):
        yield from lines
    print_report(inputs.report)


def _render_batch(render: Render, annotator: Annotator, dialogues: list[Dialogue]) -> list[str]:
    """Put the markers among the words, so that each line takes one join."""
    words, offsets = render(annotator, dialogues)
    gaps_of = annotator.corpus.gaps
    gaps = [each.gaps or gaps_of(each.speakers, each.turns) for each in dialogues]
    first_gaps = offsets_of(list(map(len, gaps)))
    # A dialogue has one gap more than utterances.
    places = offsets[np.arange(first_gaps[-1]) - rows_of(first_gaps)]
    markers = strings(list(chain.from_iterable(gaps)))
    filled = np.flatnonzero(markers.astype(bool))
    merged = np.insert(words, places[filled], markers[filled]).tolist()
    bounds = offsets[first_gaps - np.arange(len(first_gaps))] + filled.searchsorted(first_gaps)
    return [" ".join(merged[start:end]) for start, end in pairwise(bounds.tolist())]
