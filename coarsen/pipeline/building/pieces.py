"""A build's first step. A worker reads a task, cleans and annotates it, and stores it in pieces.

A piece is the rows of one batch that go to one split. It is named after what it holds, so a
resumed build can trust a piece that it finds. The driver gets back only counts and keys.
"""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coarsen.annotation.annotator import Annotation
from coarsen.cleaning.duplicates import Keys, Words, keys_of
from coarsen.core.dialogue import Dialogue
from coarsen.core.ragged import Ints, ranges, strings
from coarsen.core.report import Report
from coarsen.pipeline.building.dropped import as_table
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.rows import as_rows
from coarsen.pipeline.building.splitting import Hashes, draw_splits, text_hashes
from coarsen.pipeline.building.tools import checked_annotator
from coarsen.pipeline.loop import Batch, read_batches
from coarsen.readers.tasks import ReadTask
from coarsen.store.columns import as_numpy, dialogue_offsets, numbers
from coarsen.store.layout import SPLITS

EMPTY_DIALOGUES = "blank lines and empty dialogues"


class Piece(NamedTuple):
    """Each array has one entry a dialogue."""

    name: str
    split: str
    places: Ints
    """Among the dialogues that its task kept."""
    sizes: Ints
    """In word tokens."""
    hashes: Hashes


class Candidates(NamedTuple):
    """What the driver needs to find a task's duplicates, and to list them."""

    keys: Keys
    sources: list[str]
    records: list[int]


class Annotated(NamedTuple):
    """The outcome of one read task."""

    pieces: list[Piece]
    candidates: Candidates | None
    report: Report
    dropped: pa.Table
    size: int


class Selection(NamedTuple):
    """Some of a piece's dialogues."""

    piece: str
    dialogues: Ints
    """Their rising numbers in the piece."""

    def rows(self, job: Job) -> pa.RecordBatch:
        rows = read_rows(job, self.piece)
        offsets = dialogue_offsets(rows)
        starts, ends = offsets[self.dialogues], offsets[self.dialogues + 1]
        if np.array_equal(starts[1:], ends[:-1]):
            return rows[starts[0] : ends[-1]]
        return rows.take(numbers(ranges(starts, ends - starts), np.int64))


def annotate_task(job: Job, assigned: tuple[str | None, ReadTask]) -> Annotated:
    """`assigned` is the ready-made split, if there is one, and the task."""
    split, task = assigned
    checked_annotator(job)
    report, pieces, keys = Report(), [], []
    sources: list[str] = []
    records: list[int] = []
    for batch in read_batches(task, job.settings, report, job.characters):
        batch = _without_empty(batch, report)
        for piece, dialogues in _cut(job, task, batch, split):
            if not _is_finished(job, piece.name):
                _write_piece(job, piece.name, dialogues)
            rows = read_rows(job, piece.name)
            sizes = np.diff(as_numpy(rows["tokens"].offsets)[dialogue_offsets(rows)])
            pieces.append(piece._replace(places=piece.places + len(records), sizes=sizes))
            if job.settings.dedup:
                keys.append(_write_copy_keys(job, piece.name, rows, dialogues))
        sources += (dialogue.source for dialogue in batch.dialogues)
        records += (dialogue.record for dialogue in batch.dialogues)
    candidates = None
    if keys:
        in_order = np.argsort(np.concatenate([piece.places for piece in pieces]))
        candidates = Candidates(np.concatenate(keys)[in_order], sources, records)
    return Annotated(pieces, candidates, report, as_table(report.take_drops()), task.size)


def read_rows(job: Job, piece: str) -> pa.RecordBatch:
    with pa.memory_map(str(job.fetch(job.rows(piece)))) as file:
        return pa.ipc.open_file(file).get_batch(0)


def annotate(job: Job, dialogues: list[Dialogue]) -> Annotation:
    annotator = checked_annotator(job)
    return annotator.annotate_dialogues(dialogues, annotator.schemes)


def _without_empty(batch: Batch, report: Report) -> Batch:
    kept = Batch([], [])
    for dialogue, as_read in zip(*batch, strict=True):
        if dialogue.texts:
            kept.dialogues.append(dialogue)
            kept.as_read.append(as_read)
        elif not dialogue.is_counted:
            report.drop(EMPTY_DIALOGUES, dialogue.source, dialogue.record)
    return kept


def _cut(
    job: Job, task: ReadTask, batch: Batch, ready_made: str | None
) -> Iterator[tuple[Piece, list[Dialogue]]]:
    """A batch's pieces, whose sizes are still to be counted, and their dialogues."""
    settings = job.settings
    hashes = text_hashes(batch.dialogues, settings.seed)
    if settings.split is None:
        drawn = np.full(len(hashes), SPLITS.index(str(ready_made)))
    else:
        is_changed = batch.as_read != batch.dialogues
        draws = text_hashes(batch.as_read, settings.seed) if is_changed else hashes
        drawn = draw_splits(batch.as_read, draws, settings.split, settings.seed)
    for number, split in enumerate(SPLITS):
        if len(places := np.flatnonzero(drawn == number).astype(np.int32)):
            dialogues = [batch.dialogues[place] for place in places.tolist()]
            records = np.array([dialogue.record for dialogue in dialogues], "<i8")
            content = task.name.encode() + hashes[places].tobytes() + records.tobytes()
            name = f"piece-{sha256(content).hexdigest()[:24]}.{split}"
            yield Piece(name, split, places, places[:0], hashes[places]), dialogues


def _is_finished(job: Job, piece: str) -> bool:
    try:
        read_rows(job, piece)
    except (FileNotFoundError, pa.ArrowInvalid):  # A power cut can leave a renamed file empty.
        return False
    return True


def _write_piece(job: Job, piece: str, dialogues: list[Dialogue]) -> None:
    rows = as_rows(dialogues, annotate(job, dialogues), [name for name, _ in job.settings.kept])
    with job.writing(job.rows(piece)) as file, pa.ipc.new_file(file, rows.schema) as writer:
        writer.write_batch(rows)


def _write_copy_keys(job: Job, piece: str, rows: pa.RecordBatch, dialogues: list[Dialogue]) -> Keys:
    tokens = rows["tokens"].flatten()
    spellings, offsets = strings(tokens.dictionary.to_pylist()), as_numpy(rows["tokens"].offsets)
    words = Words(spellings, as_numpy(tokens.indices), offsets, dialogue_offsets(rows))
    keys = keys_of(str(job.settings.dedup), words, dialogues)
    with job.writing(job.copy_keys(piece)) as file:
        np.save(file, keys)
    return keys
