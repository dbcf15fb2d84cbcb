"""`--filter`: a user's function gets a dialogue's messages, and returns whether to keep it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from typing import Any

from coarsen.core.dialogue import Details, Dialogue
from coarsen.core.errors import CoarsenError
from coarsen.core.plugins import Plugin, describe_error
from coarsen.core.report import Report
from coarsen.core.terminal import shown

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
