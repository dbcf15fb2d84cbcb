"""Turn a stretch of a channel into dialogues, without a word from the tasks on either side.

The cuts depend on the messages alone, so nothing else can change a link.

The first block of a stretch is linked twice, by its own task and by the one before, with the same
result. The earlier task takes the messages there that continue its conversations, and the later
task takes the rest. A conversation that runs on past that block becomes two dialogues.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from coarsen.core.dialogue import Dialogue, Message, speakers_and_turns
from coarsen.core.report import Report
from coarsen.joining.disentangling.events import AHEAD, REACH
from coarsen.joining.disentangling.model import load_built_in
from coarsen.joining.disentangling.participants import Participants
from coarsen.readers.formats.irc.reading import Timed

BLOCK_MESSAGES = 2000
BLOCK_CHARACTERS = 500_000
STRETCH_BLOCKS = 8


class Block(NamedTuple):
    start: int
    """How many of the channel's messages come before it."""
    messages: list[Timed]
    before: list[Timed]
    after: list[Timed]
    """With `before`, the context that the model is shown."""
    known: dict[int, int]
    """The links that the input gives, as places in the channel."""

    @property
    def stop(self) -> int:
        return self.start + len(self.messages)


class Stretch(NamedTuple):
    """What one task turns into dialogues."""

    blocks: list[Block]
    following: Block | None
    """The next stretch's first block, into which this one's conversations may run on."""


def cut_stretches(messages: Iterable[Timed], report: Report) -> Iterator[Stretch]:
    blocks: list[Block] = []
    for block in _find_known_links(_cut_blocks(messages), report):
        if len(blocks) == STRETCH_BLOCKS:
            yield Stretch(blocks, block)
            blocks = []
        blocks.append(block)
    if blocks:
        yield Stretch(blocks, None)


def _cut_blocks(messages: Iterable[Timed]) -> Iterator[Block]:
    start, before = 0, list[Timed]()
    for run, next_run in pairwise(chain(_cut_runs(messages), [[]])):
        yield Block(start, run, before, next_run[:AHEAD], {})
        start, before = start + len(run), run[-REACH:]


def _cut_runs(messages: Iterable[Timed]) -> Iterator[list[Timed]]:
    run, size = [], 0
    for timed in messages:
        run.append(timed)
        size += len(timed.message.text)
        if len(run) == BLOCK_MESSAGES or size >= BLOCK_CHARACTERS:
            yield run
            run, size = [], 0
    if run:
        yield run


def _find_known_links(blocks: Iterable[Block], report: Report) -> Iterator[Block]:
    """Look for each given parent in the message's own stretch and in the one before."""
    earlier: dict[str | None, int] = {}
    places: dict[str | None, int] = {}
    for number, block in enumerate(blocks):
        if number % STRETCH_BLOCKS == 0:
            earlier, places = places, {}
        details = list(enumerate((timed.message.details for timed in block.messages), block.start))
        places.update((each.message_id, place) for place, each in details)
        for place, each in details:
            if each.reply_to is not None:
                block.known[place] = places.get(each.reply_to, earlier.get(each.reply_to, place))
                if block.known[place] == place and each.reply_to != each.message_id:
                    report.leave_out("links to a parent that is absent or too far back")
        yield block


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
