"""Turn a stretch of a channel into dialogues, without a word from the tasks on either side.

The first block of a stretch is linked twice, by its own task and by the one before, with the same
result. The earlier task takes the messages there that continue its conversations, and the later
task takes the rest. A conversation that runs on past that block becomes two dialogues.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from coarsen.core.dialogue import Dialogue, Message, speakers_and_turns
from coarsen.core.report import Report
from coarsen.stages.disentangling.blocks import Block, Stretch
from coarsen.stages.disentangling.model import load_built_in
from coarsen.stages.disentangling.participants import Participants

ALONE = "messages alone in their conversation"
_CUT_NOTE = "A conversation that ran on over thousands of a channel's messages was cut in two."


class Linked(NamedTuple):
    message: Message
    parent: int
    """A place in the channel: its own, if it starts a conversation."""
    reply_to: str | None
    participants: Participants


def find_dialogues(stretch: Stretch, report: Report, *, with_mentions: bool) -> Iterator[Dialogue]:
    """The stretch's conversations, in order of their first messages."""
    for conversation in _gather(stretch, report):
        first = conversation[0].message.details
        source, record = first.source or "", first.record or 0
        if len(conversation) == 1:
            report.drop(ALONE, source, record)
            continue
        messages = [linked.message for linked in conversation]
        details = [
            message.details._replace(
                reply_to=reply_to,
                addressee=participants.find_addressee(message.text, messages),
                mentions=participants.find_mentions(message.text) if with_mentions else (),
            )
            for message, _, reply_to, participants in conversation
        ]
        texts = [message.text for message in messages]
        speakers, turns = speakers_and_turns(message.speaker for message in messages)
        yield Dialogue(texts, speakers, turns, source, record, details=details)


def _gather(stretch: Stretch, report: Report) -> list[list[Linked]]:
    opening, following = stretch.blocks[0], stretch.following
    linked = {place: each for block in stretch.blocks for place, each in _link(block)}
    origins = _find_origins(linked)
    conversations = defaultdict(list)
    for place, origin in origins.items():
        if origin >= opening.start or place >= opening.stop:
            conversations[origin].append(linked[place])
    if following:
        linked = dict(_link(following))
        for place, origin in _find_origins(linked).items():
            if origin < following.start:
                conversations[origins[origin]].append(linked[place])
    if min(conversations, default=opening.start) < opening.start and _CUT_NOTE not in report.notes:
        report.notes.append(_CUT_NOTE)
    return list(conversations.values())


def _link(block: Block) -> Iterator[tuple[int, Linked]]:
    model, window = load_built_in(), [*block.before, *block.messages, *block.after]
    messages, offset = [timed.message for timed in window], block.start - len(block.before)
    known = {
        place - offset: (parent if offset <= parent < place else place) - offset
        for place, parent in block.known.items()
    }
    parents = model.link(window, known).tolist()
    participants = Participants(messages, model.vocabulary)
    for place in range(block.start, block.stop):
        message, row = messages[place - offset], parents[place - offset]
        parent = block.known.get(place, row + offset)
        guessed = None if row + offset == place else messages[row].details.message_id
        yield place, Linked(message, parent, message.details.reply_to or guessed, participants)


def _find_origins(linked: dict[int, Linked]) -> dict[int, int]:
    """Where the links from each place end: at a conversation's start, or at a place not here."""
    origins: dict[int, int] = {}
    for start, each in linked.items():
        if each.parent in origins:
            origins.setdefault(start, origins[each.parent])
            continue
        # A given parent may come later, so a path may be long, and may even be a circle.
        path, place = set(), start
        while place in linked and place not in origins and place not in path:
            path.add(place)
            place = linked[place].parent
        origins.update(dict.fromkeys(path, origins.get(place, place)))
    return {place: origins[place] for place in linked}
