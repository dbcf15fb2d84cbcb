"""Batches as JAX arrays on a device. Needs the `jax` extra."""

from collections.abc import Callable, Iterator
from itertools import starmap
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from coarsen.core.errors import CoarsenError, import_extra
from coarsen.core.ragged import Ints
from coarsen.loaders.batches import BatchOptions, require_at_least
from coarsen.loaders.feeding import Padding, Source, bind_options, read_ahead
from coarsen.loaders.sampler import Sampler

if TYPE_CHECKING:
    import jax
else:
    jax = import_extra("jax", "jax")

__all__ = ["Batch", "Loader"]

Batch: TypeAlias = dict[str, jax.Array]


class Loader:
    """Yields the sampler's batches as int32 arrays on a device, or spread over several.

    `jax.jit` compiles once for each shape, so shapes are kept few: an axis is padded to its limit
    (the batch size, `max_utterances`, `max_tokens`), or without one to a power of two. A row that
    only fills the batch has the index -1, and no utterance or nothing to learn.

    Args:
        dataset: A `Dataset` or a `Packed`.
        sampler: A `Sampler` over it.
        device: A device or a sharding. With a sharding over several processes and a sampler with
            ranks, the ranks' batches are the rows of one global batch.
        prefetch: How many batches are on their way to the device.
        **options: For a `Dataset`, those of its `batch`: `streams`, `flat`, `max_utterances`
            and `max_tokens`.
    """

    def __init__(
        self,
        dataset: Source,
        sampler: Sampler,
        *,
        device: Any = None,
        prefetch: int = 2,
        **options: Unpack[BatchOptions],
    ) -> None:
        require_at_least(0, prefetch=prefetch)
        self.device = device
        self.sampler = sampler
        self._gather = bind_options(dataset, options)
        self._padding = Padding(dataset, sampler.batch_size, options)
        self._prefetch = prefetch
        spans_processes = not getattr(device, "is_fully_addressable", True)
        self._is_global = spans_processes and sampler.world_size > 1
        if self._is_global:
            self._check_sharding()

    def set_epoch(self, epoch: int, start: int = 0) -> None:
        """Choose the sampler's order for the next pass.

        Args:
            epoch: The pass's number, from 0.
            start: How many of this rank's batches to skip, when resuming.
        """
        self.sampler.set_epoch(epoch, start)

    def __len__(self) -> int:
        return len(self.sampler)

    def __iter__(self) -> Iterator[Batch]:
        return read_ahead(starmap(self._send, self.sampler.steps()), self._prefetch)

    def _send(self, own: Ints, of_all_ranks: Ints) -> Batch:
        batch = widest = self._gather(own)
        if self._is_global and not self._padding.is_fixed:
            # All ranks must give one shape, and each can work out the others' without talking.
            widest = self._gather(of_all_ranks)
        padded = {name: self._padding.pad(name, batch[name], widest[name].shape) for name in batch}
        if self._is_global:
            return {name: self._join_ranks(array) for name, array in padded.items()}
        # This returns before the copy ends. Under CUDA, XLA stages it in pinned memory by itself.
        on_device: Batch = jax.device_put(padded, self.device)
        return on_device

    def _join_ranks(self, array: Ints) -> jax.Array:
        shape = (len(array) * self.sampler.world_size, *array.shape[1:])
        make_global: Callable[..., jax.Array] = jax.make_array_from_process_local_data
        return make_global(self.device, array, shape)

    def _check_sharding(self) -> None:
        """Raise if processes that hold the same rows would be given different ones."""
        own, ranks = self.sampler.batch_size, self.sampler.world_size
        try:
            self.device.shard_shape((own * ranks,))
            places = self.device.addressable_devices_indices_map((own * ranks,)).values()
            held = {row for (rows,) in places for row in range(own * ranks)[rows]}
        except (ValueError, AssertionError):
            held = set()
        if len(held) != own:
            raise CoarsenError(
                f"The sharding does not give each of {ranks} ranks {own} rows of a batch. Shard "
                "the first axis alone, evenly, with one rank for each set of rows."
            )
