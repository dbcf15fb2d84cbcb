"""Count train's tokens and choose the vocabularies, all in the workers.

One task counts a run of pieces. Further tasks add up runs of those counts until one is left, and
the last chooses each vocabulary. The counts pass through files, so the driver never holds them.
"""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from coarsen.core.ragged import rows_of
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.options import cut_off_of
from coarsen.pipeline.building.pieces import Selection
from coarsen.store.columns import as_numpy, dialogue_offsets
from coarsen.store.layout import column_of
from coarsen.store.vocabulary import (
    Counts,
    Tally,
    choose_vocabulary,
    count_ids,
    read_vocabulary,
    write_vocabulary,
)

MOST_IN_A_RUN = 16

Item = TypeVar("Item")
RunTasks: TypeAlias = Callable[[Callable[[Job, Any], Any], Iterable[Any]], Iterable[Any]]
"""Runs a task for each item on the workers, and gives the results in order."""


def write_vocabularies(train: list[Selection], streams: Sequence[str], run: RunTasks) -> None:
    """Leave each stream's vocabulary at `job.vocabulary`. Reserved ids are still to be counted."""
    names = list(run(_count_pieces, _in_runs(train)))
    while len(names) > MOST_IN_A_RUN:
        names = list(run(_add_up, _in_runs(names)))
    list(run(_choose, [(stream, names) for stream in streams]))


def _in_runs(items: list[Item]) -> list[list[Item]]:
    return [items[start : start + MOST_IN_A_RUN] for start in range(0, len(items), MOST_IN_A_RUN)]


def _count_pieces(job: Job, selections: list[Selection]) -> str:
    tallies = {stream: Tally() for stream in job.streams}
    for selection in selections:
        rows = selection.rows(job)
        for stream, tally in tallies.items():
            tally.add(_count(rows, column_of(stream)))
    name = _name_after(selection.piece for selection in selections)
    for stream, tally in tallies.items():
        _store(job, f"{name}.{stream}", tally.total())
    return name


def _add_up(job: Job, names: list[str]) -> str:
    name = _name_after(names)
    for stream in job.streams:
        _store(job, f"{name}.{stream}", _total(job, stream, names))
    return name


def _choose(job: Job, assigned: tuple[str, list[str]]) -> None:
    stream, names = assigned
    own_tokens, cut_off = job.tools.stream(stream).own_tokens, cut_off_of(job.settings, stream)
    counts = _total(job, stream, names)
    _store(job, stream, choose_vocabulary(counts, job.corpus, own_tokens, cut_off))


def _count(rows: pa.RecordBatch, column: str) -> Counts:
    tokens = rows[column].flatten()
    owners = rows_of(as_numpy(rows[column].offsets)[dialogue_offsets(rows)])
    counts = count_ids(tokens.dictionary, as_numpy(tokens.indices), owners)
    # A piece's dictionary also holds the tokens of the dialogues that were not selected.
    return counts.take(np.flatnonzero(counts.occurrences))


def _total(job: Job, stream: str, names: list[str]) -> Counts:
    tally = Tally()
    for name in names:
        tally.add(read_vocabulary(job.fetch(job.vocabulary(f"{name}.{stream}"))))
    return tally.total()


def _store(job: Job, name: str, counts: Counts) -> None:
    write_vocabulary(counts, job.vocabulary(name))
    job.share(job.vocabulary(name))


def _name_after(names: Iterable[str]) -> str:
    return "counts-" + sha256(" ".join(names).encode()).hexdigest()[:24]
