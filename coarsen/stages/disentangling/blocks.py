"""Cut a channel's stream into blocks, which are linked one at a time, and stretches of blocks.

The cuts depend on the messages alone, so nothing else can change a link.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from coarsen.core.report import Report
from coarsen.readers.formats.irc.reading import Timed
from coarsen.stages.disentangling.events import AHEAD, REACH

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
