"""The workers' tasks. The driver reads Arrow rows, and a worker turns them into sequences."""

import pickle
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from coarsen.packing.sequences import Counts, Sequencer, Sequences
from coarsen.packing.spelling import write_spelling
from coarsen.store.chat import chat_columns, chats_in
from coarsen.store.columns import as_numpy
from coarsen.store.manifest import Manifest
from coarsen.store.rows import read_rows
from coarsen.store.snapshot import Snapshot

TASK_UTTERANCES = 4096


def plan_tasks(
    snapshot: Snapshot[Manifest], split: str, plan: str | None
) -> Iterator[pa.RecordBatch]:
    """Read a split's rows, and cut them between dialogues."""
    for part in snapshot.manifest.parts(split):
        waiting = None
        for batch in read_rows(snapshot, part, chat_columns(plan)):
            for start in range(0, len(batch), TASK_UTTERANCES):
                rows = batch.slice(start, TASK_UTTERANCES)
                waiting = _join([rows] if waiting is None else [waiting, rows])
                ids = as_numpy(waiting["dialogue_id"])
                if whole := int(np.argmax(ids == ids[-1])):
                    yield _join([waiting.slice(0, whole)])
                    waiting = waiting.slice(whole)
        if waiting is not None:
            yield _join([waiting])


def _join(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    """Always a copy, since a slice would be pickled with all of its batch."""
    columns = zip(*(batch.columns for batch in batches), strict=True)
    return pa.record_batch([pa.concat_arrays(each) for each in columns], batches[0].schema.names)


def run_task(job_file: Path, rows: pa.RecordBatch) -> tuple[list[Sequences], Counts]:
    sequencer = load_job(job_file)
    counts: Counts = Counter()
    converted = (
        sequencer.convert(chat, counts) for chat in chats_in([rows], sequencer.job.manifest)
    )
    return [dialogue for dialogue in converted if dialogue.ids], counts


def run_spelling_task(job_file: Path, folder: Path) -> None:
    sequencer = load_job(job_file)
    write_spelling(sequencer.encoder.encoder.tokenizer, sequencer.job.model.vocabulary, folder)


@lru_cache(1)
def load_job(job_file: Path) -> Sequencer:
    """The driver has just written this file, and none is ever read that was there before."""
    return Sequencer(pickle.loads(job_file.read_bytes()))
