"""`tokenize`, `tag` and `extract`: dialogues stream in, and one line for each streams out."""

from collections.abc import Callable, Generator
from functools import partial
from itertools import chain, islice, pairwise
from typing import TypeAlias, Unpack

from coarsen.annotation.annotator import Annotator, Settings, annotator_for
from coarsen.annotation.tagging import TAGS
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.corpora import escape
from coarsen.core.dialogue import Dialogue, batched
from coarsen.core.parallel import executor, ordered_map
from coarsen.core.ragged import Ints, Strings, strings
from coarsen.pipeline.options import InputPaths, Options, open_inputs
from coarsen.pipeline.progress import reporting

BATCH_CHARACTERS = 500_000
_BATCHES_WORTH_WORKERS = 4  # Fewer are done before a worker has started.

Lines: TypeAlias = Generator[str, None, None]
Render: TypeAlias = Callable[[Annotator, list[str]], tuple[Strings, Ints]]
"""From utterances to their output words, end to end, with offsets."""

_SUFFIXES = strings([f"/{tag}" for tag in TAGS])


def tokenize(inputs: InputPaths, **options: Unpack[Options]) -> Lines:
    """Each dialogue's tokens, in the corpus's text form."""
    return _lines(_render_tokens, inputs, options)


def tag(inputs: InputPaths, **options: Unpack[Options]) -> Lines:
    """Each dialogue's tokens as `word/TAG`, with the markers untagged."""
    return _lines(_render_tags, inputs, options)


def extract(inputs: InputPaths, *, scheme: str, **options: Unpack[Options]) -> Lines:
    """Each dialogue's coarse sequences, under the scheme `noun` or `activity-entity`."""
    return _lines(partial(_render_coarse, scheme), inputs, options)


def _render_tokens(annotator: Annotator, texts: list[str]) -> tuple[Strings, Ints]:
    tokens = annotator.tokenize(texts)
    return _escaped(tokens), tokens.offsets


def _render_tags(annotator: Annotator, texts: list[str]) -> tuple[Strings, Ints]:
    annotation = annotator.annotate(texts)
    return _escaped(annotation.tokens) + _SUFFIXES[annotation.tags], annotation.tokens.offsets


def _render_coarse(scheme: str, annotator: Annotator, texts: list[str]) -> tuple[Strings, Ints]:
    coarse = annotator.annotate(texts, [scheme]).coarse[scheme]
    return coarse.labels[coarse.ids], coarse.offsets


def _escaped(tokens: Tokens) -> Strings:
    words: Strings = tokens.table.column(_escape_all)[tokens.ids]
    return words


def _escape_all(words: list[str]) -> Strings:
    return strings(list(map(escape, words)))


def _lines(render: Render, paths: InputPaths, options: Options) -> Lines:
    inputs, settings = open_inputs(paths, options)
    task = partial(_render_batch, render, settings)
    task([])  # A wrong setting fails here, before any input is read or any worker starts.
    with reporting(inputs, progress=options.get("progress", False)) as dialogues:
        batches = batched(dialogues, BATCH_CHARACTERS)
        opening = list(islice(batches, _BATCHES_WORTH_WORKERS))
        is_small = len(opening) < _BATCHES_WORTH_WORKERS
        workers = min(options.get("workers", 1), 1) if is_small else options.get("workers", 1)
        with executor(workers) as pool:
            for lines in ordered_map(pool, task, chain(opening, batches), ahead=2 * workers):
                yield from lines


def _render_batch(render: Render, settings: Settings, dialogues: list[Dialogue]) -> list[str]:
    annotator = annotator_for(settings)
    array, offsets = render(annotator, [text for each in dialogues for text in each.texts])
    words = array.tolist()
    bodies = iter([" ".join(words[start:end]) for start, end in pairwise(offsets.tolist())])
    return [
        dialogue.as_line(list(islice(bodies, len(dialogue.texts))), annotator.corpus)
        for dialogue in dialogues
    ]
