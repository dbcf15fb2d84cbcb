"""Annotated dialogues as the rows of the Parquet files, with strings held in dictionaries."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow as pa

from coarsen.annotation.annotator import Annotation
from coarsen.annotation.schemes import Coarse
from coarsen.annotation.tagging import TAGS
from coarsen.core.dialogue import Dialogue
from coarsen.core.ragged import Ints, offsets_of, ranges, strings
from coarsen.store.columns import as_numpy, flags, lists, numbers, spelled, texts
from coarsen.store.layout import ACTIVITY_ENTITY, NOUN, stream_of
from coarsen.store.schema import utterance_schema


def as_rows(dialogues: list[Dialogue], ids: Ints, annotation: Annotation) -> pa.RecordBatch:
    tokens = annotation.tokens
    coarse = {stream_of(scheme): found for scheme, found in annotation.coarse.items()}
    columns = {
        **_as_read(dialogues, ids),
        "tokens": lists(tokens.offsets, spelled(tokens.ids, tokens.table.words)),
        "tags": lists(tokens.offsets, spelled(annotation.tags, strings(TAGS))),
        "tense": _tenses(coarse[NOUN]),
        "has_command": pa.nulls(len(tokens.offsets) - 1, pa.bool_()),
    }
    for stream, found in coarse.items():
        columns[stream] = lists(found.offsets, spelled(found.ids, found.labels))
        columns[f"{stream}_source"] = lists(found.offsets, _sources(found))
    if ACTIVITY_ENTITY in coarse:
        columns["has_command"] = _commands(coarse[ACTIVITY_ENTITY])
    return pa.record_batch({name: columns[name] for name in utterance_schema(coarse).names})


def dialogue_offsets(rows: pa.RecordBatch) -> Ints:
    """The row at which each dialogue starts, and then the number of rows."""
    return np.append(np.flatnonzero(as_numpy(rows["utterance"]) == 0), rows.num_rows)


def _as_read(dialogues: list[Dialogue], ids: Ints) -> dict[str, pa.Array]:
    sizes = np.array([len(dialogue.texts) for dialogue in dialogues])
    sources = texts(dialogue.source for dialogue in dialogues).dictionary_encode()
    return {
        "dialogue_id": numbers(ids.repeat(sizes), np.int64),
        "turn": _end_to_end(dialogue.turns for dialogue in dialogues),
        "utterance": numbers(ranges(np.zeros_like(sizes), sizes), np.int32),
        "speaker": _end_to_end(dialogue.speakers for dialogue in dialogues),
        "text": texts(chain.from_iterable(dialogue.texts for dialogue in dialogues)),
        "source": sources.take(numbers(np.arange(len(sizes)).repeat(sizes), np.int32)),
        "record": numbers(np.repeat([dialogue.record for dialogue in dialogues], sizes), np.int64),
    }


def _end_to_end(runs: Iterable[list[int]]) -> pa.Array:
    return numbers(np.fromiter(chain.from_iterable(runs), np.int32), np.int32)


def _sources(coarse: Coarse) -> pa.Array:
    pairs = np.column_stack((coarse.first, coarse.second)).ravel()
    present = pairs >= 0
    return lists(offsets_of(present)[::2], numbers(pairs.compress(present), np.int32))


def _tenses(coarse: Coarse) -> pa.Array:
    return spelled(coarse.ids[coarse.offsets[:-1]], coarse.labels)


def _commands(coarse: Coarse) -> pa.Array:
    return flags(coarse.labels[coarse.ids[coarse.offsets[1:] - 1]] == "cmd")
