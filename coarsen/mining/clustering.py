"""Group directions into clusters.

Each direction is first averaged with its nearest neighbours, which takes out much of what is only
wording. Ward's method then merges clusters from the bottom up, always where that adds least to
their spread. Two clusters that are each other's cheapest partner stay so whatever else is merged,
so all such pairs are merged at once, and a few dozen rounds build the whole tree.

Every product is one of whole numbers, so the clusters are the same on every machine.

Unless it is given, the number of clusters is the one with the best silhouette, with a slight pull
towards the root of the number of directions, or 60 if that is less.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from coarsen.annotation.topics.vectors import ALIKE, Directions, to_directions
from coarsen.core.ragged import Ints

_ROWS_AT_ONCE = 512
_COUNTS = (*range(2, 13), 14, 16, 18, 21, 24, 28, 32, 37, 43, 50, 60, 70, 85, 100, 120, 150, 200)
_USUAL_COUNT, _COST_OF_A_DOUBLING = 60, 0.012


def _cut_into_blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, count, _ROWS_AT_ONCE))


def smooth(directions: Directions, neighbours: int) -> Directions:
    """Average each direction with this many of the nearest others."""
    smoothed = np.empty_like(directions)
    # The row's number settles ties, which `argpartition` would settle by the processor's kind.
    rows, size = np.arange(len(directions)), len(directions)
    for block in _cut_into_blocks(size):
        keys = (directions[block] @ directions.T).astype(np.int64) * size + rows
        keys.partition(-neighbours - 1)
        smoothed[block] = to_directions(directions[keys[:, -neighbours - 1 :] % size].sum(axis=1))
    return smoothed


def find_centres(directions: Directions, clusters: Ints) -> Directions:
    """Return the mean direction of each cluster. The clusters are numbered from 0 without gaps."""
    return to_directions(_add_up(directions, clusters))


def measure_cohesion(directions: Directions, clusters: Ints) -> NDArray[np.float64]:
    """Return for each cluster the median similarity of a member to the mean of the others."""
    others = to_directions(_add_up(directions, clusters)[clusters] - directions)
    similarities = np.einsum("ij,ij->i", directions, others, dtype=np.float64)
    return np.array([np.median(similarities[clusters == each]) for each in np.unique(clusters)])


def _add_up(directions: Directions, clusters: Ints) -> NDArray[np.float64]:
    return np.column_stack([np.bincount(clusters, column) for column in directions.T])


def build_tree(directions: Directions) -> Ints:
    """Return Ward's merges, the cheapest first, each as a row from either of its two clusters."""
    sums, sizes = directions.astype(np.float64), np.ones(len(directions), np.float32)
    members, floors = np.arange(len(sums)), np.zeros(len(sums))
    merges, merge_costs = [np.empty((0, 2), np.intp)], [np.empty(0)]
    while len(sums) > 1:
        partners, costs = _find_partners(np.rint(sums / sizes[:, None]).astype(np.float32), sizes)
        rows = np.arange(len(sums))
        kept = rows[(partners[partners] == rows) & (rows < partners)]
        gone = partners[kept]
        # Rounding must not put a merge before one that it builds on.
        floors[kept] = np.maximum.reduce([costs[kept], floors[kept], floors[gone]])
        merges.append(np.column_stack((members[kept], members[gone])))
        merge_costs.append(floors[kept])
        sums[kept] += sums[gone]
        sizes[kept] += sizes[gone]
        sums, sizes = np.delete(sums, gone, axis=0), np.delete(sizes, gone)
        members, floors = np.delete(members, gone), np.delete(floors, gone)
    return np.concatenate(merges)[np.argsort(np.concatenate(merge_costs), kind="stable")]


def _find_partners(means: Directions, sizes: Directions) -> tuple[Ints, Directions]:
    """Return for each cluster the one that is cheapest to merge it with, and the cost."""
    halves, inverses = np.einsum("ij,ij->i", means, means) / 2, 1 / sizes
    partners, least = np.empty(len(means), np.intp), np.empty(len(means), np.float32)
    for block in _cut_into_blocks(len(means)):
        costs = halves[block, None] + halves
        costs -= means[block] @ means.T
        costs /= inverses[block, None] + inverses
        np.fill_diagonal(costs[:, block], np.inf)
        partners[block], least[block] = costs.argmin(axis=1), costs.min(axis=1)
    return partners, least


def cut_tree(merges: Ints, count: int) -> Ints:
    """Return each row's cluster, from 0, when the merging stops at this many."""
    roots = np.arange(len(merges) + 1)
    kept, gone = merges[: len(roots) - count].T
    roots[gone] = kept
    while not np.array_equal(roots, above := roots[roots]):
        roots = above
    clusters: Ints = np.unique(roots, return_inverse=True)[1]
    return clusters


def choose_count(directions: Directions, merges: Ints) -> int:
    """Return the number of clusters that sets them apart best.

    Real messages often part no better at one number than at another. So a number loses a little
    for lying far from the root of the number of messages, or from what a person can look through.
    """
    usual = min(math.sqrt(len(directions)), _USUAL_COUNT)

    def score(count: int) -> float:
        silhouette = _measure_silhouette(directions, cut_tree(merges, count))
        return round(silhouette - _COST_OF_A_DOUBLING * abs(math.log2(count / usual)), 6)

    return max((count for count in _COUNTS if count <= max(len(directions) / 2, 2)), key=score)


def _measure_silhouette(directions: Directions, clusters: Ints) -> float:
    """Return how much nearer a row is to the rest of its cluster than to the next, from -1 to 1."""
    sizes, rows = np.bincount(clusters), np.arange(len(clusters))
    totals = directions @ _add_up(directions, clusters).T / ALIKE
    own = 1 - (totals[rows, clusters] - 1) / (sizes[clusters] - 1).clip(1)
    totals[rows, clusters] = -np.inf
    other = 1 - (totals / sizes).max(axis=1)
    gains = (other - own) / np.maximum(own, other).clip(1e-9)
    return float(np.mean(gains * (sizes[clusters] > 1)))
