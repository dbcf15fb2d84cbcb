"""Where one part ends and the next begins."""

from typing import NamedTuple

import numpy as np

from coarsen.core.ragged import Ints, offsets_of


class Span(NamedTuple):
    """A run of the dialogues that one piece gave to a split."""

    piece: int
    start: int
    stop: int


class PartPlanner:
    """Deals a split's dialogues, in order, into parts that close on reaching the shard size."""

    def __init__(self, shard_size: int) -> None:
        self.parts: list[list[Span]] = []
        self._shard_size = shard_size
        self._room = 0

    def add(self, piece: int, sizes: Ints) -> None:
        """`sizes` holds the word tokens of each dialogue."""
        offsets = offsets_of(sizes)
        start = 0
        while start < len(sizes):
            if self._room <= 0:
                self.parts.append([])
                self._room = self._shard_size
            stop = min(int(np.searchsorted(offsets, int(offsets[start]) + self._room)), len(sizes))
            self.parts[-1].append(Span(piece, start, stop))
            self._room -= int(offsets[stop] - offsets[start])
            start = stop
