"""Cut a dialogue that is longer than the context into windows of whole turns.

A window opens with the system prompt and a user's turn. It repeats earlier turns as context: back
to the last user's turn, and further while they take no more than a quarter of the row. Then come
as many new turns as fit, and only those bear loss. So each reply is learned once.

Sizes are first estimated from the messages alone. The written window then decides.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from coarsen.core.messages import ASSISTANT, SYSTEM, USER
from coarsen.packing.chats import ChatEncoder, Written
from coarsen.packing.template import Turn

REPEATED_SHARE = 0.25


class Window(NamedTuple):
    chat: Written
    numbers: Sequence[int]
    """Where its turns are in the dialogue."""
    first: int
    """How many of its turns are only context."""


class Cutter:
    def __init__(self, encoder: ChatEncoder, turns: Sequence[Turn], context: int) -> None:
        self._encoder, self._turns, self._context = encoder, turns, context
        roles = [turn.role for turn in turns]
        self._system = next((n for n, role in enumerate(roles) if role != SYSTEM), 0)
        self._openings = sorted({self._system, *(n for n, r in enumerate(roles) if r == USER)})
        sizes = (encoder.count_tokens(turn.content) + encoder.tokens_a_turn for turn in turns)
        self._before = [0, *accumulate(sizes)]
        self._room = context - (self._before[self._system] or encoder.tokens_a_chat)

    def cut(self, *, learn_prompts: bool) -> Iterator[Window]:
        """Yield the windows in order. A turn that fits in none is passed over."""
        wanted = [
            number
            for number in range(self._system, len(self._turns))
            if learn_prompts or self._turns[number].role == ASSISTANT
        ]
        done, is_first = 0, True
        while done < len(wanted):
            first = wanted[done]
            for start, last in self._attempts(wanted, done):
                numbers = [*range(self._system), *range(start, last + 1)]
                chat = self._encoder.write([self._turns[number] for number in numbers])
                if len(chat.tokens) <= self._context:
                    is_all_new = is_first and start == first
                    yield Window(chat, numbers, 0 if is_all_new else numbers.index(first))
                    done, is_first = bisect_right(wanted, last), False
                    break
            else:
                done += 1

    def _attempts(self, wanted: list[int], done: int) -> Iterator[tuple[int, int]]:
        """Yield the first and last turns of ever smaller windows that hold `wanted[done]`."""
        before, first = self._before, wanted[done]
        nearest = self._openings[bisect_right(self._openings, first) - 1]
        if before[first + 1] - before[nearest] > 2 * self._context:
            return
        earliest = max(
            before[first] - REPEATED_SHARE * self._context, before[first + 1] - self._room
        )
        further = bisect_left(self._openings, earliest, key=before.__getitem__)
        start = min([nearest, *self._openings[further : further + 1]])
        end = bisect_right(wanted, before[start] + self._room, key=lambda n: before[n + 1])
        for last in reversed(wanted[done : max(end, done + 1)]):
            yield start, last
        if start != nearest:
            yield nearest, first
