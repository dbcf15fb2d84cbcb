"""A packed folder's arrays, mapped into memory."""

from typing import NamedTuple

import numpy as np

from coarsen.core.ragged import Ints
from coarsen.store.mapping import map_array
from coarsen.store.packed import SPELLING_BYTES, SPELLING_OFFSETS, PackedManifest, array_path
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
        """How many of each row's tokens are not padding."""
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
