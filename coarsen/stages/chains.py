"""The root-to-leaf chains of a forest of replies, in arrays with one entry a tweet."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.core.errors import CoarsenError
from coarsen.core.report import EMPTY_MESSAGES, Report

MAX_REPETITION = 1_000
"""A deep thread with a branch at every tweet has chains that grow with the square of its size."""
MAX_DEPTH = 1_000_000
"""Tweets in one chain, which must fit in memory."""

Numbers: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]


class Forest:
    """Tweets are numbered in input order, and a root is its own parent."""

    def __init__(self, parents: Numbers, has_text: Mask) -> None:
        numbers = np.arange(len(parents))
        is_root = parents == numbers
        self._has_text = has_text
        self._roots, below_root = _climb(parents, has_text & ~is_root)
        self._depths = below_root + has_text[self._roots]
        # A reply to an empty tweet goes to the nearest tweet above that says something.
        nearest, _ = _climb(np.where(has_text, numbers, parents), np.zeros_like(has_text))
        self._parents = nearest[parents]
        self._usable = has_text & is_root[self._roots]
        self._answered = np.zeros_like(has_text)
        self._answered[self._parents[self._usable & ~is_root]] = True

    def leaves(self, *, longest: bool) -> Numbers:
        """The last tweet of each chain, thread by thread. Among the longest, the first wins."""
        leaves = np.flatnonzero(self._usable & ~self._answered & (self._depths > 1))
        if not longest:
            return leaves[np.argsort(self._roots[leaves], kind="stable")]
        leaves = leaves[np.lexsort((-self._depths[leaves], self._roots[leaves]))]
        return leaves[np.unique(self._roots[leaves], return_index=True)[1]]

    def chains(self, leaves: Numbers) -> Iterator[list[int]]:
        """Each leaf's tweets from the root down. Only the root can be empty."""
        if (depth := self._depths[leaves].max(initial=0)) > MAX_DEPTH:
            raise CoarsenError(
                f"A reply chain has {depth:,} tweets, over the limit of {MAX_DEPTH:,}. "
                "Check that the parent ids are right."
            )
        for leaf in map(int, leaves):
            chain = [leaf]
            while (parent := self._parents.item(chain[-1])) != chain[-1]:
                chain.append(parent)
            yield chain[::-1]

    def account(self, leaves: Numbers, report: Report) -> None:
        """Count the tweets that these chains leave out, and those that they repeat."""
        with_text, usable = int(self._has_text.sum()), int(self._usable.sum())
        chained = int((self._usable & (self._answered | (self._depths > 1))).sum())
        written = int(self._depths[leaves].sum())
        report.leave_out(EMPTY_MESSAGES, count=len(self._has_text) - with_text)
        report.leave_out("tweets in or below a reply cycle", count=with_text - usable)
        report.leave_out("tweets in no chain of two or more", count=usable - chained)
        report.leave_out("tweets off the longest chain", count=max(chained - written, 0))
        if written <= chained:
            return
        repetition = (
            f"The {len(leaves):,} reply chains hold {written:,} tweets, of which {chained:,} are "
            f"distinct: each comes {written / chained:,.2f} times on average"
        )
        remedy = "Pass --chains longest for one chain a thread."
        if written > MAX_REPETITION * chained:
            raise CoarsenError(f"{repetition}, over the limit of {MAX_REPETITION:,}. {remedy}")
        report.notes.append(f"{repetition}. {remedy}")


def _climb(steps: Numbers, counted: Mask) -> tuple[Numbers, Numbers]:
    """Where each walk along `steps` ends, and how many counted tweets it leaves on the way.

    The stride doubles each round, so a chain of any depth takes few, and a cycle takes no more.
    """
    counts = counted.astype(np.int64)
    for _ in range(len(steps).bit_length()):
        further = steps[steps]
        if np.array_equal(further, steps):
            break
        counts += counts[steps]
        steps = further
    return steps, counts
