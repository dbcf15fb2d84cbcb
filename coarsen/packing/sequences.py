"""Turn a dialogue into sequences that fit in a row and teach each good reply once.

Most dialogues are one sequence. A reply whose reasoning the template cuts there is only context in
it, and gets a sequence that ends on that reply, where the template shows all of it.

A dialogue that is longer than the row is cut into windows of whole turns. A window opens with the
system prompt and a user's turn. It repeats earlier turns as context: back to the last user's turn,
and further while they take no more than a quarter of the row. Then come as many new turns as fit,
and only those bear loss. Sizes are first estimated from the messages; the written window decides.
"""

import json
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ASSISTANT, SYSTEM, TOOL, USER
from coarsen.packing.chats import ChatEncoder, Written, make_turn
from coarsen.packing.model import ChatModel
from coarsen.packing.template import FIRST_CALL, TEXT, Refusal, Tools, Turn
from coarsen.store.chat import Chat, spell_plan
from coarsen.store.manifest import Manifest, Stream
from coarsen.store.packed import DIALOGUES, MESSAGES, PIECES, REPLIES

REPEATED_SHARE = 0.25
_TOO_LONG = "that do not fit in a row with the turn before"
_UNANSWERED = "before no reply that is learned"
_REFUSED = "that the chat template refuses"
_OMITTED = "that the chat template omits"
_NO_PLACE = "that the chat template has no place for"


class Job(NamedTuple):
    """What every task needs."""

    model: ChatModel
    manifest: Manifest
    context: int
    plan: Stream | None
    learn_prompts: bool
    today: date
    skip_bad: bool


@dataclass(slots=True)
class Sequences:
    """What became of one dialogue."""

    dialogue_id: int
    replies: int
    learned_replies: int = 0
    own_sequences: int = 0
    is_cut: bool = False
    ids: list[bytes] = field(default_factory=list)
    kinds: list[bytearray] = field(default_factory=list)
    left_out: dict[tuple[str, str], int] = field(default_factory=dict)
    """By unit and reason."""

    def leave_out(self, unit: str, reason: str, count: int = 1) -> None:
        if count:
            self.left_out[unit, reason] = self.left_out.get((unit, reason), 0) + count


class Window(NamedTuple):
    chat: Written
    numbers: Sequence[int]
    """Where its turns are in the dialogue."""
    learned: Sequence[int]
    """Those of the numbers that bear loss."""
    is_own: bool = False
    """Whether it is there for its last reply, which the whole dialogue does not show in full."""


def convert_chat(chat: Chat, job: Job, encoder: ChatEncoder) -> Sequences:
    """Make a dialogue's sequences, and count all that does not get into them."""
    messages = chat.messages
    replies = [message for message in messages if message.role == ASSISTANT]
    result = Sequences(chat.dialogue_id, len(replies))
    unwanted = Counter(
        "marked as bad or as context" if reply.is_bad else "that an earlier chain has too"
        for reply in replies
        if reply.is_bad or reply.is_repeat
    )
    for reason, count in unwanted.items():
        result.leave_out(REPLIES, reason, count)
    wanted = [
        number
        for number, message in enumerate(messages)
        if (job.learn_prompts or message.role == ASSISTANT)
        and not (message.is_bad or message.is_repeat)
    ]
    reason = "with only bad or repeated replies" if replies else "with no reply"
    if wanted:
        try:
            turns = [
                encoder.template.adapt(
                    make_turn(m.role, m.content, m.extras, spell_plan(m, job.plan))
                )
                for m in messages
            ]
            windows = Cutter(encoder, turns, chat.tools or None, job.context).cut(wanted)
        except Refusal as refusal:
            if not job.skip_bad:
                raise CoarsenError(
                    f"The model's chat template refuses dialogue {chat.dialogue_id}: "
                    f"{refusal}. Pass --skip-bad to count such dialogues and leave them out."
                ) from refusal
            reason = _REFUSED
            result.leave_out(REPLIES, reason, len(replies) - unwanted.total())
        else:
            reason = "of which nothing fits"
            _add_windows(result, chat, windows, wanted, learn_prompts=job.learn_prompts)
            if result.ids and chat.tools and not encoder.template.shows_tools:
                result.leave_out(PIECES, f"tool definitions {_NO_PLACE}", len(chat.tools))
    if not result.ids:
        result.leave_out(DIALOGUES, reason)
    return result


