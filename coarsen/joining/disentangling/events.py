"""Look up, for many rows at once, when something of a kind last happened or happens next."""

import numpy as np
from numpy.typing import NDArray

from coarsen.core.ragged import Ints

REACH = 200
"""How many messages back a parent may be."""
AHEAD = 50
"""How many later messages are looked at."""

_SPAN = 1 << 16  # More than a window's rows, so events of another key are always out of reach.


class Events:
    """Things that happened at rows of a window, each with a key such as its speaker.

    Distances are in rows. What is out of reach is at REACH + 1 back, or AHEAD + 1 ahead.
    """

    def __init__(self, keys: Ints, rows: Ints) -> None:
        """Index the events, leaving out those with a negative key."""
        codes = np.sort(_encode(keys, rows)[keys >= 0])
        self._codes = np.concatenate(([-(1 << 60)], codes, [1 << 60, 1 << 60]))

    def around(self, keys: Ints, rows: Ints) -> tuple[Ints, Ints]:
        """Return how far back from its row each key's last event is, and how far ahead the next."""
        codes = _encode(keys, rows)
        places = np.searchsorted(self._codes, codes)
        since = codes - self._codes[places - 1]
        until = self._codes[places + (self._codes[places] == codes)] - codes
        return np.minimum(since, REACH + 1), np.minimum(until, AHEAD + 1)

    def latest(self, keys: Ints, rows: Ints, count: int) -> Ints:
        """Return how far back each of the last `count` events is, in as many columns."""
        codes = _encode(keys, rows)
        places = np.searchsorted(self._codes, codes)[:, None] - np.arange(1, count + 1)
        distances: Ints = codes[:, None] - self._codes[np.maximum(places, 0)]
        return np.minimum(distances, REACH + 1)

    def count(self, keys: Ints, starts: Ints, stops: Ints) -> Ints:
        """Count the events of each key that lie in `range(start, stop)`."""
        first = np.searchsorted(self._codes, _encode(keys, starts))
        counts: Ints = np.searchsorted(self._codes, _encode(keys, stops)) - first
        return np.maximum(counts, 0)


class Sums:
    """The total of the weights of each key."""

    def __init__(self, keys: Ints, weights: Ints) -> None:
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order], prepend=-2))
        self._keys = np.append(keys[order][starts], 1 << 60)
        self._totals = np.append(np.add.reduceat(weights[order], starts), 0)

    def look_up(self, keys: Ints) -> Ints:
        places = np.searchsorted(self._keys, keys)
        return np.where(self._keys[places] == keys, self._totals[places], 0)


def join_keys(first: Ints, second: Ints) -> Ints:
    """Combine two keys into one, which is negative if either is."""
    return np.where((first < 0) | (second < 0), -1, first * _SPAN + second)


def _encode(keys: Ints, rows: Ints) -> NDArray[np.int64]:
    return keys.astype(np.int64, copy=False) * _SPAN + rows
