"""Batches as PyTorch tensors on a device. Needs the `torch` extra."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from coarsen.core.errors import import_extra
from coarsen.loaders.batches import BatchOptions
from coarsen.loaders.checks import require_at_least
from coarsen.loaders.dataset import Dataset
from coarsen.loaders.prefetch import read_ahead
from coarsen.loaders.sampler import Sampler

if TYPE_CHECKING:
    import torch
else:
    torch = import_extra("torch", "torch")

__all__ = ["Batch", "Loader"]

Batch: TypeAlias = dict[str, torch.Tensor]


class Loader:
    """Yields the sampler's batches as int64 tensors on `device`: by default, a GPU if there is one.

    `workers` processes gather the batches; with none, this process does. The other options are
    those of `Dataset.batch`.
    """

    def __init__(
        self,
        dataset: Dataset,
        sampler: Sampler,
        *,
        device: torch.device | str | int | None = None,
        prefetch: int = 2,
        workers: int = 0,
        **options: Unpack[BatchOptions],
    ) -> None:
        require_at_least(0, prefetch=prefetch, workers=workers)
        dataset.batch([0], **options)  # A bad option is told here, and not from inside a worker.
        if device is None:
            device = "cuda" if torch.cuda.is_available() else "cpu"
        self.device = torch.device(device)
        self.sampler = sampler
        self._prefetch = prefetch
        numbers: Any = range(len(dataset))  # The batch is gathered whole, from these numbers.
        self._on_host = torch.utils.data.DataLoader(
            numbers,
            batch_sampler=sampler,
            collate_fn=partial(_tensors, dataset, options),
            pin_memory=self.device.type == "cuda",
            num_workers=workers,
            # A fork can hang in a process that has threads, and CUDA and Arrow both start some.
            multiprocessing_context="spawn" if workers else None,
            persistent_workers=workers > 0,
            # Without a generator of its own, each pass would draw on the model's random numbers.
            generator=torch.Generator(),
        )

    def __len__(self) -> int:
        return len(self.sampler)

    def __iter__(self) -> Iterator[Batch]:
        if self.device.type == "cuda":
            return self._through_side_stream()
        return read_ahead(map(self._send, self._on_host), self._prefetch)

    def _send(self, batch: Batch) -> Batch:
        # Widening on the device halves the bytes that cross to it.
        from_pinned = self.device.type == "cuda"
        return {
            name: tensor.to(self.device, non_blocking=from_pinned).long()
            for name, tensor in batch.items()
        }

    def _through_side_stream(self) -> Iterator[Batch]:
        """Copy on a stream of its own, so that a copy overlaps the model's work."""
        side = torch.cuda.Stream(self.device)  # type: ignore[no-untyped-call]

        def start(batch: Batch) -> tuple[Batch, torch.cuda.Event]:
            with torch.cuda.stream(side):
                return self._send(batch), side.record_event()

        for batch, arrived in read_ahead(map(start, self._on_host), self._prefetch):
            main = torch.cuda.current_stream(self.device)
            main.wait_event(arrived)
            for tensor in batch.values():
                # Or the side stream could reuse this memory while the model still reads it.
                tensor.record_stream(main)
            yield batch


def _tensors(dataset: Dataset, options: BatchOptions, indices: list[int]) -> Batch:
    batch = dataset.batch(indices, **options)
    return {name: torch.from_numpy(array) for name, array in batch.items()}
