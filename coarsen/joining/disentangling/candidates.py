"""Find the messages that each message might answer.

They are the message itself, the last few, the latest of each recent speaker, recent ones of its
author and of those whom it names, those that name its author, and the one that shares most words.
"""

from typing import NamedTuple

import numpy as np

from coarsen.core.ragged import Bools, Ints
from coarsen.joining.disentangling.events import REACH
from coarsen.joining.disentangling.window import Window

_NEAREST = 8
_RECENT = 30
"""Whoever spoke this recently has their latest message among the candidates."""
_LONGEST_SILENCE = 6 * 60
"""Minutes. After that, only a message that names its author can answer another."""


class Pairs(NamedTuple):
    """Messages and their candidates, in order of message. Its first pair is with itself."""

    children: Ints
    parents: Ints

    @property
    def starts(self) -> Ints:
        """Each message's first pair."""
        return np.flatnonzero(self.children == self.parents)

    def select(self, chosen: Bools) -> "Pairs":
        return Pairs(self.children[chosen], self.parents[chosen])


def find_candidates(window: Window) -> Pairs:
    rows, speakers = window.rows, window.speakers
    distances = np.column_stack(
        [
            window.spoke.latest(speakers, rows, 4),
            window.spoke.latest(window.named, rows, 5),
            window.spoke.latest(window.also_named, rows, 2),
            window.spoke.latest(window.partners, rows, 2),
            window.spoke.latest(window.next_to, rows, 1),
            window.was_named.latest(speakers, rows, 4),
            window.overlap.closest,
        ]
    )
    is_candidate = np.zeros((len(rows), REACH + 2), bool)
    back = np.arange(_RECENT + 1)
    is_latest = window.until_own.take(rows[:, None] - back, mode="clip") >= back
    is_candidate[:, back] = is_latest | (back <= _NEAREST)
    is_candidate[rows[:, None], distances] = True
    is_candidate[:, REACH + 1] = False
    children, distance = np.divmod(np.flatnonzero(is_candidate), REACH + 2)
    pairs = Pairs(children, children - distance).select(distance <= children)
    silence = np.abs(window.minutes[pairs.children] - window.minutes[pairs.parents])
    is_named = window.named[pairs.children] == speakers[pairs.parents]
    return pairs.select(is_named | (silence <= _LONGEST_SILENCE))
