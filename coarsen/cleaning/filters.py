"""Leave out dialogues that are too short or too long, or that a user's function refuses."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np

from coarsen.core.dialogue import Details, Dialogue
from coarsen.core.errors import CoarsenError
from coarsen.core.plugins import Plugin, describe_error
from coarsen.core.ragged import Ints, offsets_of
from coarsen.core.report import Report
from coarsen.core.terminal import shown

FEW_TURNS = "dialogues with too few turns"
MANY_TURNS = "dialogues with too many turns"
MANY_TOKENS = "dialogues with too many tokens"

CountTokens: TypeAlias = Callable[[Sequence[str]], Ints]
"""The number of word tokens in each text."""


def drop_few_turns(least: int, dialogues: list[Dialogue], report: Report) -> list[Dialogue]:
    return [
        report.drop_dialogue(FEW_TURNS, dialogue) if _turns(dialogue) < least else dialogue
        for dialogue in dialogues
    ]


def drop_many_turns(most: int, dialogues: list[Dialogue], report: Report) -> list[Dialogue]:
    return [
        report.drop_dialogue(MANY_TURNS, dialogue) if _turns(dialogue) > most else dialogue
        for dialogue in dialogues
    ]


def drop_many_tokens(
    most: int, count_tokens: CountTokens, dialogues: list[Dialogue], report: Report
) -> list[Dialogue]:
    counts = count_tokens([body for dialogue in dialogues for body in dialogue.bodies])
    sizes = np.diff(offsets_of(counts)[offsets_of([len(each.texts) for each in dialogues])])
    return [
        report.drop_dialogue(MANY_TOKENS, dialogue) if size > most else dialogue
        for dialogue, size in zip(dialogues, sizes.tolist(), strict=True)
    ]


def _turns(dialogue: Dialogue) -> int:
    return dialogue.turns[-1] + 1


_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Message(dict[str, Any]):
    """A dictionary whose entries are attributes too: `message["text"]` is `message.text`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"a message has no {name!r}, only {', '.join(self)}")
        return self[name]


class Messages(list[Message]):
    """A copy of a dialogue, so that a filter cannot put its parts out of step."""

    def __init__(self, dialogue: Dialogue, kept: Sequence[str]) -> None:
        details = dialogue.details or [Details()] * len(dialogue.texts)
        rows = zip(dialogue.texts, dialogue.speakers, dialogue.turns, details, strict=True)
        super().__init__(_message(*row, kept) for row in rows)
        self.texts = list(dialogue.texts)
        self.speakers, self.turns = list(dialogue.speakers), list(dialogue.turns)
        self.source, self.record = dialogue.source, dialogue.record


def drop_refused(
    function: Plugin, kept: Sequence[str], dialogues: list[Dialogue], report: Report
) -> list[Dialogue]:
    """`kept` has the names of the `--keep` columns."""
    reason = f"dialogues refused by the filter {function.name}"
    return [
        dialogue
        if _is_accepted(function, Messages(dialogue, kept))
        else report.drop_dialogue(reason, dialogue)
        for dialogue in dialogues
    ]


def _is_accepted(function: Plugin, messages: Messages) -> bool:
    try:
        return bool(function(messages))
    except (Exception, SystemExit) as error:
        raise CoarsenError(
            f"{shown(messages.source)}, record {messages.record}: the filter {function.name} "
            f"failed ({describe_error(error)}). Mend it. It is given a list of messages, "
            "each a dictionary with text, speaker, author and role."
        ) from error


def _message(text: str, speaker: int, turn: int, details: Details, kept: Sequence[str]) -> Message:
    return Message(
        zip_longest(kept, details.kept),
        text=text,
        speaker=speaker,
        turn=turn,
        author=details.author,
        role=details.role,
        time=None if details.time is None else _EPOCH + timedelta(microseconds=details.time),
        message_id=details.message_id,
        reply_to=details.reply_to,
    )
