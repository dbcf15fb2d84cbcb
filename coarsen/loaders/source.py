"""What the sampler and the loaders need of a `Dataset` or a `Packed`."""

from collections.abc import Sequence
from typing import Protocol

from coarsen.core.ragged import Ints
from coarsen.loaders.batches import Batch

PADDING = {"indices": -1, "labels": -100}
"""What fills these arrays in a row that only makes up a batch's size. Zeros fill the others."""


class Source(Protocol):
    """It must pickle, since a loader's workers each get a copy."""

    def __len__(self) -> int: ...

    def batch(self, indices: Sequence[int] | Ints) -> Batch:
        """Gather these items into arrays whose first axis follows `indices`."""

    def lengths(self, unit: str = "tokens") -> Ints:
        """Measure every item, for the sampler's `bucket_by`."""
