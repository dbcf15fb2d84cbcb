"""Windows with their true links, laid end to end so that batches can be drawn from them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from coarsen.core.ragged import offsets_of, ranges
from coarsen.joining.disentangling.model import View
from training.disentangler.scoring import label_conversations

_RUN = 8
"""A batch is made of runs of this many messages, since neighbours share their candidates."""


class Batch(NamedTuple):
    words: Tensor
    messages: Tensor
    children: Tensor
    parents: Tensor
    of_pairs: Tensor
    groups: Tensor
    """For each pair, the number of its child among the batch's children."""
    is_link: Tensor
    is_together: Tensor
    """Whether choosing this pair puts the child in its true conversation."""


class Examples:
    def __init__(self, views: Iterable[tuple[View, dict[int, list[int]]]]) -> None:
        """Each view comes with the true parents of its annotated rows."""
        parts, first_row = [], 0
        for view, truth in views:
            is_link, is_together = _label(view, truth)
            # A message with no right candidate teaches nothing.
            kept = np.logical_or.reduceat(is_together, view.pairs.starts)[view.pairs.children]
            children, parents = (rows + first_row for rows in view.pairs.select(kept))
            of_pairs = view.of_pairs.T[kept]
            words, labels = view.words.astype(np.int16), (is_link[kept], is_together[kept])
            parts.append((words, view.messages.T, children, parents, of_pairs, *labels))
            first_row += len(words)
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        self.words, self.messages, self.children, self.parents, self.of_pairs = columns[:5]
        self.is_link, self.is_together = columns[5:]
        self._offsets = offsets_of(np.unique(self.children, return_counts=True)[1])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def draw(self, size: int, random: np.random.Generator) -> Iterator[Batch]:
        """Batches of `size` messages, without end."""
        while True:
            starts = random.permutation(np.arange(random.integers(_RUN), len(self) - _RUN, _RUN))
            for runs in np.array_split(starts, max(len(self) // size, 1)):
                first, last = self._offsets[runs], self._offsets[runs + _RUN]
                yield self._gather(ranges(first, last - first))

    def _gather(self, pairs: np.ndarray) -> Batch:
        children, parents = self.children[pairs], self.parents[pairs]
        rows, places = np.unique(np.concatenate((children, parents)), return_inverse=True)
        arrays = (
            self.words[rows].astype(np.int64),
            self.messages[rows].astype(np.float32),
            *places.reshape(2, -1),
            self.of_pairs[pairs].astype(np.float32),
            np.cumsum(children == parents) - 1,
            self.is_link[pairs],
            self.is_together[pairs],
        )
        return Batch(*map(torch.from_numpy, arrays))


def _label(view: View, truth: dict[int, list[int]]) -> tuple[np.ndarray, np.ndarray]:
    (children, parents), size = view.pairs, len(view.words)
    links = {(row, parent) for row, each in truth.items() for parent in each}
    is_link = np.isin(children * size + parents, [row * size + parent for row, parent in links])
    conversations = np.array(label_conversations(links | {(size, size)}, list(range(size))))
    is_together = (conversations[children] == conversations[parents]) & (children != parents)
    return is_link, is_link | (is_together & np.isin(children, list(truth)))
