"""From replies in any order to dialogues. The messages wait on disk while their ids are joined."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from math import ulp
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.core.dialogue import Dialogue, Message, batched
from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.core.report import EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.joining.shelf import Shelf, temporary_shelf
from coarsen.readers.conversations import dialogue
from coarsen.readers.format import Entry

MAX_REPETITION = 1_000
"""A deep thread with a branch at every step has chains that grow with the square of its size."""
MAX_DEPTH = 1_000_000
"""Messages in one chain, which must fit in memory."""

Numbers: TypeAlias = NDArray[np.int32]
Mask: TypeAlias = NDArray[np.bool_]


class Forest:
    """Messages are numbered in input order, and a root is its own parent."""

    def __init__(self, parents: Numbers, has_text: Mask, unit: str = "tweet") -> None:
        """`unit` is what the report calls a message."""
        self._unit = unit
        numbers = np.arange(len(parents), dtype=parents.dtype)
        is_root = parents == numbers
        self._has_text = has_text
        self._roots, below_root = _climb(parents, has_text & ~is_root)
        self._depths = below_root + has_text[self._roots]
        # A reply to an empty message goes to the nearest one above that says something.
        nearest, _ = _climb(np.where(has_text, numbers, parents), np.zeros_like(has_text))
        self._parents = nearest[parents]
        self._usable = has_text & is_root[self._roots]
        self._answered, self._written = np.zeros_like(has_text), np.zeros_like(has_text)
        self._answered[self._parents[self._usable & ~is_root]] = True

    def leaves(self, *, longest: bool) -> Ints:
        """The last message of each chain, thread by thread. Among the longest, the first wins."""
        leaves = np.flatnonzero(self._usable & ~self._answered & (self._depths > 1))
        if not longest:
            return leaves[np.argsort(self._roots[leaves], kind="stable")]
        leaves = leaves[np.lexsort((-self._depths[leaves], self._roots[leaves]))]
        return leaves[np.unique(self._roots[leaves], return_index=True)[1]]

    def chains(self, leaves: Ints) -> Iterator[list[int]]:
        """Each leaf's messages from the root down. Only the root can be empty."""
        if (depth := self._depths[leaves].max(initial=0)) > MAX_DEPTH:
            raise CoarsenError(
                f"A reply chain has {depth:,} {self._unit}s, over the limit of {MAX_DEPTH:,}. "
                "Check that the parent ids are right."
            )
        for leaf in map(int, leaves):
            chain = [leaf]
            while (parent := self._parents.item(chain[-1])) != chain[-1]:
                chain.append(parent)
            self._written[chain] = True
            yield chain[::-1]

    def left_out(self) -> dict[str, Mask]:
        """The messages with text that `chains` has not given, by reason."""
        chained = self._chained()
        return {
            f"{self._unit}s in or below a reply cycle": self._has_text & ~self._usable,
            f"{self._unit}s in no chain of two or more": self._usable & ~chained,
            f"{self._unit}s off the longest chain": chained & ~self._written,
        }

    def note_repetition(self, leaves: Ints) -> list[str]:
        """A note on how often these chains repeat their messages, if they do."""
        chained, written = int(self._chained().sum()), int(self._depths[leaves].sum())
        if written <= chained:
            return []
        repetition = (
            f"The {len(leaves):,} reply chains hold {written:,} {self._unit}s, of which "
            f"{chained:,} are distinct: each comes {written / chained:,.2f} times on average"
        )
        remedy = "Pass --chains longest for one chain a thread."
        if written > MAX_REPETITION * chained:
            raise CoarsenError(f"{repetition}, over the limit of {MAX_REPETITION:,}. {remedy}")
        return [f"{repetition}. {remedy}"]

    def _chained(self) -> Mask:
        chained: Mask = self._usable & (self._answered | (self._depths > 1))
        return chained


def _climb(steps: Numbers, counted: Mask) -> tuple[Numbers, Numbers]:
    """Where each walk along `steps` ends, and how many counted messages it leaves on the way.

    The stride doubles each round, so a chain of any depth takes few, and a cycle takes no more.
    """
    counts = counted.astype(np.int32)
    for _ in range(len(steps).bit_length()):
        further = steps[steps]
        if np.array_equal(further, steps):
            break
        counts += counts[steps]
        steps = further
    return steps, counts


_EXACT_DIGITS = 15
_SAMPLE = 10_000
_LONG_ORPHANS = f"""
    SELECT key, parent FROM fullest
    WHERE length(parent) > {_EXACT_DIGITS} AND parent NOT GLOB '*[^0-9]*'
        AND parent NOT IN (SELECT key FROM fullest)
    LIMIT {_SAMPLE}
"""
_NEIGHBOUR = "SELECT 1 FROM fullest WHERE key BETWEEN ? AND ? AND length(key) = ? AND key != ?"


def note_rounded_parents(shelf: Shelf) -> list[str]:
    """A note if most absent parents end in zeros, or some are a present id as a float holds it."""
    orphans = shelf.query(_LONG_ORPHANS).fetchall()
    rounded = [parent for _, parent in orphans if parent.endswith("000")]
    if 2 * len(rounded) <= len(orphans):
        rounded = []
        if all(_is_float(parent) for _, parent in orphans):
            rounded = [parent for key, parent in orphans if _has_neighbour(shelf, key, parent)]
    if not rounded:
        return []
    return [
        f"Parent ids such as {rounded[0]} look rounded, as a spreadsheet or pandas does to long "
        "numbers, so their replies have lost their threads. Export the original again with its "
        "ids as text."
    ]


def _is_float(digits: str) -> bool:
    """Whether it is how Python or JavaScript writes some float as a whole number."""
    return int(digits) in (int(float(digits)), int(Decimal(repr(float(digits)))))


def _has_neighbour(shelf: Shelf, key: str, parent: str) -> bool:
    reach = int(ulp(float(parent)))
    bounds = (str(int(parent) - reach), str(int(parent) + reach))
    return shelf.query(_NEIGHBOUR, *bounds, len(parent), key).fetchone() is not None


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
