"""Cut a channel into stretches, and turn each into dialogues without a word from the other tasks.

A stretch is a few blocks, which are linked one at a time. The cuts depend on the messages alone, so
nothing else can change a link. The first block of a stretch is linked twice, by its own task and by
the one before, with the same result. The earlier task takes the messages there that continue its
conversations, and the later task takes the rest. A conversation that runs on past that block
becomes two dialogues.

An append links a channel's last block again, with the new messages. The old conversations that
reach into it come first, in a block whose links are settled.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import Messages, Row, as_mask, without_addressee
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.joining.disentangling.events import AHEAD, REACH
from coarsen.joining.disentangling.model import load_built_in
from coarsen.joining.disentangling.participants import Participants
from coarsen.joining.hiding import restore
from coarsen.joining.recalling import MINUTE, as_waiting, read_clock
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
    is_settled: bool = False
    """Whether an earlier run has linked it. Only its last messages are in their true places."""
    key: bytes = b""
    """That of the hashes in its masked old messages."""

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
    participants: Participants | None
    """None if an earlier run has found whom it names."""


class Opening(NamedTuple):
    """Where in a channel the messages to be linked begin."""

    origin: int | None = None
    """The position of the channel's first message. None if no positions are wanted."""
    start: int = 0
    settled: Messages = Messages.from_rows([])
    key: bytes = b""


def cut_stretches(
    channel: Iterable[Messages], report: Report, opening: Opening | None = None
) -> Iterator[Stretch]:
    opening = opening or Opening()
    blocks = [_settle(opening)] if len(opening.settled) else []
    numbered = enumerate(_cut_blocks(channel, opening), opening.start // BLOCK_MESSAGES)
    for number, block in _find_known_links(numbered, blocks[:], report):
        if number % STRETCH_BLOCKS == 0 and blocks and not blocks[-1].is_settled:
            yield Stretch(blocks, block)
            blocks = []
        blocks.append(block)
    if blocks:
        yield Stretch(blocks, None)


def _settle(opening: Opening) -> Block:
    """Link each old message to the first of its conversation."""
    messages, nothing = opening.settled, Messages.from_rows([])
    start, firsts = opening.start - len(messages), dict[int, int]()
    units = enumerate(messages.values("unit"), start)
    known = {place: firsts.setdefault(unit, place) for place, unit in units}
    return Block(start, messages, nothing, nothing, known, is_settled=True)


def _cut_blocks(channel: Iterable[Messages], opening: Opening) -> Iterator[Block]:
    origin, start, last, key = opening
    for run, next_run in pairwise(chain(_cut_runs(channel), [Messages.from_rows([])])):
        if origin is not None:
            run = run.with_columns({"position": origin + start + np.arange(len(run))})
        before = last.slice(max(len(last) - REACH, 0), len(last))
        yield Block(start, run, before, next_run.slice(0, AHEAD), {}, key=key)
        start, last = start + len(run), run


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


def _find_known_links(
    blocks: Iterable[tuple[int, Block]], settled: list[Block], report: Report
) -> Iterator[tuple[int, Block]]:
    """Look for each given parent in the message's own stretch and in the one before."""
    earlier: dict[str | None, int] = {}
    places = {
        id_: place
        for block in settled
        for place, id_ in enumerate(block.messages.values("message_id"), block.start)
    }
    for number, block in blocks:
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
        yield number, block


def find_dialogues(stretch: Stretch, report: Report, settings: Settings) -> Iterator[Messages]:
    """Yield the stretch's conversations, in order of their first messages, and then what waits."""
    blocks = [*stretch.blocks, *filter(None, [stretch.following])]
    messages, first = Messages.concat([block.messages for block in blocks]), blocks[0].start
    texts, addressees, mentions = map(messages.values, ("text", "addressee", "mentions"))
    rows, found = [], defaultdict[str, list[object]](list)
    for number, conversation in enumerate(_gather(stretch, report)):
        said = [linked.message for linked in conversation]
        for place, message, _, reply_to, participants in conversation:
            rows.append(row := place - first)
            addressee, names = addressees[row], mentions[row] or []
            if participants:
                heard = participants.find_addressee(message["text"], said)
                # In a masked text that has come back, the name may be a placeholder by now.
                if (
                    without_addressee(texts[row], heard) != texts[row]
                    or texts[row] == message["text"]
                ):
                    addressee = heard
                if settings.mask:
                    names = [*names, *participants.find_mentions(message["text"])]
            found["dialogue_id"].append(number)
            found["reply_to"].append(reply_to)
            found["addressee"].append(addressee)
            found["mentions"].append(names or None)
    linked = messages.take(np.array(rows, int))
    is_guessed = as_mask(linked["is_guessed"]) | linked.is_null("reply_to")
    joining = pa.repeat(Joining.STREAM.name, len(rows))
    linked = linked.with_columns({**found, "joining": joining, "is_guessed": is_guessed})
    if linked.has("position"):
        units = np.minimum.reduceat(linked.numbers("position"), linked.offsets[:-1])
        linked = linked.with_columns({"unit": units[linked.owners]})
    is_alone = (np.diff(linked.offsets) == 1) & (settings.min_turns != 1)
    report.drop_messages(ALONE, alone := linked.dialogues_where(is_alone))
    yield number_speakers(with_places(linked.dialogues_where(~is_alone)))
    if alone.has("position"):
        yield as_waiting(alone, ALONE)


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
    if block.is_settled:
        rows = zip(*map(block.messages.values, ("author", "reply_to")), strict=True)
        for place, (author, reply_to) in enumerate(rows, block.start):
            yield _Linked(place, {"author": author}, block.known[place], reply_to, None)
        return
    model, offset = load_built_in(), block.start - len(block.before)
    shown = Messages.concat([block.before, block.messages, block.after])
    shown = shown.with_columns({"minute": read_clock(shown).fill_null(0).to_numpy() // MINUTE})
    if shown.has("hidden"):  # The model follows names.
        shown, _ = restore(shown, [0, len(shown)], block.key)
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
