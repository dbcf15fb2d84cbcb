"""Lists of lists held as one flat array plus offsets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Strings: TypeAlias = NDArray[np.object_]
T = TypeVar("T")


def offsets_of(lengths: ArrayLike) -> Ints:
    """Return where each list starts, and then where the last one ends."""
    sizes = np.asarray(lengths, np.int64)
    offsets = np.empty(sizes.size + 1, np.int64)
    offsets[0] = 0
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def rows_of(offsets: Ints) -> Ints:
    """Return, for each element, the number of the list that holds it."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return every `range(start, start + length)`, end to end."""
    offsets = offsets_of(lengths)
    positions: Ints = np.repeat(starts - offsets[:-1], lengths)
    positions += np.arange(offsets[-1])
    return positions


def distinct(values: Ints) -> Ints:
    """Return what `np.unique` does, which hashes whole numbers and so takes ten times as long."""
    ordered = np.sort(values)
    return np.append(ordered[:1], ordered[1:].compress(ordered[1:] != ordered[:-1]))


def split(flat: Sequence[T], offsets: Ints) -> list[list[T]]:
    """Cut the flat items into their lists."""
    items = list(flat)
    return [items[start:end] for start, end in pairwise(offsets.tolist())]


def strings(items: Sequence[str]) -> Strings:
    """Return the strings as an array that a list of ids can index, with no copy of the text."""
    return np.array(items, dtype=object)
