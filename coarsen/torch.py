"""Batches as PyTorch tensors on a device. Needs the `torch` extra."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np

from coarsen.core.errors import CoarsenError, import_extra
from coarsen.loaders.batches import BatchOptions, require_at_least
from coarsen.loaders.feeding import Gather, Source, bind_options, read_ahead
from coarsen.loaders.packed import NO_LOSS
from coarsen.loaders.sampler import Sampler

if TYPE_CHECKING:
    import torch
else:
    torch = import_extra("torch", "torch")

__all__ = ["Batch", "Loader", "collate"]

Batch: TypeAlias = dict[str, torch.Tensor]
_WIDTH_STEP = 128


def collate(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Make a `transformers` model's arguments from packed rows, with their dialogues kept apart.

    Give it as `data_collator` to `Trainer` or to TRL's `SFTTrainer`. Plain attention follows
    `position_ids`, but only without a mask or a cache. Flash attention ignores them in a batch of
    more than one row, and so gets the dialogues' bounds. Padding that all rows share is cut off.

    Args:
        rows: Items of a `Packed`, or of its `to_dataset()`.
    """
    ids, labels = (
        np.array([row[key] for row in rows], np.int64) for key in ("input_ids", "labels")
    )
    used = int(np.flatnonzero((labels != NO_LOSS).any(axis=0)).max(initial=0)) + 1
    width = used + -used % _WIDTH_STEP  # Few shapes, since some kernels are built for each.
    batch = {"input_ids": ids, "labels": labels}
    if "seq_lengths" in rows[0]:
        positions = [np.concatenate([*map(np.arange, row["seq_lengths"])]) for row in rows]
        if any(len(each) != ids.shape[1] for each in positions):
            raise CoarsenError("The trainer has cut the packed rows. Give it max_length=None.")
        batch["position_ids"] = np.array(positions)
    elif "position_ids" in rows[0]:  # `Trainer` drops them for a model that takes none.
        batch["position_ids"] = np.array([row["position_ids"] for row in rows], np.int64)
    tensors = {name: torch.from_numpy(array[:, :width].copy()) for name, array in batch.items()}
    arguments: dict[str, Any] = {**tensors, "use_cache": False}
    if "position_ids" in tensors:
        is_start = (tensors["position_ids"] == 0).flatten()
        bounds = torch.cat([is_start.nonzero().flatten(), torch.tensor([len(is_start)])]).int()
        arguments |= dict.fromkeys(("cu_seq_lens_q", "cu_seq_lens_k"), bounds)
        arguments |= dict.fromkeys(("max_length_q", "max_length_k"), int(bounds.diff().max()))
    return arguments


class Loader:
    """Yields the sampler's batches as int64 tensors on a device.

    Args:
        dataset: A `Dataset` or a `Packed`.
        sampler: A `Sampler` over it.
        device: Where the tensors go. By default a GPU if there is one, and else the CPU.
        prefetch: How many batches are on their way to the device.
        workers: Processes that gather the batches. With none, this process does.
        **options: For a `Dataset`, those of its `batch`: `streams`, `flat`, `max_utterances`
            and `max_tokens`.
    """

    def __init__(
        self,
        dataset: Source,
        sampler: Sampler,
        *,
        device: torch.device | str | int | None = None,
        prefetch: int = 2,
        workers: int = 0,
        **options: Unpack[BatchOptions],
    ) -> None:
        require_at_least(0, prefetch=prefetch, workers=workers)
        if device is None:
            device = "cuda" if torch.cuda.is_available() else "cpu"
        self.device = torch.device(device)
        self.sampler = sampler
        self._prefetch = prefetch
        numbers: Any = range(len(dataset))  # The batch is gathered whole, from these numbers.
        self._on_host = torch.utils.data.DataLoader(
            numbers,
            batch_sampler=sampler,
            collate_fn=partial(_gather_tensors, bind_options(dataset, options)),
            pin_memory=self.device.type == "cuda",
            num_workers=workers,
            # A fork can hang in a process that has threads, and CUDA and Arrow both start some.
            multiprocessing_context="spawn" if workers else None,
            persistent_workers=workers > 0,
            # Without a generator of its own, each pass would draw on the model's random numbers.
            generator=torch.Generator("cpu"),
        )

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
        # A DataLoader draws its seed on the default device, which the CPU's generator cannot serve.
        with torch.device("cpu"):
            batches = iter(self._on_host)
        if self.device.type == "cuda":
            return self._send_on_side_stream(batches)
        return read_ahead(map(self._send, batches), self._prefetch)

    def _send(self, batch: Batch) -> Batch:
        # Widening on the device halves the bytes that cross to it.
        from_pinned = self.device.type == "cuda"
        return {
            name: tensor.to(self.device, non_blocking=from_pinned).long()
            for name, tensor in batch.items()
        }

    def _send_on_side_stream(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Copy on a stream of its own, so that a copy overlaps the model's work."""
        side = torch.cuda.Stream(self.device)  # type: ignore[no-untyped-call]

        def start(batch: Batch) -> tuple[Batch, torch.cuda.Event]:
            with torch.cuda.stream(side):
                return self._send(batch), side.record_event()

        for batch, arrived in read_ahead(map(start, batches), self._prefetch):
            main = torch.cuda.current_stream(self.device)
            main.wait_event(arrived)
            for tensor in batch.values():
                # Or the side stream could reuse this memory while the model still reads it.
                tensor.record_stream(main)
            yield batch


def _gather_tensors(gather: Gather, indices: list[int]) -> Batch:
    return {name: torch.from_numpy(array) for name, array in gather(indices).items()}