def _add_windows(
    result: Sequences, chat: Chat, windows: list[Window], wanted: list[int], *, learn_prompts: bool
) -> None:
    messages = chat.messages
    offered, shown, taught = set[int](), set[int](), set[int]()
    for written, numbers, learned, is_own in windows:
        places = {bisect_left(numbers, number): number for number in learned}
        repeated = {
            place: messages[number].content[: messages[number].repeated]
            for place, number in places.items()
            if messages[number].repeated
        }
        present = {numbers[span.number] for span in written.spans}
        offered.update(learned, (n for n in numbers if messages[n].role != ASSISTANT))
        if present.isdisjoint(learned):
            continue
        result.ids.append(written.tokens.ids)
        result.kinds.append(
            written.mark(places, repeated, learn_prompts=learn_prompts and not is_own)
        )
        result.own_sequences += is_own
        result.is_cut |= len(numbers) < (numbers[-1] + 1 if is_own else len(messages))
        shown |= present
        taught |= present.intersection(learned)
        for place, pieces in written.missing.items():
            if numbers[place] in taught and place in places:
                for what in {"texts" if piece == TEXT else "reasoning" for piece in pieces}:
                    result.leave_out(PIECES, f"replies' {what} {_NO_PLACE}")
    for number in wanted:
        if messages[number].role == ASSISTANT:
            result.learned_replies += number in taught
            if number not in taught:
                result.leave_out(REPLIES, _OMITTED if number in offered else _TOO_LONG)
    for number, message in enumerate(messages if result.ids else ()):
        if number not in shown and message.role != ASSISTANT and not message.is_repeat:
            unfit = _TOO_LONG if learn_prompts else _UNANSWERED
            result.leave_out(MESSAGES, _OMITTED if number in offered else unfit)


