"""Join replies, which may come in any order, into the chains from a thread's root to its leaves.

DuckDB finds the fullest copy of each message, and its parent. The driver follows those links in
arrays with one entry a message, and brings each thread together. A worker then makes its chains.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from math import ulp

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Messages, as_mask, cut_by_size, run_offsets
from coarsen.core.ragged import Bools, Ints, offsets_of
from coarsen.core.report import EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.joining.recalling import as_waiting
from coarsen.joining.spool import Keys, Spool
from coarsen.readers.dialogues import DELETED, number_speakers, with_places
from coarsen.readers.format import Joining

MAX_REPETITION = 1_000
"""A deep thread with a branch at every step has chains that grow with the square of its size."""
MAX_DEPTH = 1_000_000
"""Messages in one chain, which must fit in memory."""

_IN_CHAIN, _REPEAT, _EMPTY, _IN_CYCLE, _ALONE, _DELETED = range(6)
"""What becomes of a message."""

_LAST = 2**31 - 1
# Among equally full copies the first wins, so the number goes into the lowest bits, counted down.
_FULLEST = f"""
    CREATE TABLE fullest AS
    SELECT key, ({_LAST} - (max(fullness | ({_LAST} - number)) & {_LAST}))::INTEGER AS number
    FROM keys GROUP BY key
"""
_PARENTS = "SELECT keys.number, fullest.number FROM keys JOIN fullest ON fullest.key = keys.parent"
_EXACT_DIGITS = 15
_LONG_ORPHANS = f"""
    SELECT key, parent FROM keys SEMI JOIN unlinked USING (number)
    WHERE strlen(parent) > {_EXACT_DIGITS} AND regexp_full_match(parent, '[0-9]+')
    ORDER BY number LIMIT 10000
"""
_NEIGHBOUR = """
    SELECT min(parent) FROM orphans JOIN fullest ON fullest.key BETWEEN lowest AND highest
    WHERE strlen(fullest.key) = strlen(parent) AND fullest.key != orphans.key
"""


@dataclass(frozen=True)
class ReadThreads:
    """Whole threads. The arrays have an entry for each message, and hold rows of `messages`."""

    messages: Messages
    parents: Ints
    roots: Ints
    depths: Ints
    """How many messages with text there are from the root down to this one."""
    fates: Ints
    leaves: Ints
    """The last row of each chain to write."""
    unit: str
    """What the report calls a message."""
    batch_size: int
    name: str
    size: int = 0

    def read(self, report: Report) -> Iterator[Messages]:
        messages, is_written = self._with_roots(), np.zeros(len(self.messages), bool)
        weights = self.depths[self.leaves] * (self.messages.text_sizes().mean() + 1)
        for start, stop in pairwise(cut_by_size(weights.astype(np.int64), self.batch_size)):
            leaves = self.leaves[start:stop]
            rows = self._walk_up(leaves)
            chains = messages.take(rows).with_columns(
                {"dialogue_id": np.arange(len(leaves)).repeat(self.depths[leaves])}
            )
            if "unit" in chains.names:  # A message is kept once, in however many chains it is.
                is_again = np.ones(len(rows), bool)
                is_again[np.unique(rows, return_index=True)[1]] = False
                units = pa.array(chains.numbers("unit"), mask=is_again | is_written[rows])
                chains = chains.with_columns({"unit": units})
            is_written[rows] = True
            roots = messages.take(self.roots[leaves])
            yield number_speakers(with_places(chains, roots))
        reasons = {
            EMPTY_MESSAGES: self.fates == _EMPTY,
            DELETED: self.fates == _DELETED,
            f"{self.unit}s in or below a reply cycle": self.fates == _IN_CYCLE,
            f"{self.unit}s in no chain of two or more": self.fates == _ALONE,
            f"{self.unit}s off the longest chain": (self.fates == _IN_CHAIN) & ~is_written,
        }
        report.drop_messages(f"repeats of a {self.unit}", messages.where(self.fates == _REPEAT))
        for reason, is_left_out in reasons.items():
            report.drop_messages(reason, left_out := messages.where(is_left_out))
            if left_out.has("position"):
                yield as_waiting(left_out, reason)

    def _with_roots(self) -> Messages:
        messages = self.messages
        columns = {
            "root": messages["message_id"].take(self.roots),
            "joining": pa.repeat(Joining.REPLIES.name, len(messages)),
        }
        if messages.has("position"):
            columns["unit"] = messages["position"].take(self.roots)
        return messages.with_columns(columns)

    def _walk_up(self, leaves: Ints) -> Ints:
        """Return the rows of these leaves' chains, end to end, each from its top down."""
        offsets = offsets_of(self.depths[leaves])
        rows, places = np.empty(offsets[-1], np.int64), offsets[1:] - 1
        while len(leaves):
            rows[places] = leaves
            goes_on = self.depths[leaves] > 1
            leaves, places = self.parents[leaves[goes_on]], places[goes_on] - 1
        return rows


