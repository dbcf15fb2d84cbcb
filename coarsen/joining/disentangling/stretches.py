"""Cut a channel into stretches, and turn each into dialogues without a word from the other tasks.

A stretch is a few blocks, which are linked one at a time. The cuts depend on the messages alone, so
nothing else can change a link. The first block of a stretch is linked twice, by its own task and by
the one before, with the same result. The earlier task takes the messages there that continue its
conversations, and the later task takes the rest. A conversation that runs on past that block
becomes two dialogues.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from coarsen.core.messages import Messages, Row
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.joining.disentangling.events import AHEAD, REACH
from coarsen.joining.disentangling.model import load_built_in
from coarsen.joining.disentangling.participants import Participants
from coarsen.readers.dialogues import number_speakers, with_places
from coarsen.readers.format import Joining

BLOCK_MESSAGES = 2000
BLOCK_CHARACTERS = 500_000
STRETCH_BLOCKS = 8
ALONE = "messages alone in their conversation"
_CUT_NOTE = "A conversation that ran on over thousands of a channel's messages was cut in two."
_SHOWN = ("text", "sender", "author", "minute", "is_action", "message_id", "reply_to")


class Block(NamedTuple):
    start: int
    """How many of the channel's messages come before it."""
    messages: Messages
    before: Messages
    after: Messages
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


class _Linked(NamedTuple):
    place: int
    message: Row
    parent: int
    """A place in the channel: its own, if it starts a conversation."""
    reply_to: str | None
    participants: Participants


def cut_stretches(channel: Iterable[Messages], report: Report) -> Iterator[Stretch]:
    blocks: list[Block] = []
    for block in _find_known_links(_cut_blocks(channel), report):
        if len(blocks) == STRETCH_BLOCKS:
            yield Stretch(blocks, block)
            blocks = []
        blocks.append(block)
    if blocks:
        yield Stretch(blocks, None)


def _cut_blocks(channel: Iterable[Messages]) -> Iterator[Block]:
    start, before = 0, Messages.from_rows([])
    for run, next_run in pairwise(chain(_cut_runs(channel), [before])):
        yield Block(start, run, before, next_run.slice(0, AHEAD), {})
        start, before = start + len(run), run.slice(max(len(run) - REACH, 0), len(run))


def _cut_runs(channel: Iterable[Messages]) -> Iterator[Messages]:
    rest: list[Messages] = []
    for batch in channel:
        messages = Messages.concat([*rest, batch])
        while True:
            lengths = pc.utf8_length(messages["text"][:BLOCK_MESSAGES]).to_numpy()
            end = min(int(np.cumsum(lengths).searchsorted(BLOCK_CHARACTERS)) + 1, BLOCK_MESSAGES)
            if end > len(messages):
                break
            yield messages.slice(0, end)
            messages = messages.slice(end, len(messages))
        rest = [messages]
    yield from filter(len, rest)


def _find_known_links(blocks: Iterable[Block], report: Report) -> Iterator[Block]:
    """Look for each given parent in the message's own stretch and in the one before."""
    earlier: dict[str | None, int] = {}
    places: dict[str | None, int] = {}
    for number, block in enumerate(blocks):
        if number % STRETCH_BLOCKS == 0:
            earlier, places = places, {}
        ids, own_places = block.messages.values("message_id"), range(block.start, block.stop)
        places.update(zip(ids, own_places, strict=True))
        for place, own, parent in zip(
            own_places, ids, block.messages.values("reply_to"), strict=True
        ):
            if parent is not None:
                block.known[place] = places.get(parent, earlier.get(parent, place))
                if block.known[place] == place and parent != own:
                    report.leave_out("links to a parent that is absent or too far back")
        yield block


def find_dialogues(stretch: Stretch, report: Report, settings: Settings) -> Messages:
    """Return the stretch's conversations, in order of their first messages."""
    blocks = [*stretch.blocks, *filter(None, [stretch.following])]
    messages, first = Messages.concat([block.messages for block in blocks]), blocks[0].start
    rows, alone = [], []
    found: dict[str, list[object]] = defaultdict(list)
    for number, conversation in enumerate(_gather(stretch, report)):
        if len(conversation) == 1 and settings.min_turns != 1:
            alone.append(conversation[0].place - first)
            continue
        said = [linked.message for linked in conversation]
        for place, message, _, reply_to, participants in conversation:
            rows.append(place - first)
            found["dialogue_id"].append(number)
            found["joining"].append(Joining.STREAM.name)
            found["reply_to"].append(reply_to)
            found["addressee"].append(participants.find_addressee(message["text"], said))
            if settings.mask:
                found["mentions"].append(participants.find_mentions(message["text"]))
    report.drop_messages(ALONE, messages.take(np.array(alone, int)))
    dialogues = (
        messages.take(np.array(rows, int)).with_columns(found).without("minute", "is_action")
    )
    return number_speakers(with_places(dialogues))


def _gather(stretch: Stretch, report: Report) -> list[list[_Linked]]:
    opening, following = stretch.blocks[0], stretch.following
    linked = {each.place: each for block in stretch.blocks for each in _link(block)}
    origins = _find_origins(linked)
    conversations = defaultdict(list)
    for place, origin in origins.items():
        if origin >= opening.start or place >= opening.stop:
            conversations[origin].append(linked[place])
    if following:
        linked = {each.place: each for each in _link(following)}
        for place, origin in _find_origins(linked).items():
            if origin < following.start:
                conversations[origins[origin]].append(linked[place])
    if min(conversations, default=opening.start) < opening.start and _CUT_NOTE not in report.notes:
        report.notes.append(_CUT_NOTE)
    return list(conversations.values())


def _link(block: Block) -> Iterator[_Linked]:
    model, offset = load_built_in(), block.start - len(block.before)
    shown = Messages.concat([block.before, block.messages, block.after])
    window = [
        dict(zip(_SHOWN, row, strict=True)) for row in zip(*map(shown.values, _SHOWN), strict=True)
    ]
    known = {
        place - offset: (parent if offset <= parent < place else place) - offset
        for place, parent in block.known.items()
    }
    parents = model.link(window, known).tolist()
    participants = Participants(window, model.vocabulary)
    for place in range(block.start, block.stop):
        message, row = window[place - offset], parents[place - offset]
        parent = block.known.get(place, row + offset)
        guessed = None if row + offset == place else window[row]["message_id"]
        yield _Linked(place, message, parent, message["reply_to"] or guessed, participants)


def _find_origins(linked: dict[int, _Linked]) -> dict[int, int]:
    """Follow reply links to each message's root, or to a parent outside this stretch."""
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
