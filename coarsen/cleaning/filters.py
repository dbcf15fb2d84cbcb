"""Leave out dialogues that are too short or too long, or that a user's function refuses."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import KEPT, STORED, Messages
from coarsen.core.plugins import Plugin, describe_error
from coarsen.core.ragged import Ints, offsets_of
from coarsen.core.report import Report
from coarsen.core.terminal import shown

FEW_TURNS = "dialogues with too few turns"
MANY_TURNS = "dialogues with too many turns"
MANY_TOKENS = "dialogues with too many tokens"

CountTokens: TypeAlias = Callable[[Messages], Ints]
"""Gives the number of word tokens in each row."""
_OF_THE_DIALOGUE = ("dialogue_id", "utterance", "source", "record", "addressee")
_SHOWN = [column.name for column in STORED if column.name not in _OF_THE_DIALOGUE]


def drop_few_turns(least: int, messages: Messages, report: Report) -> Messages:
    return report.drop_dialogues(FEW_TURNS, messages, _count_turns(messages) < least)


def drop_many_turns(most: int, messages: Messages, report: Report) -> Messages:
    return report.drop_dialogues(MANY_TURNS, messages, _count_turns(messages) > most)


def drop_many_tokens(
    most: int, count_tokens: CountTokens, messages: Messages, report: Report
) -> Messages:
    sizes = np.diff(offsets_of(count_tokens(messages))[messages.offsets])
    return report.drop_dialogues(MANY_TOKENS, messages, sizes > most)


def _count_turns(messages: Messages) -> Ints:
    return messages.numbers("turn")[messages.offsets[1:] - 1] + 1


class Message(dict[str, Any]):
    """A dictionary whose entries are attributes too: `message["text"]` is `message.text`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"a message has no {name!r}, only {', '.join(self)}")
        return self[name]


class Dialogue(list[Message]):
    """What a user's filter gets: a copy, so that it cannot put a dialogue's parts out of step."""

    def __init__(self, messages: list[Message], source: str, record: int) -> None:
        super().__init__(messages)
        self.texts, self.speakers, self.turns = (
            [message[name] for message in messages] for name in ("text", "speaker", "turn")
        )
        self.source, self.record = source, record


def drop_refused(
    function: Plugin, kept: Sequence[str], messages: Messages, report: Report
) -> Messages:
    """Keep the dialogues for which a function is true. `kept` names the `--keep` columns."""
    columns = {name: messages.values(name) for name in _SHOWN}
    columns |= {name: messages.values(KEPT + name) for name in kept}
    rows = [Message(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    firsts, bounds = messages.firsts(), pairwise(messages.offsets.tolist())
    places = zip(firsts.values("source"), firsts.values("record"), strict=True)
    is_refused = [
        not _is_accepted(function, Dialogue(rows[start:stop], *place))
        for (start, stop), place in zip(bounds, places, strict=True)
    ]
    reason = f"dialogues refused by the filter {function.name}"
    return report.drop_dialogues(reason, messages, np.array(is_refused))


def _is_accepted(function: Plugin, dialogue: Dialogue) -> bool:
    try:
        return bool(function(dialogue))
    except (Exception, SystemExit) as error:
        raise CoarsenError(
            f"{shown(dialogue.source)}, record {dialogue.record}: the filter {function.name} "
            f"failed ({describe_error(error)}). Mend it. It is given a list of messages, "
            "each a dictionary with text, speaker, author and role."
        ) from error
