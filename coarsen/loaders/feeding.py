"""What the loaders of both frameworks share: sources of batches, padding, and fetching ahead."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.loaders.batches import Batch, BatchOptions
from coarsen.loaders.dataset import Dataset

Gather: TypeAlias = Callable[[Sequence[int] | Ints], Batch]

_NO_ITEM, _NO_LOSS = -1, -100

T = TypeVar("T")


class Source(Protocol):
    """What a loader takes batches from. It must pickle, since each worker gets a copy."""

    def __len__(self) -> int: ...

    def batch(self, indices: Sequence[int] | Ints) -> Batch:
        """Gather these items into arrays whose first axis follows `indices`."""

    def lengths(self, unit: str = "tokens") -> Ints:
        """Measure every item, for the sampler's `bucket_by`."""


def bind_options(source: Source, options: BatchOptions) -> Gather:
    """Return `source.batch` with these options. A bad one raises now, and not in a worker."""
    if not isinstance(source, Dataset):
        if options:
            raise CoarsenError(f"{min(options)} shapes a Dataset's batches. Leave it out here.")
        return source.batch
    gather = partial(source.batch, **options)
    gather([0])
    return gather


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


def read_ahead(items: Iterable[T], depth: int) -> Iterator[T]:
    """Yield the same items, each only when `depth` later ones have been made."""
    waiting: deque[T] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > depth:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()
