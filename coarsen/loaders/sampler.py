"""Decide which dialogues each rank gets, and in what order.

Every rank gets the same number of batches, so that none hangs in a collective. Without `drop_last`
the last steps' batches may be smaller, and a dialogue comes twice only where a batch would
otherwise be empty. With it, the dialogues that are left over differ from epoch to epoch.
"""

from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.loaders.batches import require_at_least
from coarsen.loaders.dataset import Dataset
from coarsen.loaders.feeding import Source

STEPS_A_BUCKET = 50
"""Enough for a batch's lengths to be alike, and few enough for its company to change by epoch."""


class Sampler:
    """Yields one rank's batches as lists of dialogue numbers, or of packed rows' numbers.

    The order follows from the arguments and the epoch alone, so ranks need not talk to each
    other, and an epoch and a count of finished batches are all that resuming takes. A
    `Dataset` has no loss mask, so its dialogues with a reply of weight 0 are passed over.

    Args:
        dataset: A `Dataset` or a `Packed`.
        batch_size: The most items in one rank's batch.
        shuffle: Whether each epoch has a random order of its own.
        seed: Decides those orders. Give every rank the same.
        bucket_by: A unit of `dataset.lengths`, to put items of like length in one batch.
        rank: This process's number, from 0.
        world_size: The number of processes that share an epoch.
        drop_last: Whether to leave out the items that would not fill a last batch on every rank.
    """

    def __init__(
        self,
        dataset: Source,
        batch_size: int,
        *,
        shuffle: bool = True,
        seed: int = 0,
        bucket_by: str | None = None,
        rank: int = 0,
        world_size: int = 1,
        drop_last: bool = False,
    ) -> None:
        require_at_least(1, batch_size=batch_size, world_size=world_size)
        require_at_least(0, seed=seed, rank=rank)
        if rank >= world_size:
            raise CoarsenError(f"rank is {rank}. Ranks count from 0 and stay below world_size.")
        self.batch_size, self.drop_last = batch_size, drop_last
        self.rank, self.world_size = rank, world_size
        self._shuffle, self._seed = shuffle, seed
        self._passed_over = (
            dataset.with_bad_replies() if isinstance(dataset, Dataset) else np.zeros(0, np.intp)
        )
        self._items = len(dataset) - len(self._passed_over)
        if len(self._passed_over) and not self._items:
            raise CoarsenError(
                f"Every dialogue of {dataset} has a reply of weight 0, which a batch cannot mark. "
                "Train on the rows of `coarsen pack`, which have a loss mask."
            )
        self._lengths = dataset.lengths(bucket_by) if bucket_by else None
        full_steps, rest = divmod(self._items, batch_size * world_size)
        self._steps = full_steps + 1 if rest and not drop_last else full_steps
        if not self._steps:
            raise CoarsenError(
                f"drop_last leaves no batch: a step takes {batch_size * world_size:,} items, "
                f"and there are {self._items:,}. Give a smaller batch_size."
            )
        self._epoch, self._start = 0, 0
        self._chosen: list[tuple[int, int]] = []
        """The last two calls of `set_epoch` since a pass began."""

    @property
    def sampler(self) -> SimpleNamespace:
        """Where Accelerate looks for `set_epoch`, which it calls before every pass."""
        return SimpleNamespace(set_epoch=self._suggest_epoch)

    def _suggest_epoch(self, epoch: int) -> None:
        """Take a framework's count of passes, unless the program has chosen this one's epoch."""
        if self._chosen[-1:] == [(epoch, 0)]:
            self._chosen.pop()  # In one process, Accelerate has just called `set_epoch` too.
        self._epoch, self._start = self._chosen[-1] if self._chosen else (epoch, 0)

    def set_epoch(self, epoch: int, start: int = 0) -> None:
        """Choose the next pass's order.

        Args:
            epoch: The pass's number, from 0.
            start: How many of this rank's batches to skip, when resuming.
        """
        require_at_least(0, epoch=epoch, start=start)
        if start > self._steps:
            raise CoarsenError(
                f"start is {start}, but an epoch has {self._steps} batches. "
                "Resume with the same data set, batch_size and world_size."
            )
        self._epoch, self._start = epoch, start
        self._chosen = [*self._chosen[-1:], (epoch, start)]

    def __len__(self) -> int:
        """Return the number of batches that the next pass yields, the same on every rank."""
        return self._steps - self._start

    def __iter__(self) -> Iterator[list[int]]:
        return (own.tolist() for own, _ in self.steps())

    def steps(self) -> Iterator[tuple[Ints, Ints]]:
        """Yield, for each step of the next pass, this rank's items and those of all ranks."""
        self._chosen = []
        # NumPy keeps a bit generator's raw stream from release to release, but not its shuffles.
        bits = np.random.PCG64([self._seed, self._epoch])
        # Dropping before bucketing drops items at random, and not always the longest.
        order = self._permute(self._items, bits)[: self._steps * self.batch_size * self.world_size]
        if len(self._passed_over):
            numbers = np.arange(self._items + len(self._passed_over))
            order = np.delete(numbers, self._passed_over)[order]
        order, cuts = self._cut(self._bucket(order))
        # A step's batches stay together, so that no rank waits for another's longer dialogues.
        steps: Ints = np.arange(self._steps)
        if self._lengths is not None:
            steps = self._permute(self._steps, bits)
        bounds = (cuts[step * self.world_size :] for step in steps[self._start :])
        return (
            (order[at[self.rank] : at[self.rank + 1]], order[at[0] : at[self.world_size]])
            for at in bounds
        )

    def _permute(self, count: int, bits: np.random.BitGenerator) -> Ints:
        if not self._shuffle:
            return np.arange(count)
        return np.argsort(bits.random_raw(count), kind="stable")

    def _bucket(self, order: Ints) -> Ints:
        if self._lengths is None:
            return order
        buckets = np.arange(len(order)) // (STEPS_A_BUCKET * self.batch_size * self.world_size)
        return order[np.lexsort((self._lengths[order], buckets))]

    def _cut(self, order: Ints) -> tuple[Ints, Ints]:
        """Return the order, and where every rank's batches start in it. No batch is empty.

        The last batches shrink to leave an item for each one after them. Items repeat only if
        there are fewer of them than batches.
        """
        batches = self._steps * self.world_size
        order = np.resize(order, max(len(order), batches))
        numbers = np.arange(batches + 1)
        return order, np.minimum(numbers * self.batch_size, len(order) - (batches - numbers))
