"""A build's first step: a worker annotates a batch of clean dialogues, and stores it as a piece.

A piece holds the rows of the Parquet files, with their strings in dictionaries. It is named after
what it holds, so a resumed build can trust a piece that it finds. The driver gets only numbers.
"""

from hashlib import sha256
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.annotation.annotator import Annotation
from coarsen.annotation.schemes.coarse import COMMAND, TENSE_TOKENS, tense_masks
from coarsen.annotation.tagging import TAGS
from coarsen.core.messages import Messages
from coarsen.core.ragged import Ints, strings
from coarsen.pipeline.building.job import Job, checked_annotator
from coarsen.pipeline.building.remembering import Remembered, choose_splits, remember
from coarsen.pipeline.building.splitting import Hashes, draw_splits, text_hashes
from coarsen.pipeline.driver import Batch
from coarsen.store.columns import dialogue_offsets, lists, spelled, take_runs
from coarsen.store.layout import ACTIVITY_ENTITY, SPLITS, stream_of
from coarsen.store.schema import stored_names, utterance_schema


class Piece(NamedTuple):
    """Each array has one entry a dialogue."""

    name: str
    splits: Ints
    """Places in SPLITS."""
    sizes: Ints
    """In word tokens."""
    hashes: Hashes
    places: Messages | None
    """The source and record, by which a copy is listed. None if none of them can become one."""
    stored_ids: Ints | None = None
    """The id that each has in a data set already, or -1."""
    ends: tuple[Ints, Ints] | None = None
    """For joined dialogues, each one's unit and the position of its last message."""


class Selection(NamedTuple):
    """Some of a piece's dialogues."""

    piece: str
    dialogues: Ints
    """Their rising numbers in the piece."""

    def rows(self, job: Job) -> pa.RecordBatch:
        rows = read_rows(job, self.piece)
        offsets = dialogue_offsets(rows)
        starts, ends = offsets[self.dialogues], offsets[self.dialogues + 1]
        return take_runs(rows, starts, ends)


def store_piece(
    ready_made: str | None, job: Job, batch: Batch
) -> tuple[Piece | None, Remembered | None]:
    """Store a batch, unless an earlier run has. `ready_made` is its split, if it has one."""
    messages, as_read, settings = batch.messages, batch.as_read, job.settings
    stays, is_joined = messages.firsts().numbers("dialogue_id"), as_read.has("position")
    splits = np.full(as_read.dialogue_count, SPLITS.index(ready_made or "train"), np.int8)
    hashes = text_hashes(messages, settings.seed)
    if is_joined and not ready_made:
        splits[:] = choose_splits(as_read, job)
    elif len(stays) and not ready_made:
        as_drawn = as_read.where(np.isin(as_read.owners, stays))
        is_same = as_drawn["text"].equals(messages["text"])
        splits[stays] = draw_splits(as_drawn, settings, job.split_rule, hashes if is_same else None)
    remembered = remember(job, batch, splits) if is_joined else None
    if not len(messages):
        return None, remembered
    firsts = messages.firsts()
    content = (
        f"{ready_made} {batch.task}".encode()
        + hashes.tobytes()
        + firsts.numbers("record").tobytes()
        + firsts.numbers("position").tobytes()
    )
    name = f"piece-{sha256(content).hexdigest()[:24]}"
    try:
        rows = read_rows(job, name)
    except (FileNotFoundError, pa.ArrowInvalid):  # A power cut can leave a renamed file empty.
        rows = as_rows(messages, annotate(job, messages), job)
        write_rows(job, name, rows)
    places = None
    if batch.keys is not None or is_joined or settings.append:
        places = Messages.of({column: firsts[column] for column in ("source", "record")})
    if batch.keys is not None:
        with job.writing(job.copy_keys(name)) as file:
            np.save(file, batch.keys)
    sizes = np.diff(rows["tokens"].offsets.to_numpy()[messages.offsets])
    piece = Piece(name, splits[stays], sizes, hashes, places)
    if as_read.has("stored_id"):
        stored_ids = np.maximum.reduceat(as_read.numbers("stored_id", -1), as_read.offsets[:-1])
        piece = piece._replace(stored_ids=stored_ids[stays])
    if is_joined:
        lasts = as_read.take(as_read.offsets[stays + 1] - 1)
        piece = piece._replace(ends=(lasts.numbers("unit"), lasts.numbers("position")))
    return piece, remembered


def write_rows(job: Job, piece: str, rows: pa.RecordBatch) -> None:
    with job.writing(job.rows(piece)) as file, pa.ipc.new_file(file, rows.schema) as writer:
        writer.write_batch(rows)


def read_rows(job: Job, piece: str) -> pa.RecordBatch:
    with pa.memory_map(str(job.fetch(job.rows(piece)))) as file:
        return pa.ipc.open_file(file).get_batch(0)


def annotate(job: Job, messages: Messages) -> Annotation:
    annotator = checked_annotator(job)
    return annotator.annotate_dialogues(messages, annotator.schemes)


def as_rows(messages: Messages, annotation: Annotation, job: Job) -> pa.RecordBatch:
    """Put the annotation beside the messages. The true `dialogue_id` comes when all is read."""
    tokens, kept = annotation.tokens, [name for name, _ in job.settings.kept]
    names = stored_names(job.streams, kept)
    columns = {stored: messages[name] for name, stored in names.items()} | {
        "source": messages["source"].dictionary_encode(),
        "tokens": lists(tokens.offsets, spelled(tokens.ids, tokens.table.words)),
        "tags": lists(tokens.offsets, spelled(annotation.tags, strings(TAGS))),
        "tense": spelled(tense_masks(annotation.tags, tokens.offsets), strings(TENSE_TOKENS)),
        "has_command": pa.nulls(len(tokens), pa.bool_()),
    }
    for scheme, found in annotation.coarse.items():
        stream = stream_of(scheme)
        sources = lists(found.position_offsets, pa.array(found.positions, pa.int32()))
        columns[stream] = lists(found.offsets, spelled(found.ids, found.labels))
        columns[f"{stream}_source"] = lists(found.offsets, sources)
        if stream == ACTIVITY_ENTITY:
            flags = spelled(found.ids[found.offsets[1:] - 1], found.labels)
            columns["has_command"] = pc.equal(flags.dictionary, COMMAND).take(flags.indices)
    schema = utterance_schema(job.streams, kept)
    return pa.record_batch({name: columns[name] for name in schema.names})
