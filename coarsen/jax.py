"""Batches as JAX arrays on a device. Needs the `jax` extra."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np

from coarsen.core.errors import import_extra
from coarsen.core.ragged import Ints
from coarsen.loaders.batches import BatchOptions
from coarsen.loaders.checks import require_at_least
from coarsen.loaders.dataset import Dataset
from coarsen.loaders.prefetch import read_ahead
from coarsen.loaders.sampler import Sampler

if TYPE_CHECKING:
    import jax
else:
    jax = import_extra("jax", "jax")

__all__ = ["Batch", "Loader"]

Batch: TypeAlias = dict[str, jax.Array]


class Loader:
    """Yields the sampler's batches as int32 arrays on `device`, which may be a sharding.

    `jax.jit` compiles once for each shape, so shapes are kept few: an axis is padded to its limit
    (the batch size, `max_utterances`, `max_tokens`), or without one to a power of two. A row that
    only fills the batch has no utterance, and the index -1. The other options are those of
    `Dataset.batch`.
    """

    def __init__(
        self,
        dataset: Dataset,
        sampler: Sampler,
        *,
        device: Any = None,
        prefetch: int = 2,
        **options: Unpack[BatchOptions],
    ) -> None:
        require_at_least(0, prefetch=prefetch)
        self.device = device
        self.sampler = sampler
        self._dataset, self._options, self._prefetch = dataset, options, prefetch

    def __len__(self) -> int:
        return len(self.sampler)

    def __iter__(self) -> Iterator[Batch]:
        return read_ahead(map(self._send, self.sampler), self._prefetch)

    def _send(self, indices: list[int]) -> Batch:
        batch = self._dataset.batch(indices, **self._options)
        widened = {name: self._widened(name, array) for name, array in batch.items()}
        # This returns before the copy ends. Under CUDA, XLA stages it in pinned memory by itself.
        on_device: Batch = jax.device_put(widened, self.device)
        return on_device

    def _widened(self, name: str, array: Ints) -> Ints:
        limits = [self._options.get("max_utterances"), self._options.get("max_tokens")]
        if self._options.get("flat") and name in self._dataset.streams:
            limits = [limits[0] and limits[1] and limits[0] * limits[1]]
        sizes = zip(array.shape, [self.sampler.batch_size, *limits], strict=False)
        shape = [limit or 1 << (size - 1).bit_length() for size, limit in sizes]
        wide = np.full(shape, -1 if name == "indices" else 0, np.int32)
        wide[tuple(map(slice, array.shape))] = array
        return wide
