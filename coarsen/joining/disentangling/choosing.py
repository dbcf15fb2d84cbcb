"""Turn scores into chances, and choose one parent for each message.

A message joins the conversation whose candidates together are likeliest, and answers the likeliest
of those.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from coarsen.core.ragged import Ints
from coarsen.joining.disentangling.candidates import Pairs

CERTAIN = 4096
"""Chances are whole numbers out of this."""
# A point less of score makes a candidate 15/16 as likely. The table spares us `exp`, whose last
# digit differs between machines.
_ODDS = np.array([(15**points << 20) // 16**points for points in range(256)])


def to_chances(pairs: Pairs, scores: Ints) -> Ints:
    """Return the softmax of the scores over each message's candidates."""
    starts = pairs.starts
    behind = np.maximum.reduceat(scores, starts)[pairs.children] - scores
    odds = _ODDS.take(behind, mode="clip")
    chances: Ints = CERTAIN * odds // np.add.reduceat(odds, starts)[pairs.children]
    return chances


def choose_parents(pairs: Pairs, chances: Ints, known: Mapping[int, int]) -> tuple[Ints, Ints]:
    """Return each message's parent, and the first message of its conversation.

    A message joins the conversation whose candidates together are likeliest, and answers the
    likeliest of those. `known` gives the parents that need no choosing.
    """
    order = np.argsort(pairs.children * 2 * CERTAIN - chances, kind="stable")
    candidates, weights = pairs.parents[order].tolist(), chances[order].tolist()
    bounds = [*pairs.starts.tolist(), len(candidates)]
    parents, roots = [], list(range(len(bounds) - 1))
    for row, (start, stop) in enumerate(pairwise(bounds)):
        parent = known.get(row, candidates[start])
        if 2 * weights[start] <= CERTAIN and row not in known:
            totals: dict[int, int] = {}
            for candidate, weight in zip(candidates[start:stop], weights[start:stop], strict=True):
                totals[roots[candidate]] = totals.get(roots[candidate], 0) + weight
            best = max(totals, key=totals.__getitem__)
            parent = next(each for each in candidates[start:stop] if roots[each] == best)
        parents.append(parent)
        roots[row] = roots[parent]
    return np.array(parents), np.array(roots)