class Cutter:
    """Finds the windows of one dialogue."""

    def __init__(
        self, encoder: ChatEncoder, turns: Sequence[Turn], tools: Tools, context: int
    ) -> None:
        self._encoder, self._turns, self._tools, self._context = encoder, turns, tools, context
        self._system = next((n for n, turn in enumerate(turns) if turn.role != SYSTEM), 0)

    def cut(self, wanted: list[int]) -> list[Window]:
        """Return windows in which each wanted turn bears loss once, unless it fits in none."""
        turns, own, whole = self._turns, [], None
        is_plain = all(turn.is_plain for turn in turns)
        if len(turns) <= self._context or not is_plain:
            whole = Written(self._encoder, turns, self._tools)
        if whole and not is_plain:
            _require_calls(whole)
            cut_short = [n for n in wanted if n in whole.missing and turns[n].role == ASSISTANT]
            forms = {n: form for n in cut_short if (form := self._find_form(n, whole.missing[n]))}
            wanted = [number for number in wanted if number not in forms]
            own = list(self._cut_own_windows(forms))[::-1]
        if not wanted:
            windows = own
        elif whole and len(whole.tokens) <= self._context:
            windows = [*own, Window(whole, range(len(turns)), wanted)]
        else:
            windows = [*own, *self._cut_windows(wanted)]
        for window in windows:
            _require_calls(window.chat)
        return windows

    def _write(self, start: int, last: int, form: Turn | None = None) -> tuple[Written, list[int]]:
        numbers = [*range(self._system), *range(start, last + 1)]
        turns = [*(self._turns[number] for number in numbers[:-1]), form or self._turns[last]]
        return Written(self._encoder, turns, self._tools), numbers

    def _find_form(self, number: int, missing: list[int]) -> Turn | None:
        """Return a form of a reply of which the template shows more when it comes last."""
        best, fewest = None, len(missing)
        for form in self._encoder.template.list_forms(self._turns[number]):
            with suppress(Refusal):
                chat, numbers = self._write(self._find_opening(number), number, form)
                lacks = chat.missing.get(len(numbers) - 1, [])
                if len(lacks) < fewest and max(lacks, default=TEXT) < FIRST_CALL:
                    best, fewest = form, len(lacks)
            if not fewest:
                break
        return best

    def _cut_own_windows(self, forms: dict[int, Turn]) -> Iterator[Window]:
        """Yield a window that ends on each of these replies, with all the context that fits.

        The steps of one task share a window where the template shows them all in full.
        """
        while forms:
            last, form = forms.popitem()
            room = self._room - self._encoder.count_tokens(form.reasoning + form.thinking)
            nearest = self._find_opening(last)
            if self._before[last + 1] - self._before[nearest] > 2 * self._context:
                continue
            earliest = bisect_left(
                self._openings, self._before[last + 1] - room, key=self._before.__getitem__
            )
            further = self._openings[max(0, earliest - 1) : self._openings.index(nearest)]
            for start in [*further, nearest]:
                chat, numbers = self._write(start, last, form)
                if len(chat.tokens) <= self._context:
                    steps = [
                        n for at, n in enumerate(numbers) if n in forms and at not in chat.missing
                    ]
                    for number in steps:
                        del forms[number]
                    yield Window(chat, numbers, [*steps, last], is_own=True)
                    break

    def _cut_windows(self, wanted: list[int]) -> Iterator[Window]:
        done = bisect_left(wanted, self._system)
        system, wanted, done = wanted[:done], wanted[done:], 0
        while done < len(wanted):
            for start, last in self._list_attempts(wanted, done):
                chat, numbers = self._write(start, last)
                if len(chat.tokens) <= self._context:
                    end = bisect_right(wanted, last)
                    yield Window(chat, numbers, [*system, *wanted[done:end]])
                    system, done = [], end
                    break
            else:
                done += 1

    def _list_attempts(self, wanted: list[int], done: int) -> Iterator[tuple[int, int]]:
        """Yield the first and last turns of ever smaller windows that hold `wanted[done]`."""
        before, first = self._before, wanted[done]
        nearest = self._find_opening(first)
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

    def _find_opening(self, number: int) -> int:
        return self._openings[bisect_right(self._openings, number) - 1]

    @cached_property
    def _openings(self) -> list[int]:
        """The turns with which a window may open, after the system prompt."""
        users = (number for number, turn in enumerate(self._turns) if turn.role == USER)
        return sorted({self._system, *users})

    @cached_property
    def _before(self) -> list[float]:
        """An estimate of the tokens before each turn, without reasoning, which is mostly cut."""
        count, added = self._encoder.count_tokens, self._encoder.tokens_a_turn
        calls = (
            " ".join(str(c["function"].get("arguments")) for c in t.calls) for t in self._turns
        )
        texts = (turn.content + each for turn, each in zip(self._turns, calls, strict=True))
        return [0, *accumulate(count(text) + added for text in texts)]

    @cached_property
    def _room(self) -> float:
        encoder = self._encoder
        has_tools = self._tools and encoder.template.shows_tools
        tools = (
            encoder.count_tokens(json.dumps(self._tools, ensure_ascii=False)) if has_tools else 0
        )
        return self._context - tools - (self._before[self._system] or encoder.tokens_a_chat)


def _require_calls(chat: Written) -> None:
    """Raise if the template has cut a call or its result, which would teach to make one up."""
    for number, pieces in chat.missing.items():
        turn = chat.turns[number]
        if cut := sum(piece >= FIRST_CALL for piece in pieces):
            some = cut < len(turn.calls)
            raise Refusal(
                f"it cannot show {'several calls in one' if some else 'the calls of a'} reply"
            )
        if turn.role == TOOL and any(each.calls for each in chat.turns):
            raise Refusal("it cannot show a tool's result")
