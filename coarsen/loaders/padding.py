"""Pad batches to few shapes, for a compiler that works once for each shape."""

import numpy as np

from coarsen.core.ragged import Ints
from coarsen.loaders.batches import BatchOptions
from coarsen.loaders.dataset import Dataset
from coarsen.loaders.source import Source

_NO_ITEM, _NO_LOSS = -1, -100


class Padding:
    def __init__(self, source: Source, rows: int, options: BatchOptions) -> None:
        self._rows = rows
        self._limits = options.get("max_utterances"), options.get("max_tokens")
        self._is_packed = not isinstance(source, Dataset)
        self._flat = source.streams if isinstance(source, Dataset) and options.get("flat") else ()
        self.is_fixed = self._is_packed or all(self._limits)
        """Whether every batch gets the same shapes."""

    def pad(self, name: str, array: Ints, shape: tuple[int, ...]) -> Ints:
        """Pad one array of a batch as far as one of this shape would be padded."""
        fill = {"indices": _NO_ITEM, "labels": _NO_LOSS if self._is_packed else 0}.get(name, 0)
        wide = np.full((self._rows, *self._widen(name, shape[1:])), fill, np.int32)
        wide[tuple(map(slice, array.shape))] = array
        return wide

    def _widen(self, name: str, sizes: tuple[int, ...]) -> list[int]:
        if self._is_packed:
            return list(sizes)
        utterances, tokens = self._limits
        limits = [utterances, tokens]
        if name in self._flat:
            limits = [utterances * tokens if utterances and tokens else None]
        pairs = zip(sizes, limits, strict=False)
        return [limit or _next_power_of_two(size) for size, limit in pairs]


def _next_power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()
