"""What the sampler and the loaders need of a `Dataset` or a `Packed`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol, TypeAlias

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.loaders.batches import Batch, BatchOptions
from coarsen.loaders.dataset import Dataset


class Source(Protocol):
    """It must pickle, since a loader's workers each get a copy."""

    def __len__(self) -> int: ...

    def batch(self, indices: Sequence[int] | Ints) -> Batch:
        """Gather these items into arrays whose first axis follows `indices`."""

    def lengths(self, unit: str = "tokens") -> Ints:
        """Measure every item, for the sampler's `bucket_by`."""


Gather: TypeAlias = Callable[[Sequence[int] | Ints], Batch]


def bind_options(source: Source, options: BatchOptions) -> Gather:
    """Give `source.batch` with these options. A bad one is told now, and not in a worker."""
    if not isinstance(source, Dataset):
        if options:
            raise CoarsenError(f"{min(options)} shapes a Dataset's batches. Leave it out here.")
        return source.batch
    gather = partial(source.batch, **options)
    gather([0])
    return gather
