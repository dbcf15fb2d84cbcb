"""Where one part ends and the next begins."""

from typing import NamedTuple

import numpy as np

from coarsen.core.ragged import Ints, offsets_of
from coarsen.pipeline.building.pieces import Piece, Selection
from coarsen.pipeline.building.splitting import Hashes


class Span(NamedTuple):
    """The dialogues that one piece gives to one part, with the id and the hash of each."""

    selection: Selection
    ids: Ints
    hashes: Hashes


class PartPlanner:
    """Deals a split's dialogues, in order, into parts that close on reaching the shard size."""

    def __init__(self, shard_size: int) -> None:
        self.parts: list[list[Span]] = []
        self._shard_size = shard_size
        self._room = 0

    def add(self, piece: Piece, ids: Ints) -> None:
        """`ids` has an entry for each of the piece's dialogues, which is negative for a copy."""
        kept = np.flatnonzero(ids >= 0).astype(np.int32)
        offsets = offsets_of(piece.sizes[kept])
        start = 0
        while start < len(kept):
            if self._room <= 0:
                self.parts.append([])
                self._room = self._shard_size
            stop = min(int(np.searchsorted(offsets, int(offsets[start]) + self._room)), len(kept))
            chosen = kept[start:stop]
            span = Span(Selection(piece.name, chosen), ids[chosen], piece.hashes[chosen])
            self.parts[-1].append(span)
            self._room -= int(offsets[stop] - offsets[start])
            start = stop
