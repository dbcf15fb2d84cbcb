"""From replies in any order to dialogues. The messages wait on disk while their ids are joined."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from coarsen.core.dialogue import Dialogue, Message, batched
from coarsen.core.report import EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.readers.conversations import dialogue
from coarsen.readers.format import Entry
from coarsen.stages.chains import Forest, Mask, Numbers
from coarsen.stages.rounding import note_rounded_parents
from coarsen.stages.shelf import Shelf, temporary_shelf

_BATCH = 10_000
_LAST = 2**31 - 1
_FULLEST = """
    CREATE TABLE fullest (key PRIMARY KEY, number, parent, rank) WITHOUT ROWID;
    INSERT INTO fullest SELECT key, rowid - 1, parent, max(rank) FROM messages GROUP BY key
"""
_LINKS = """
    SELECT own.number, coalesce(above.number, own.number), own.rank >> 62
    FROM fullest own LEFT JOIN fullest above ON above.key = own.parent
"""


def join_threads(
    entries: Iterable[Entry], options: Settings, report: Report, characters: int, unit: str
) -> Iterator[list[Dialogue]]:
    """Batches of reply chains, and then an empty batch for each run of messages left out."""
    with temporary_shelf() as shelf:
        count = shelf.fill(_row(number, *entry) for number, entry in enumerate(entries))
        parents, has_text, is_fullest = _link(shelf, count)
        forest = Forest(parents, has_text, unit)
        leaves = forest.leaves(longest=options.chains == "longest")
        report.notes += forest.note_repetition(leaves) + note_rounded_parents(shelf)
        fetch = lru_cache(maxsize=64)(shelf.get)  # The chains of a thread share their start.
        chains = (_dialogue(list(map(fetch, chain))) for chain in forest.chains(leaves))
        yield from batched(chains, characters)
        left_out = {f"repeats of a {unit}": ~is_fullest, EMPTY_MESSAGES: is_fullest & ~has_text}
        for reason, chosen in (left_out | forest.left_out()).items():
            numbers = np.flatnonzero(chosen)
            for start in range(0, len(numbers), _BATCH):
                for message in map(shelf.get, numbers[start : start + _BATCH].tolist()):
                    report.drop(reason, message.details.source or "", message.details.record or 0)
                yield []


def _row(number: int, scope: str | None, message: Message) -> tuple[str, str | None, int, Message]:
    """An embedded or truncated copy may lack a part, so the fullest copy gets the highest rank."""
    text, speaker, details = message
    key, parent = details.message_id or "", details.reply_to
    parts = bool(text) << 2 | (parent is not None) << 1 | (speaker is not None)
    rank = parts << 60 | len(text) << 31 | _LAST - number
    if scope is not None:  # Ids may start anew in each dialogue.
        key, parent = f"{scope}\n{key}", parent and f"{scope}\n{parent}"
    return key, parent, rank, message


def _link(shelf: Shelf, count: int) -> tuple[Numbers, Mask, Mask]:
    """For each message its parent's number or its own, if it has text, and if it is the fullest."""
    parents = np.arange(count, dtype=np.int32)
    has_text, is_fullest = np.zeros(count, bool), np.zeros(count, bool)
    for statement in _FULLEST.split(";"):
        shelf.query(statement)
    links = shelf.query(_LINKS)
    while rows := links.fetchmany(_BATCH):
        numbers, above, is_filled = np.array(rows).T
        parents[numbers], has_text[numbers], is_fullest[numbers] = above, is_filled, True
    return parents, has_text, is_fullest


def _dialogue(chain: list[Message]) -> Dialogue:
    root = chain[0].details
    messages = [message for message in chain if message.text]
    return dialogue(messages, root.source or "", root.record or 0, root.message_id)
