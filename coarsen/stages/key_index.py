"""A map from keys to numbers that takes no more memory than they do themselves.

A dictionary would take over ten times as much. The entries lie in a few sorted runs, each much
shorter than the one before, so that adding a batch seldom moves a long one.
"""

import numpy as np

from coarsen.core.ragged import Ints

ABSENT = -1
_RUN_RATIO = 8


class KeyIndex:
    def __init__(self) -> None:
        self._runs: list[tuple[Ints, Ints]] = []

    def find(self, keys: Ints) -> Ints:
        """The number of each key, or ABSENT."""
        order = np.argsort(keys)  # A search for rising keys stays in the processor's cache.
        rising, found = keys[order], np.full(len(keys), ABSENT)
        for run, numbers in self._runs:
            places = np.minimum(run.searchsorted(rising), len(run) - 1)
            is_there = run[places] == rising
            found[order[is_there]] = numbers[places[is_there]]
        return found

    def add(self, keys: Ints, numbers: Ints) -> None:
        """Take in keys that are absent so far. One that comes twice keeps its first number."""
        if not len(keys):
            return
        keys, firsts = np.unique(keys, return_index=True)
        numbers = numbers[firsts].astype(np.uint32)
        while self._runs and len(self._runs[-1][0]) < _RUN_RATIO * len(keys):
            old_keys, old_numbers = self._runs.pop()
            places = old_keys.searchsorted(keys)
            keys = np.insert(old_keys, places, keys)
            numbers = np.insert(old_numbers, places, numbers)
        self._runs.append((keys, numbers))
