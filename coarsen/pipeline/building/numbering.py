"""Decide which of the dialogues that were read stay, and give each its id."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coarsen.cleaning.duplicates import ORIGINAL, REASONS, Originals
from coarsen.core.ragged import Ints
from coarsen.core.report import DROPPED_SCHEMA, Report
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.pieces import Piece
from coarsen.store.layout import SPLITS
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot


class Numbered(NamedTuple):
    ready_made: str | None
    piece: Piece
    ids: Ints
    """Negative for a copy."""

    def ids_in(self, split: str) -> Ints:
        return np.where(self.piece.splits == SPLITS.index(split), self.ids, -1)


class Numbering:
    def __init__(self, job: Job, old: Snapshot[Manifest] | None) -> None:
        self._job, self._old = job, old
        self.pieces: list[Numbered] = []
        self.next_id = self.first_id = old.manifest.next_id if old else 0
        """A lower id than `first_id` is that of an old dialogue, whose place the new one takes."""
        self.withdrawn: Ints = np.zeros(0, np.int64)
        """The ids of the old dialogues that go, or are replaced."""

    def add(self, ready_made: str | None, piece: Piece) -> None:
        self.pieces.append(Numbered(ready_made, piece, np.full(len(piece.splits), -1)))

    def decide(self, report: Report) -> Iterator[pa.Table]:
        """Give the ids, and yield the `dropped` rows of the copies."""
        job, old, old_ids = self._job, self._old, []
        kind = (job.cleaning or job.settings).dedup
        copied = [np.full(len(each.ids), ORIGINAL) for each in self.pieces]
        if kind:
            originals = Originals(kind)
            for paths, _ in old.manifest.parts() if old else ():
                stored = np.load(old.check_hash(paths.copy_keys))
                originals.remember(stored[:, 1:])
                old_ids.append(stored[:, 0].astype(np.int64))
            copied = [
                originals.add(np.load(job.fetch(job.copy_keys(each.piece.name))))
                for each in self.pieces
            ]
        for split in (None, *SPLITS):
            for each, its_originals in zip(self.pieces, copied, strict=True):
                if each.ready_made == split:
                    stays = np.flatnonzero(its_originals == ORIGINAL)
                    if each.piece.stored_ids is not None:
                        each.ids[stays] = each.piece.stored_ids[stays]
                    else:
                        each.ids[stays] = self.next_id + np.arange(len(stays))
                        self.next_id += len(stays)
        if kind:
            ids = np.concatenate([np.zeros(0, np.int64), *old_ids, *(e.ids for e in self.pieces)])
            for (_, piece, own_ids), its_originals in zip(self.pieces, copied, strict=True):
                if piece.places and len(copies := piece.places.where(own_ids < 0)):
                    report.count_dialogues(REASONS[kind], len(copies))
                    columns = [
                        copies["source"],
                        copies["record"],
                        pa.repeat(REASONS[kind], len(copies)),
                    ]
                    columns += [ids[its_originals[own_ids < 0]], pa.nulls(len(copies))]
                    yield pa.table(columns, schema=DROPPED_SCHEMA)
