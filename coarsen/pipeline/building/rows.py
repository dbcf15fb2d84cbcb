"""Annotated dialogues as the rows of the Parquet files, with strings held in dictionaries."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pyarrow as pa

from coarsen.annotation.annotator import Annotation
from coarsen.annotation.schemes import TENSE_TOKENS, Coarse, tense_masks
from coarsen.annotation.tagging import TAGS
from coarsen.core.dialogue import Details, Dialogue
from coarsen.core.messages import STORED
from coarsen.core.ragged import ranges, strings
from coarsen.store.columns import (
    flags,
    lists,
    numbers,
    optional_numbers,
    optional_texts,
    spelled,
    texts,
)
from coarsen.store.layout import ACTIVITY_ENTITY, stream_of
from coarsen.store.schema import utterance_schema

DETAIL_COLUMNS = {c.name: c.type for c in STORED if c.since == 2}


def as_rows(dialogues: list[Dialogue], annotation: Annotation, kept: list[str]) -> pa.RecordBatch:
    """`dialogue_id` counts from 0 here, since the true ids come only when all is read."""
    tokens = annotation.tokens
    coarse = {stream_of(scheme): found for scheme, found in annotation.coarse.items()}
    columns = {
        **_as_read(dialogues),
        **_details(dialogues, kept, len(tokens)),
        "tokens": lists(tokens.offsets, spelled(tokens.ids, tokens.table.words)),
        "tags": lists(tokens.offsets, spelled(annotation.tags, strings(TAGS))),
        "tense": spelled(tense_masks(annotation.tags, tokens.offsets), strings(TENSE_TOKENS)),
        "has_command": pa.nulls(len(tokens), pa.bool_()),
    }
    for stream, found in coarse.items():
        sources = lists(found.position_offsets, numbers(found.positions, np.int32))
        columns[stream] = lists(found.offsets, spelled(found.ids, found.labels))
        columns[f"{stream}_source"] = lists(found.offsets, sources)
    if ACTIVITY_ENTITY in coarse:
        columns["has_command"] = _commands(coarse[ACTIVITY_ENTITY])
    schema = utterance_schema(list(coarse), kept)
    return pa.record_batch(
        {f.name: columns.get(f.name, pa.nulls(len(tokens), f.type)) for f in schema}
    )


def _as_read(dialogues: list[Dialogue]) -> dict[str, pa.Array]:
    sizes = np.array([len(dialogue.texts) for dialogue in dialogues])
    owners = np.arange(len(sizes)).repeat(sizes)
    sources = texts(dialogue.source for dialogue in dialogues).dictionary_encode()
    return {
        "dialogue_id": numbers(owners, np.int64),
        "turn": _end_to_end(dialogue.turns for dialogue in dialogues),
        "utterance": numbers(ranges(np.zeros_like(sizes), sizes), np.int32),
        "speaker": _end_to_end(dialogue.speakers for dialogue in dialogues),
        "text": texts(chain.from_iterable(dialogue.texts for dialogue in dialogues)),
        "source": sources.take(numbers(owners, np.int32)),
        "record": numbers(np.repeat([dialogue.record for dialogue in dialogues], sizes), np.int64),
    }


def _details(dialogues: list[Dialogue], kept: list[str], size: int) -> dict[str, pa.Array]:
    kinds = DETAIL_COLUMNS | dict.fromkeys(kept, pa.string())
    if not any(dialogue.details for dialogue in dialogues):
        return {name: pa.nulls(size, kind) for name, kind in kinds.items()}
    rows = [row for each in dialogues for row in each.details or [Details()] * len(each.texts)]
    values = dict(zip(Details._fields, zip(*rows, strict=True), strict=True))
    of_kept = (fields or (None,) * len(kept) for fields in values.pop("kept"))
    values |= zip(kept, zip(*of_kept, strict=True), strict=True)
    return {
        name: optional_texts(values[name])
        if kind == pa.string()
        else optional_numbers(values[name], kind)
        for name, kind in kinds.items()
    }


def _end_to_end(runs: Iterable[list[int]]) -> pa.Array:
    return numbers(np.fromiter(chain.from_iterable(runs), np.int32), np.int32)


def _commands(coarse: Coarse) -> pa.Array:
    return flags(coarse.labels[coarse.ids[coarse.offsets[1:] - 1]] == "cmd")
