"""Which dialogues each rank gets, and in what order."""

from collections.abc import Iterator

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.loaders.checks import require_at_least
from coarsen.loaders.dataset import Dataset

STEPS_A_BUCKET = 50
"""Enough for a batch's lengths to be alike, and few enough for its company to change by epoch."""


class Sampler:
    """Yields one rank's batches as lists of dialogue numbers.

    The order follows from the arguments and the epoch alone, so ranks need not talk to each
    other, and an epoch and a count of finished batches are all that resuming takes.
    """

    def __init__(
        self,
        dataset: Dataset,
        batch_size: int,
        *,
        shuffle: bool = True,
        seed: int = 0,
        bucket_by: str | None = None,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        require_at_least(1, batch_size=batch_size, world_size=world_size)
        require_at_least(0, seed=seed, rank=rank)
        if rank >= world_size:
            raise CoarsenError(f"rank is {rank}. Ranks count from 0 and stay below world_size.")
        self.batch_size = batch_size
        self._shuffle, self._seed = shuffle, seed
        self._rank, self._world_size = rank, world_size
        self._dialogues = len(dataset)
        self._lengths = dataset.lengths(bucket_by) if bucket_by else None
        self._steps = -(-len(dataset) // (batch_size * world_size))
        self.set_epoch(0)

    def set_epoch(self, epoch: int, start: int = 0) -> None:
        """Choose the next pass's order, and skip the first `start` of this rank's batches."""
        require_at_least(0, epoch=epoch, start=start)
        if start > self._steps:
            raise CoarsenError(
                f"start is {start}, but an epoch has {self._steps} batches. "
                "Resume with the same data set, batch_size and world_size."
            )
        self._epoch, self._start = epoch, start

    def __len__(self) -> int:
        """The number of batches that the next pass yields. It is the same on every rank."""
        return self._steps - self._start

    def __iter__(self) -> Iterator[list[int]]:
        # NumPy keeps a bit generator's raw stream from release to release, but not its shuffles.
        bits = np.random.PCG64([self._seed, self._epoch])
        order, cuts = self._cut(self._bucketed(self._permutation(self._dialogues, bits)))
        # A step's batches stay together, so that no rank waits for another's longer dialogues.
        steps: Ints = np.arange(self._steps)
        if self._lengths is not None:
            steps = self._permutation(self._steps, bits)
        mine = steps[self._start :] * self._world_size + self._rank
        return (order[cuts[batch] : cuts[batch + 1]].tolist() for batch in mine)

    def _permutation(self, count: int, bits: np.random.BitGenerator) -> Ints:
        if not self._shuffle:
            return np.arange(count)
        return np.argsort(bits.random_raw(count), kind="stable")

    def _bucketed(self, order: Ints) -> Ints:
        if self._lengths is None:
            return order
        buckets = np.arange(len(order)) // (STEPS_A_BUCKET * self.batch_size * self._world_size)
        return order[np.lexsort((self._lengths[order], buckets))]

    def _cut(self, order: Ints) -> tuple[Ints, Ints]:
        """The order, and where every rank's batches start in it. No batch is empty.

        The last batches shrink to leave a dialogue for each one after them. Dialogues repeat only
        if there are fewer of them than batches.
        """
        batches = self._steps * self._world_size
        order = np.resize(order, max(len(order), batches))
        numbers = np.arange(batches + 1)
        return order, np.minimum(numbers * self.batch_size, len(order) - (batches - numbers))
