"""A cache of what each word adds to the built-in model's hidden layer.

A word's shares take nearly 2 kB, too much to keep for every word. But the words that a table
met first are the frequent ones. So theirs are kept, and the others' are made for each batch, in
rows that the next batch uses again.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from coarsen.core.ragged import Ints

KEPT_WORDS = 65_536
_WORDS_AT_ONCE = 128  # Their products stay in the processor's cache.
_CACHE_LINE = 64

Shares = NDArray[np.int16]


class ShareCache:
    def __init__(self, width: int) -> None:
        self.rows: Shares = np.empty((0, width), np.int16)
        self._kept = 0

    def rows_for(self, ids: Ints, words: int, make: Callable[[Ints], Shares]) -> Ints:
        """Each id's row of `rows`, until the next call. The table holds this many `words`."""
        rare = np.flatnonzero(ids >= KEPT_WORDS)
        distinct, places = np.unique(ids[rare], return_inverse=True)
        missing = np.concatenate((np.arange(self._kept, min(words, KEPT_WORDS)), distinct))
        self._reserve(self._kept + len(missing))
        for start in range(0, len(missing), _WORDS_AT_ONCE):
            made = make(missing[start : start + _WORDS_AT_ONCE])
            self.rows[self._kept + start :][: len(made)] = made
        self._kept = min(words, KEPT_WORDS)
        rows = ids.copy()
        rows[rare] = KEPT_WORDS + places
        return rows

    def _reserve(self, count: int) -> None:
        if count > len(self.rows):
            # Memory costs nothing until it is written.
            grown = _aligned(max(2 * count, 2 * KEPT_WORDS), self.rows.shape[1])
            grown[: self._kept] = self.rows[: self._kept]
            self.rows = grown


def _aligned(count: int, width: int) -> Shares:
    """Rows that start on a line of the processor's cache, so that fetching one takes fewer."""
    flat = np.empty(count * width + _CACHE_LINE, np.int16)
    start = -flat.ctypes.data % _CACHE_LINE // flat.itemsize
    return flat[start : start + count * width].reshape(count, width)