def thread_tasks(
    spool: Spool, options: Settings, report: Report, size: int, unit: str
) -> Iterator[ReadThreads]:
    """Yield tasks with the chains of each thread, in the order of the threads' roots."""
    marks: list[tuple[Bools, Bools, Bools]] = []

    def select(messages: Messages) -> dict[str, pa.Array]:
        is_empty, is_reply = messages.is_empty(), ~messages.is_null("reply_to")
        marks.append((is_empty, as_mask(messages["is_deleted"]), is_reply))
        return _select_keys(messages, 4 * ~is_empty + 2 * is_reply)

    with spool.keys(select) as keys:
        is_empty, is_deleted, is_reply = map(np.concatenate, zip(*marks, strict=True))
        keys.database.execute(_FULLEST)
        is_fullest = np.zeros(spool.count, bool)
        for [numbers] in keys.rows("SELECT number FROM fullest"):
            is_fullest[numbers] = True
        parents = keys.links(_PARENTS)
        unlinked = np.flatnonzero(is_reply & (parents == np.arange(spool.count, dtype=np.int32)))
        rounded = _note_rounded_parents(keys, unlinked) if len(unlinked) else []
    parents[~is_fullest] = np.flatnonzero(~is_fullest)
    if is_deleted.any():  # A reply to a deleted message makes no sense without it.
        roots, above = _climb(parents, is_deleted & (parents != np.arange(len(parents))))
        is_deleted = (above > 0) | is_deleted[roots]
    forest = Forest(parents, is_fullest & ~is_empty & ~is_deleted)
    forest.fates[is_deleted] = _DELETED
    forest.fates[~is_fullest] = _REPEAT
    if options.min_turns == 1:  # A question that nobody answered is wanted too.
        forest.fates[forest.fates == _ALONE] = _IN_CHAIN
    is_leaf = forest.find_leaves(longest=options.chains == "longest")
    report.notes += forest.note_repetition(is_leaf, unit) + rounded

    order = np.argsort(forest.roots, kind="stable").astype(np.int32)
    threads = run_offsets(forest.roots[order])
    stored = np.add.reduceat(spool.sizes[order], threads[:-1], dtype=np.int64)
    written = np.add.reduceat((forest.depths * is_leaf)[order], threads[:-1], dtype=np.int64)
    cuts = threads[cut_by_size(np.maximum(stored, stored * written // np.diff(threads)), size)]
    del parents, threads, stored, written
    places = np.empty_like(order)
    places[order] = np.arange(len(order), dtype=order.dtype)
    for (start, stop), messages in zip(pairwise(cuts), spool.reordered(order, cuts), strict=True):
        numbers = order[start:stop]
        # Only in a cycle may a link lead out of the task, and no chain follows it there.
        parents, roots = (
            (places[links[numbers]] - start).clip(0, len(numbers) - 1)
            for links in (forest.parents, forest.roots)
        )
        yield ReadThreads(
            messages,
            parents,
            roots,
            forest.depths[numbers],
            forest.fates[numbers],
            np.flatnonzero(is_leaf[numbers]),
            unit,
            2 * size,
            f"threads {messages['source'][0]} {start} {stop}",
        )


def _select_keys(messages: Messages, parts: Ints) -> dict[str, pa.Array]:
    """An embedded or truncated copy may lack a part, so the fullest copy must win."""
    key, parent, scope = messages["message_id"], messages["reply_to"], messages["group"]
    if messages.has("group"):  # Ids may start anew in each dialogue.
        key, parent = (
            pc.coalesce(pc.binary_join_element_wise(scope, ids, "\n"), ids) for ids in (key, parent)
        )
    parts = parts + ~messages.is_null("sender")
    lengths = pc.utf8_length(messages["text"]).to_numpy().astype(np.int64)
    return {"key": key, "parent": parent, "fullness": pa.array(parts << 60 | lengths << 31)}


class Forest:
    """The threads of all messages, which are numbered in input order. A root is its own parent."""

    def __init__(self, parents: Ints, has_text: Bools) -> None:
        numbers = np.arange(len(parents), dtype=parents.dtype)
        is_root = parents == numbers
        self.roots, self.depths = _climb(parents, has_text & ~is_root)
        self.depths += has_text[self.roots]
        # A reply to an empty message goes to the nearest one above that says something.
        nearest, _ = _climb(np.where(has_text, numbers, parents), np.zeros_like(has_text))
        self.parents = nearest[parents]
        is_usable = has_text & is_root[self.roots]
        self._is_answered = np.zeros_like(has_text)
        self._is_answered[self.parents[is_usable & ~is_root]] = True
        self.fates = np.full(len(parents), _ALONE, np.int8)
        self.fates[self._is_answered | (self.depths > 1)] = _IN_CHAIN
        self.fates[~is_usable] = _IN_CYCLE
        self.fates[~has_text] = _EMPTY

    def find_leaves(self, *, longest: bool) -> Bools:
        """Mark the last message of each chain. Among a thread's longest, the first wins."""
        is_leaf: Bools = (self.fates == _IN_CHAIN) & ~self._is_answered
        if longest:
            leaves = np.flatnonzero(is_leaf)
            leaves = leaves[np.lexsort((-self.depths[leaves], self.roots[leaves]))]
            is_leaf[:] = False
            is_leaf[leaves[run_offsets(self.roots[leaves])[:-1]]] = True
        return is_leaf

    def note_repetition(self, is_leaf: Bools, unit: str) -> list[str]:
        """Say how often these chains repeat their messages, and refuse what is over the limits."""
        depths = self.depths[is_leaf]
        if (depth := depths.max(initial=0)) > MAX_DEPTH:
            raise CoarsenError(
                f"A reply chain has {depth:,} {unit}s, over the limit of {MAX_DEPTH:,}. "
                "Check that the parent ids are right."
            )
        chained, written = int((self.fates == _IN_CHAIN).sum()), int(depths.sum(dtype=np.int64))
        if written <= chained:
            return []
        repetition = (
            f"The {len(depths):,} reply chains hold {written:,} {unit}s, of which "
            f"{chained:,} are distinct: each comes {written / chained:,.2f} times on average"
        )
        remedy = "Pass --chains longest for one chain a thread."
        if written > MAX_REPETITION * chained:
            raise CoarsenError(f"{repetition}, over the limit of {MAX_REPETITION:,}. {remedy}")
        return [f"{repetition}. {remedy}"]


def _climb(steps: Ints, counted: Bools) -> tuple[Ints, Ints]:
    """Return where each walk along `steps` ends, and how many counted messages it leaves.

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


def _note_rounded_parents(keys: Keys, unlinked: Ints) -> list[str]:
    """Notice parent ids that have lost their last digits, as long numbers do in a spreadsheet.

    Then most absent parents end in zeros, or some are a present id as a float holds it.
    """
    keys.database.register("unlinked", pa.table({"number": unlinked.astype(np.int32)}))
    orphans = keys.database.execute(_LONG_ORPHANS).fetchall()
    in_zeros = [parent for _, parent in orphans if parent.endswith("000")]
    example = in_zeros[0] if 2 * len(in_zeros) > len(orphans) else None
    if orphans and not example and all(_is_float(parent) for _, parent in orphans):
        ranges = [
            {
                "key": key,
                "parent": parent,
                "lowest": str(int(parent) - reach),
                "highest": str(int(parent) + reach),
            }
            for key, parent in orphans
            for reach in [int(ulp(float(parent)))]
        ]
        keys.database.register("orphans", pa.Table.from_pylist(ranges))
        [(example,)] = keys.database.execute(_NEIGHBOUR).fetchall()
    if not example:
        return []
    return [
        f"Parent ids such as {example} look rounded, as a spreadsheet or pandas does to long "
        "numbers, so their replies have lost their threads. Export the original again with its "
        "ids as text."
    ]


def _is_float(digits: str) -> bool:
    """Whether it is how Python or JavaScript writes some float as a whole number."""
    return int(digits) in (int(float(digits)), int(Decimal(repr(float(digits)))))
