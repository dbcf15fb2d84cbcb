"""The root-to-leaf chains of a forest of replies, in arrays with one entry a message."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints

MAX_REPETITION = 1_000
"""A deep thread with a branch at every step has chains that grow with the square of its size."""
MAX_DEPTH = 1_000_000
"""Messages in one chain, which must fit in memory."""

Numbers: TypeAlias = NDArray[np.int32]
Mask: TypeAlias = NDArray[np.bool_]


class Forest:
    """Messages are numbered in input order, and a root is its own parent."""

    def __init__(self, parents: Numbers, has_text: Mask, unit: str = "tweet") -> None:
        """`unit` is what the report calls a message."""
        self._unit = unit
        numbers = np.arange(len(parents), dtype=parents.dtype)
        is_root = parents == numbers
        self._has_text = has_text
        self._roots, below_root = _climb(parents, has_text & ~is_root)
        self._depths = below_root + has_text[self._roots]
        # A reply to an empty message goes to the nearest one above that says something.
        nearest, _ = _climb(np.where(has_text, numbers, parents), np.zeros_like(has_text))
        self._parents = nearest[parents]
        self._usable = has_text & is_root[self._roots]
        self._answered, self._written = np.zeros_like(has_text), np.zeros_like(has_text)
        self._answered[self._parents[self._usable & ~is_root]] = True

    def leaves(self, *, longest: bool) -> Ints:
        """The last message of each chain, thread by thread. Among the longest, the first wins."""
        leaves = np.flatnonzero(self._usable & ~self._answered & (self._depths > 1))
        if not longest:
            return leaves[np.argsort(self._roots[leaves], kind="stable")]
        leaves = leaves[np.lexsort((-self._depths[leaves], self._roots[leaves]))]
        return leaves[np.unique(self._roots[leaves], return_index=True)[1]]

    def chains(self, leaves: Ints) -> Iterator[list[int]]:
        """Each leaf's messages from the root down. Only the root can be empty."""
        if (depth := self._depths[leaves].max(initial=0)) > MAX_DEPTH:
            raise CoarsenError(
                f"A reply chain has {depth:,} {self._unit}s, over the limit of {MAX_DEPTH:,}. "
                "Check that the parent ids are right."
            )
        for leaf in map(int, leaves):
            chain = [leaf]
            while (parent := self._parents.item(chain[-1])) != chain[-1]:
                chain.append(parent)
            self._written[chain] = True
            yield chain[::-1]

    def left_out(self) -> dict[str, Mask]:
        """The messages with text that `chains` has not given, by reason."""
        chained = self._chained()
        return {
            f"{self._unit}s in or below a reply cycle": self._has_text & ~self._usable,
            f"{self._unit}s in no chain of two or more": self._usable & ~chained,
            f"{self._unit}s off the longest chain": chained & ~self._written,
        }

    def note_repetition(self, leaves: Ints) -> list[str]:
        """A note on how often these chains repeat their messages, if they do."""
        chained, written = int(self._chained().sum()), int(self._depths[leaves].sum())
        if written <= chained:
            return []
        repetition = (
            f"The {len(leaves):,} reply chains hold {written:,} {self._unit}s, of which "
            f"{chained:,} are distinct: each comes {written / chained:,.2f} times on average"
        )
        remedy = "Pass --chains longest for one chain a thread."
        if written > MAX_REPETITION * chained:
            raise CoarsenError(f"{repetition}, over the limit of {MAX_REPETITION:,}. {remedy}")
        return [f"{repetition}. {remedy}"]

    def _chained(self) -> Mask:
        chained: Mask = self._usable & (self._answered | (self._depths > 1))
        return chained


def _climb(steps: Numbers, counted: Mask) -> tuple[Numbers, Numbers]:
    """Where each walk along `steps` ends, and how many counted messages it leaves on the way.

    The stride doubles each round, so a chain of any depth takes few, and a cycle takes no more.
    """
    counts = counted.astype(np.int32)
    for _ in range(len(steps).bit_length()):
        further = steps[steps]
        if np.array_equal(further, steps):
            break
        counts += counts[steps]
        steps = further
    return steps, counts
