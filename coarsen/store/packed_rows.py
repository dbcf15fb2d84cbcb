"""A packed folder's arrays: mapped into memory, spelt as text, and checked against the manifest."""

from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints, offsets_of, rows_of
from coarsen.core.terminal import shown
from coarsen.store.layout import MANIFEST
from coarsen.store.mapping import map_array
from coarsen.store.packed import (
    CONTEXT,
    KIND_NAMES,
    PADDING,
    SPELLING_BYTES,
    SPELLING_OFFSETS,
    PackedManifest,
    PackedPart,
    array_path,
    fingerprint_of,
)
from coarsen.store.snapshot import Snapshot, damaged


class Rows(NamedTuple):
    """One part. Row `r` holds the sequences from `offsets[r]` up to `offsets[r + 1]`."""

    ids: Ints
    kinds: Ints
    """[row, context], as is `ids`."""
    offsets: Ints
    lengths: Ints
    dialogue_ids: Ints
    """One for each sequence, as is `lengths`."""

    def sequences(self, row: int) -> slice:
        return slice(self.offsets[row], self.offsets[row + 1])

    def filled(self) -> Ints:
        """Count how many of each row's tokens are not padding."""
        return np.add.reduceat(self.lengths, self.offsets[:-1])


def map_rows(snapshot: Snapshot[PackedManifest], split: str, number: int) -> Rows:
    """Map a part, and check all that needs no pass over its tokens."""
    part, context = snapshot.manifest.splits[split][number], snapshot.manifest.context

    def load(name: str, *shape: int) -> Ints:
        path = snapshot.path(array_path(split, number, name))
        return np.asarray(map_array(path, int(np.prod(shape)))).reshape(shape)

    def check(name: str, is_sound: object, fault: str) -> None:
        if not is_sound:
            raise damaged(snapshot.label_of(array_path(split, number, name)), fault)

    with snapshot.reading():
        rows = Rows(
            ids=load("ids", part.rows, context),
            kinds=load("kinds", part.rows, context),
            offsets=load("offsets", part.rows + 1),
            lengths=load("lengths", part.sequences),
            dialogue_ids=load("dialogue_ids", part.sequences),
        )
        spans_all = (rows.offsets[0], rows.offsets[-1]) == (0, part.sequences)
        check("offsets", spans_all and (np.diff(rows.offsets) > 0).all(), "its offsets do not rise")
        filled = rows.filled()
        adds_up = filled.sum() == part.rows * context - part.tokens["padding"]
        fits = (rows.lengths > 0).all() and (filled <= context).all()
        check("lengths", adds_up and fits, "its lengths do not fit the rows")
    return rows


class Spelling:
    """Turns ids back into text."""

    def __init__(self, snapshot: Snapshot[PackedManifest]) -> None:
        with snapshot.reading():
            path = snapshot.path(SPELLING_OFFSETS)
            self._offsets = map_array(path, snapshot.manifest.vocabulary + 1)
            self._bytes = map_array(snapshot.path(SPELLING_BYTES), self._offsets[-1])

    def text(self, ids: Ints) -> str:
        pieces = (self._bytes[self._offsets[id_] : self._offsets[id_ + 1]] for id_ in ids.tolist())
        return b"".join(pieces).decode(errors="replace")


def packed_faults(snapshot: Snapshot[PackedManifest], pool: Executor) -> list[str]:
    """List what disagrees in a folder whose files have been checked against their hashes."""
    manifest = snapshot.manifest
    faults = list(filter(None, pool.map(partial(_part_fault, snapshot), manifest.parts())))
    if imbalance := manifest.imbalance():
        faults.append(f"{MANIFEST} does not add up: {imbalance}")
    if (found := fingerprint_of(manifest.files)) != manifest.fingerprint:
        given = shown(manifest.fingerprint)
        faults.append(f"{MANIFEST} gives the fingerprint {given}, and the files {found}")
    return faults


def _part_fault(
    snapshot: Snapshot[PackedManifest], part: tuple[str, int, PackedPart]
) -> str | None:
    split, number, counts = part
    try:
        rows = map_rows(snapshot, split, number)
    except CoarsenError as error:
        return str(error).partition(". Check")[0]
    if fault := _array_fault(rows, counts, snapshot.manifest):
        return f"{array_path(split, number, fault[0])} {fault[1]}"
    return None


def _array_fault(
    rows: Rows, counts: PackedPart, manifest: PackedManifest
) -> tuple[str, str] | None:
    is_padding = np.arange(manifest.context) >= rows.filled()[:, None]
    if rows.ids.min(initial=0) < 0 or rows.ids.max(initial=0) >= manifest.vocabulary:
        return "ids", "holds an id that the model lacks"
    if ((rows.kinds == PADDING) != is_padding).any():
        return "kinds", "does not end where the rows' sequences do"
    if (rows.ids[is_padding] != manifest.pad_id).any():
        return "ids", "is padded with another id"
    found = {name: np.count_nonzero(rows.kinds == kind) for kind, name in enumerate(KIND_NAMES)}
    if found != counts.tokens:
        return "kinds", "does not hold the manifest's counts"
    row, before = rows_of(rows.offsets), offsets_of(rows.lengths)
    if (rows.kinds[row, before[:-1] - before[rows.offsets[row]]] != CONTEXT).any():
        return "kinds", "puts loss on a sequence's first token"
    if len(np.unique(rows.dialogue_ids)) != counts.dialogues:
        return "dialogue_ids", f"does not hold {counts.dialogues:,} dialogues"
    return None
