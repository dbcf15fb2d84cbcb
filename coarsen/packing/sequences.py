"""A dialogue as sequences that fit in a row, and the counts of what does not get there."""

from collections import Counter
from datetime import date
from typing import NamedTuple, TypeAlias

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ASSISTANT
from coarsen.packing.chats import ChatEncoder
from coarsen.packing.model import ChatModel
from coarsen.packing.plans import spell_plan, with_plan
from coarsen.packing.template import Refusal, Turn
from coarsen.packing.windows import Cutter, Window
from coarsen.store.chat import Chat
from coarsen.store.manifest import Manifest

Counts: TypeAlias = Counter[tuple[str, str]]
"""By a field of the manifest's account, and by the reason if it has reasons."""

_NO_REPLY = "with no reply"
_TOO_LONG = "that do not fit in a row with the turn before"
_UNANSWERED = "of cut dialogues, before no reply that fits"
_REFUSED = "that the chat template refuses"
_OMITTED = "that the chat template omits"


class Job(NamedTuple):
    """What every task needs. It goes through a file, as a tokenizer takes megabytes."""

    model: ChatModel
    manifest: Manifest
    context: int
    plan: str | None
    learn_prompts: bool
    today: date
    skip_bad: bool


class Sequences(NamedTuple):
    """One dialogue, whole or as several windows."""

    dialogue_id: int
    ids: list[bytes]
    kinds: list[bytearray]


class Sequencer:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.encoder = ChatEncoder(job.model, job.today)
        self._stream = job.manifest.stream(job.plan) if job.plan else None

    def convert(self, chat: Chat, counts: Counts) -> Sequences:
        turns = self._turns(chat)
        replies = [turn.role for turn in turns].count(ASSISTANT)
        counts["dialogues", ""] += 1
        counts["replies", ""] += replies
        sequences, reason = Sequences(chat.dialogue_id, [], []), _NO_REPLY
        if replies or self.job.learn_prompts:
            try:
                self._fill(sequences, turns, counts)
                reason = "of which nothing fits"
            except Refusal as refusal:
                if not self.job.skip_bad:
                    raise CoarsenError(
                        f"The model's chat template refuses dialogue {chat.dialogue_id}: "
                        f"{refusal}. Pass --skip-bad to count such dialogues and leave them out."
                    ) from refusal
                reason = _REFUSED
                counts["dropped_replies", reason] += replies
        if not sequences.ids:
            counts["dropped_dialogues", reason] += 1
        return sequences

    def _turns(self, chat: Chat) -> list[Turn]:
        return [
            with_plan(role, content, spell_plan(plans, self._stream))
            if self._stream and role == ASSISTANT
            else Turn(role, content)
            for role, content, plans in chat.messages
        ]

    def _fill(self, sequences: Sequences, turns: list[Turn], counts: Counts) -> None:
        windows = self._windows(turns)
        # All that the template may refuse comes before anything is added or counted.
        found = [self.encoder.template.find(w.chat.turns, w.chat.text) for w in windows]
        written = set()
        for (chat, numbers, first), places in zip(windows, found, strict=True):
            kinds = self.encoder.mark(chat, places, first, learn_prompts=self.job.learn_prompts)
            sequences.ids.append(chat.tokens.ids)
            sequences.kinds.append(kinds)
            written |= {
                numbers[number]
                for number, _, _ in places
                if number >= first or chat.turns[number].role != ASSISTANT
            }
        counts["learned_replies", ""] += [turns[n].role for n in written].count(ASSISTANT)
        counts["cut", ""] += bool(windows) and len(windows[0].numbers) < len(turns)
        if len(written) < len(turns):
            self._count_losses(turns, windows, written, counts)

    def _windows(self, turns: list[Turn]) -> list[Window]:
        context = self.job.context
        if len(turns) <= context and len((chat := self.encoder.write(turns)).tokens) <= context:
            return [Window(chat, range(len(turns)), 0)]
        return list(Cutter(self.encoder, turns, context).cut(learn_prompts=self.job.learn_prompts))

    def _count_losses(
        self, turns: list[Turn], windows: list[Window], written: set[int], counts: Counts
    ) -> None:
        offered = {number for window in windows for number in window.numbers[window.first :]}
        for number in set(range(len(turns))) - written:
            if turns[number].role == ASSISTANT:
                counts["dropped_replies", _OMITTED if number in offered else _TOO_LONG] += 1
            elif number in offered:
                counts["dropped_messages", _OMITTED] += 1
            elif windows:
                counts[
                    "dropped_messages", _TOO_LONG if self.job.learn_prompts else _UNANSWERED
                ] += 1
