"""Decide which dialogues stay, and give each its id.

The tasks come in the order in which copies lose to originals. With ready-made splits that is
test first, while the ids count from train. So the ids come afterwards, from prefix sums.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coarsen.cleaning.duplicates import ORIGINAL, REASONS, Originals
from coarsen.core.ragged import Bools, Ints
from coarsen.core.report import Drop, Report
from coarsen.pipeline.building.appending import stored_keys
from coarsen.pipeline.building.dropped import as_table
from coarsen.pipeline.building.pieces import Annotated, Piece
from coarsen.store.columns import numbers
from coarsen.store.layout import SPLITS
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot


class _Task(NamedTuple):
    ready_made: str | None
    pieces: list[Piece]
    stays: Bools


class Numbering:
    def __init__(self, dedup: str | None, old: Snapshot[Manifest] | None) -> None:
        self._tasks: list[_Task] = []
        self._first_id = old.manifest.total().dialogues if old else 0
        self._reason = REASONS.get(dedup or "", "")
        self._originals = Originals(dedup) if dedup else None
        self._old_ids: list[Ints] = []
        self._copies: list[tuple[pa.Table, Ints]] = []
        if old and self._originals:
            for keys, ids in stored_keys(old):
                self._originals.remember(keys)
                self._old_ids.append(ids)

    def add(self, ready_made: str | None, task: Annotated, report: Report) -> None:
        stays = np.ones(sum(len(piece.places) for piece in task.pieces), bool)
        if self._originals and task.candidates:
            keys, sources, records = task.candidates
            originals = self._originals.add(keys)
            stays = originals == ORIGINAL
            if copies := np.flatnonzero(~stays).tolist():
                drops = [Drop(sources[at], records[at], self._reason) for at in copies]
                self._copies.append((as_table(drops), originals[copies]))
                report.leave_out(self._reason, count=len(drops))
                report.dialogues_dropped[self._reason] += len(drops)
        self._tasks.append(_Task(ready_made, task.pieces, stays))

    def pieces(self) -> Iterator[tuple[Piece, Ints]]:
        """In the order of their ids, each with the id of each dialogue. A copy's is -1."""
        for number, ids in self._ids():
            for piece in self._tasks[number].pieces:
                yield piece, ids[piece.places]

    def copies(self) -> list[pa.Table]:
        """The `dropped` rows of the duplicates."""
        if not self._copies:
            return []
        ids = np.concatenate([*self._old_ids, *(ids for _, ids in sorted(self._ids()))])
        return [
            rows.set_column(3, "duplicate_of", numbers(ids[originals], np.int64))
            for rows, originals in self._copies
        ]

    def _ids(self) -> Iterator[tuple[int, Ints]]:
        """Each task's number, and the ids of its dialogues."""
        next_id = self._first_id
        for split in (None, *SPLITS):
            for number, task in enumerate(self._tasks):
                if task.ready_made == split:
                    yield number, np.where(task.stays, next_id + np.cumsum(task.stays) - 1, -1)
                    next_id += int(task.stays.sum())
