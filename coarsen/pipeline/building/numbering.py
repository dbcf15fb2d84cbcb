"""Decide which dialogues stay, and give each its id.

Of a dialogue and its copies the first stays. A joined dialogue may grow, and so cease to be a copy
or become one. So an append decides anew, from their stored keys, for all the old joined dialogues
that could be affected.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coarsen.cleaning.duplicates import ORIGINAL, REASONS, Keys, Originals
from coarsen.core.messages import as_mask
from coarsen.core.ragged import Bools, Ints, offsets_of
from coarsen.core.report import DROPPED_SCHEMA, Report, as_table
from coarsen.pipeline.building.account import Undone
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.pieces import Piece
from coarsen.store.history import SCHEMAS, read_table
from coarsen.store.layout import HISTORY_DIALOGUES, SPLITS
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot

REPEATED = "dialogues that an earlier file of the same name had"
_SCHEMA = SCHEMAS[HISTORY_DIALOGUES]
_KEYS_AT_ONCE = 20_000
_NONE = np.zeros(0, np.int64)


class Numbered(NamedTuple):
    ready_made: str | None
    piece: Piece
    ids: Ints
    """Negative for a copy."""

    def ids_in(self, split: str) -> Ints:
        return np.where(self.piece.splits == SPLITS.index(split), self.ids, -1)


class Numbering:
    """It counts the pieces' dialogues first, then the old joined ones, then the other old ones."""

    def __init__(self, job: Job, old: Snapshot[Manifest] | None, undone: Undone) -> None:
        self._job, self._old, self._undone = job, old, undone
        self._kind = (job.cleaning or job.settings).dedup
        self.pieces: list[Numbered] = []
        self.next_id = self.first_id = old.manifest.next_id if old else 0
        """A lower id than `first_id` is that of an old dialogue, whose place the new one takes."""
        self.joined = read_table(old, HISTORY_DIALOGUES)
        """The joined dialogues that have not been read again. After `decide`, all of them."""
        self._repeated: dict[str, Bools] = {}
        self._withdrawn: dict[int, int] = {}
        self._is_affected = np.zeros(0, bool)
        self._old_units: dict[int, int] = {}
        self._copied, self._closed_ids, self._keys = _NONE, _NONE, dict[int, bytes]()

    def list_withdrawn(self, *splits: str) -> Ints:
        """Return the ids of these splits' old dialogues that go or are replaced, rising."""
        ids = (id_ for id_, split in self._withdrawn.items() if SPLITS[split] in splits)
        return np.array(sorted(ids), np.int64)

    def withdraw(self, dialogue_id: int, split: int) -> None:
        self._withdrawn[dialogue_id] = split
        self._undone.stored += 1

    def withdraw_units(self, units: Ints) -> dict[int, int]:
        """Give up what was made of these units. Return the ids by their last message's position."""
        goes = np.isin(self.joined["unit"].to_numpy(), units)
        return self._withdraw_joined(goes)

    def _withdraw_joined(self, goes: Bools) -> dict[int, int]:
        ids = {}
        for row in self.joined.filter(goes).to_pylist():
            if row["dialogue_id"] >= 0:
                self.withdraw(row["dialogue_id"], row["split"])
                ids[row["position"]], self._old_units[row["dialogue_id"]] = (
                    row["dialogue_id"],
                    row["unit"],
                )
            else:
                reason = REASONS[str(self._kind)]
                self._undone.rows[row["source"], row["record"], reason, row["duplicate_of"]] += 1
        self.joined = self.joined.filter(~goes)
        return ids

    def add(self, ready_made: str | None, piece: Piece) -> None:
        self.pieces.append(Numbered(ready_made, piece, np.full(len(piece.splits), -1)))

    def leave_out(self, marks: list[Bools], report: Report) -> Iterator[pa.Table]:
        """Leave out the marked dialogues of each piece as repeated, and yield their drops."""
        for (_, piece, _), its_marks in zip(self.pieces, marks, strict=True):
            if piece.places and its_marks.any():
                self._repeated[piece.name] = its_marks
                report.drop_messages(REPEATED, piece.places.where(its_marks))
                report.dialogues_dropped[REPEATED] += int(its_marks.sum())
                yield as_table(report.take_drops())

    def _list_new(self, piece: Piece) -> Bools:
        return ~self._repeated.get(piece.name, np.zeros(len(piece.splits), bool))

    def find_copies(self) -> dict[str | None, Ints]:
        """Compare all keys. Return the old units that must be read again, by ready-made split.

        Those have a dialogue that was left out as a copy, and is none now or has no keys.
        """
        starts = offsets_of([len(each.ids) for each in self.pieces])
        self._copied = np.full(starts[-1] + len(self.joined), ORIGINAL)
        self._is_affected = np.zeros(len(self.joined), bool)
        if not self._kind:
            return {}
        is_copy = self.joined["dialogue_id"].to_numpy() < 0
        is_needed = is_copy & as_mask(self.joined["keys"].combine_chunks().is_null())
        if not is_needed.any():
            self._compare(starts)
            is_needed = is_copy & self._is_affected & (self._copied[starts[-1] :] == ORIGINAL)
        units, splits = self.joined["unit"].to_numpy(), self._list_ready_made(self.joined)
        return {
            SPLITS[split] if split >= 0 else None: units[is_needed & (splits == split)]
            for split in np.unique(splits[is_needed]).tolist()
        }

    def _list_ready_made(self, joined: pa.Table) -> Ints:
        return np.full(len(joined), -1) if self._job.settings.split else joined["split"].to_numpy()

    def _load_keys(self, piece: Piece) -> Keys:
        keys: Keys = np.load(self._job.fetch(self._job.copy_keys(piece.name)))
        return keys

    def _compare(self, starts: Ints) -> None:
        """Go through the dialogues as one build reads them: by split, with the joined ones last."""
        originals, fed = Originals(str(self._kind)), []
        old_keys, changed = self._remember_old(originals)
        if len(self.joined):
            changed += (self._load_keys(each.piece) for each in self.pieces)
            self._is_affected = originals.find_related(old_keys, np.concatenate(changed))
        fed.append(len(self._copied) + np.arange(len(self._closed_ids)))
        found = [np.full(len(self._closed_ids), ORIGINAL)]
        old_splits, self._keys = self._list_ready_made(self.joined), {}
        for split in (None, *reversed(SPLITS)):
            is_its = old_splits == (SPLITS.index(split) if split else -1)
            rows = np.flatnonzero(is_its & self._is_affected)
            places = [self.joined[name].to_numpy()[rows] for name in ("unit", "position")]
            joined = [(starts[-1] + rows, old_keys[rows], *places)] if len(rows) else []
            for start, (ready_made, piece, ids) in zip(starts, self.pieces, strict=False):
                if ready_made == split and piece.ends is None:
                    if len(new := np.flatnonzero(self._list_new(piece))):
                        fed.append(start + new)
                        found.append(originals.add(self._load_keys(piece)[new]))
                elif ready_made == split and piece.ends:
                    joined.append(
                        (start + np.arange(len(ids)), self._load_keys(piece), *piece.ends)
                    )
            if not joined:
                continue
            numbers, keys, units, positions = map(np.concatenate, zip(*joined, strict=True))
            order, joined = np.lexsort((positions, units)), []
            for at in range(0, len(order), _KEYS_AT_ONCE):
                fed.append(numbers[chosen := order[at : at + _KEYS_AT_ONCE]])
                found.append(originals.add(keys[chosen]))
                copies = chosen[found[-1] != ORIGINAL]
                self._keys |= zip(numbers[copies].tolist(), map(bytes, keys[copies]), strict=True)
        numbers, copied = np.concatenate(fed), np.concatenate(found)
        self._copied[numbers[copied != ORIGINAL]] = numbers[copied[copied != ORIGINAL]]

    def _remember_old(self, originals: Originals) -> tuple[Keys, list[Keys]]:
        """Take the old dialogues that cannot change as originals.

        Return the keys of the joined ones, and those of the withdrawn.
        """
        gone = []
        ids, withdrawn = self.joined["dialogue_id"].to_numpy(), self.list_withdrawn(*SPLITS)
        order, keys, closed = np.argsort(ids), np.zeros((0, 0), np.uint64), [_NONE]
        for paths, _ in self._old.manifest.parts() if self._old else ():
            assert self._old
            stored = np.load(self._old.check_hash(paths.copy_keys))
            own, stored = stored[:, 0].astype(np.int64), stored[:, 1:]
            keys = keys if keys.shape[1] else np.zeros((len(ids), stored.shape[1]), np.uint64)
            places = ids.searchsorted(own, sorter=order)
            is_joined = ids.searchsorted(own, "right", sorter=order) > places
            keys[order[places[is_joined]]] = stored[is_joined]
            gone.append(stored[is_gone := np.isin(own, withdrawn)])
            is_closed = ~is_joined & ~is_gone
            if is_closed.any():
                originals.remember(stored[is_closed])
                closed.append(own[is_closed])
        if (ids < 0).any():
            of_copies = b"".join(self.joined["keys"].filter(ids < 0).to_pylist())
            keys[ids < 0] = np.frombuffer(of_copies, "<u8").reshape(-1, keys.shape[1])
        self._closed_ids = np.concatenate(closed)
        return keys, gone

    def decide(self, report: Report) -> pa.Table:
        """Give the ids, after `find_copies`. Return the copies' rows of `dropped/`."""
        starts = offsets_of([len(each.ids) for each in self.pieces])
        stays = [
            (self._copied[start:][: len(each.ids)] == ORIGINAL) & self._list_new(each.piece)
            for start, each in zip(starts, self.pieces, strict=False)
        ]
        self._keep_ids(stays)
        for split in (None, *SPLITS):
            for (ready_made, _, own_ids), its_stays in zip(self.pieces, stays, strict=True):
                if ready_made == split:
                    new = np.flatnonzero(its_stays & (own_ids < 0))
                    own_ids[new] = self.next_id + np.arange(len(new))
                    self.next_id += len(new)
        old_ids = self.joined["dialogue_id"].to_numpy()
        ids = np.concatenate(
            [_NONE, *(each.ids for each in self.pieces), old_ids, self._closed_ids]
        )
        duplicate_of = (
            np.where(self._copied == ORIGINAL, -1, ids[self._copied]) if len(ids) else ids
        )
        before = self.joined["duplicate_of"].fill_null(-1).to_numpy()
        is_changed = self._is_affected & (duplicate_of[starts[-1] :] != before)
        changed = self.joined.filter(is_changed)
        self._withdraw_joined(is_changed)
        self._undone.read_again += len(changed)
        numbers = starts[-1] + np.flatnonzero(is_changed)
        columns = dict(zip(_SCHEMA.names, changed.columns, strict=True))
        columns["dialogue_id"] = np.full(len(changed), -1)
        tables = [(self._describe(columns, numbers, duplicate_of), True)]
        for start, (_, piece, own_ids) in zip(starts, self.pieces, strict=False):
            rows = np.arange(len(own_ids)) if piece.ends else np.flatnonzero(own_ids < 0)
            columns = {"split": piece.splits[rows], "dialogue_id": own_ids[rows]}
            columns |= zip(("unit", "position"), piece.ends or (), strict=False)
            columns |= {n: piece.places[n].take(rows) for n in ("source", "record") if piece.places}
            tables.append((self._describe(columns, start + rows, duplicate_of), bool(piece.ends)))
        joined = pa.concat_tables(
            [self.joined, *(table for table, is_joined in tables if is_joined)]
        )
        self.joined = joined.sort_by("position")
        every = pa.concat_tables(table for table, _ in tables)
        copies = every.filter(every["duplicate_of"].is_valid())
        reason = REASONS.get(str(self._kind), "")
        report.count_dialogues(reason, len(copies))
        listed = [copies["source"], copies["record"], pa.repeat(reason, len(copies))]
        return pa.table(
            [*listed, copies["duplicate_of"], pa.nulls(len(copies))], schema=DROPPED_SCHEMA
        )

    def take_over(self, joined: pa.Table) -> None:
        """Keep the joined dialogues of a data set that is the input, after `decide`.

        The copies lose their keys, which the next append makes anew with the tools of its time.
        """
        ids, kept = joined["dialogue_id"].to_numpy(), [each.ids for each in self.pieces]
        joined = joined.filter((ids < 0) | np.isin(ids, np.concatenate([_NONE, *kept])))
        keys = pa.nulls(len(joined), _SCHEMA.field("keys").type)
        self.joined = joined.set_column(_SCHEMA.names.index("keys"), "keys", keys)

    def _keep_ids(self, stays: list[Bools]) -> None:
        """Give dialogues their old ids, and so their old places, where they can have them.

        Readers expect a thread's chains side by side. So a thread that has gained one moves whole.
        """
        threads = defaultdict(list)
        for (_, piece, ids), its_stays in zip(self.pieces, stays, strict=True):
            stored = np.full(len(ids), -1) if piece.stored_ids is None else piece.stored_ids
            if not self._old:
                ids[its_stays] = stored[its_stays]
                continue
            units = piece.ends[0] if piece.ends else -1 - stored
            for place in np.flatnonzero(its_stays & (bool(piece.ends) | (stored >= 0))).tolist():
                threads[int(units[place])].append(
                    (int(stored[place]), piece.splits[place], ids, place)
                )
        free = dict(self._withdrawn)
        for chains in threads.values():
            olds = {old for old, split, _, _ in chains if free.get(old) == split}
            if len(olds) == len(chains) and len(set(map(self._old_units.get, olds))) == 1:
                for old, _, ids, place in chains:
                    ids[place] = old
                    del free[old]

    def _describe(self, columns: dict[str, object], numbers: Ints, duplicate_of: Ints) -> pa.Table:
        """Return rows of `history/dialogues.parquet` for the dialogues with these numbers."""
        copied, nulls = duplicate_of[numbers], pa.nulls(len(numbers))
        keys = list(map(self._keys.get, numbers.tolist())) if self._keys else nulls
        columns = columns | {"duplicate_of": pa.array(copied, mask=copied < 0), "keys": keys}
        return pa.table({name: columns.get(name, nulls) for name in _SCHEMA.names}).cast(_SCHEMA)
