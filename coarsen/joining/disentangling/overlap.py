"""The words that nearby messages share, weighted by how rare they are in the window.

Rarity is counted on the spot and not learned, so it suits a channel on any subject.
"""

import numpy as np

from coarsen.core.ragged import Ints
from coarsen.joining.disentangling.events import REACH, Sums, join_keys

_USES_BACK = 6
"""A word is matched with this many of its earlier uses."""
_LOGARITHMS = np.array([(max(number, 1) ** 2).bit_length() - 1 for number in range(4096)])
"""Twice the logarithm to base 2, rounded down."""


class Overlap:
    """The words that a window's messages share.

    `later`, `earlier` and `weights` have an entry for each shared word of two messages.
    """

    def __init__(self, words: Ints, rows: Ints, size: int) -> None:
        codes = np.sort(words * size + rows)
        words, rows = np.divmod(codes[np.diff(codes, prepend=-1) > 0], size)
        # A short log would make every word look common.
        one_in = max(size, 600) // np.bincount(words)[words]
        weights = _LOGARITHMS.take(one_in, mode="clip") - 6
        words, rows, weights = words[weights > 0], rows[weights > 0], weights[weights > 0]
        self.totals = np.bincount(rows, weights, size).astype(np.int64)
        later, earlier = [], []
        for lag in range(1, _USES_BACK + 1):
            is_shared = (words[lag:] == words[:-lag]) & (rows[lag:] - rows[:-lag] <= REACH)
            earlier.append(np.flatnonzero(is_shared))
            later.append(earlier[-1] + lag)
        uses = np.concatenate(later)
        self.later, self.earlier = rows[uses], rows[np.concatenate(earlier)]
        self.weights = weights[uses]
        self._table = np.zeros((size, REACH + 2), np.int16)
        np.add.at(
            self._table.reshape(-1),
            self.later * (REACH + 2) + self.later - self.earlier,
            self.weights.astype(np.int16),
        )
        self.closest: Ints = self._table.argmax(axis=1)
        """How far back the message is with which each one shares most. 0 if it shares nothing."""

    def between(self, rows: Ints, others: Ints) -> Ints:
        """Return the weight of the words that two messages share, in either order."""
        distances = np.minimum(np.abs(rows - others), REACH + 1)
        places = np.maximum(rows, others) * (REACH + 2) + distances
        weights: Ints = self._table.take(places, mode="clip")
        return weights

    def by_group(self, groups: Ints) -> Sums:
        """Sum what a message shares with a group's earlier ones, by `join_keys(row, group)`."""
        return Sums(join_keys(self.later, groups[self.earlier]), self.weights)
