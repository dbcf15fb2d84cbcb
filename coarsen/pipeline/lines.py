"""`tokenize`, `tag` and `extract`: dialogues stream in, and one line for each streams out."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.annotation.annotator import Annotator
from coarsen.annotation.tagging import TAGS
from coarsen.core.corpora import Corpus, escape
from coarsen.core.messages import Messages
from coarsen.core.paths import Paths
from coarsen.core.ragged import Ints, Strings, offsets_of, strings
from coarsen.core.settings import EXTRACTING, STREAMING
from coarsen.core.signatures import settings_from, takes_settings
from coarsen.pipeline.driver import Batch, open_inputs, stream
from coarsen.store.columns import lists, spelled, texts

Lines: TypeAlias = Generator[str, None, None]
Render: TypeAlias = Callable[[Annotator, Messages], tuple[pa.Array, Ints]]
"""From dialogues to their utterances' output words, end to end, with offsets."""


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


def _render_tokens(annotator: Annotator, dialogues: Messages) -> tuple[pa.Array, Ints]:
    tokens = annotator.tokens_of(dialogues)
    return _spell(tokens.ids, tokens.table.column(_escape_all)), tokens.offsets


def _render_tags(annotator: Annotator, dialogues: Messages) -> tuple[pa.Array, Ints]:
    tags = texts(TAGS).take(annotator.annotate_dialogues(dialogues).tags)
    words, offsets = _render_tokens(annotator, dialogues)
    return pc.binary_join_element_wise(words, tags, "/"), offsets


def _render_coarse(annotator: Annotator, dialogues: Messages) -> tuple[pa.Array, Ints]:
    [coarse] = annotator.annotate_dialogues(dialogues, annotator.schemes[:1]).coarse.values()
    # Only a user's scheme can spell a marker.
    labels = _escape_all(coarse.labels.tolist()) if annotator.entries[0].plugin else coarse.labels
    return _spell(coarse.ids, labels), coarse.offsets


def _spell(ids: Ints, spellings: Strings) -> pa.Array:
    return spelled(ids, spellings).dictionary_decode()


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
    as_read, messages = batch.as_read, batch.messages
    # A line of markers alone is printed as it stood.
    is_place = as_read.is_null("text")[as_read.offsets[:-1]]
    openings = as_read["opening"].take(as_read.offsets[:-1])
    lines = strings(pc.if_else(is_place, openings, "").fill_null("").to_pylist())
    words, offsets = render(annotator, messages)
    said = pc.binary_join(lists(offsets, words), " ")
    rendered = _join_lines(said, _find_gaps(messages, annotator.corpus), messages)
    lines[messages.numbers("dialogue_id")[messages.offsets[:-1]]] = strings(rendered.to_pylist())
    return list(lines)


def _find_gaps(messages: Messages, corpus: Corpus) -> tuple[pa.Array, pa.Array]:
    """Return the markers before each dialogue, and those after each utterance."""
    openings, closings = messages["opening"].take(messages.offsets[:-1]), messages["closing"]
    if not closings.null_count:
        return openings.fill_null(""), closings
    made = list(map(corpus.gaps, messages.by_dialogue("speaker"), messages.by_dialogue("turn")))
    made_closings = texts(chain.from_iterable(gaps[1:] for gaps in made))
    return (
        pc.coalesce(openings, texts(gaps[0] for gaps in made)),
        pc.if_else(openings.is_null().take(messages.owners), made_closings, closings.fill_null("")),
    )


def _join_lines(said: pa.Array, gaps: tuple[pa.Array, pa.Array], messages: Messages) -> pa.Array:
    """Return each dialogue's opening, utterances and closings, with a space between any two."""
    parts, rows = pa.concat_arrays([said, *gaps]), np.arange(len(messages))
    order = np.column_stack((rows, rows + len(parts) - len(messages))).ravel()
    dialogues = np.arange(messages.dialogue_count)
    order = np.insert(order, 2 * messages.offsets[:-1], len(messages) + dialogues)
    is_filled = pc.binary_length(parts).to_numpy()[order] > 0
    bounds = offsets_of(is_filled)[2 * messages.offsets + np.arange(len(messages.offsets))]
    return pc.binary_join(lists(bounds, parts.take(order[is_filled])), " ")
