"""Join messages by the id of their dialogue or channel, wherever they lie in the input.

The driver brings each id's messages together, and a worker puts them in order of time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
import pyarrow.compute as pc

from coarsen.core.messages import Messages, as_mask, cut_by_size, run_offsets
from coarsen.core.ragged import Ints, rows_of
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.joining.spool import Spool
from coarsen.readers.dialogues import as_dialogues, with_places
from coarsen.readers.format import Joining

SILENCE = 4 * 3600 * 10**6
"""In microseconds. A longer one ends a private chat's dialogue, once it has had an answer."""
_EARLIEST = -(2**63)
_FIRSTS = """
    SELECT number, first FROM keys
    JOIN (SELECT key, min(number) AS first FROM keys GROUP BY key) USING (key)
"""


@dataclass(frozen=True)
class ReadGroups:
    """Whole groups of messages, each in the input's order."""

    messages: Messages
    options: Settings
    joining: Joining
    name: str
    size: int = 0

    def read(self, report: Report) -> Iterator[Messages]:
        messages = self.messages if self.joining is Joining.CHATS else with_places(self.messages)
        if self.joining is not Joining.IN_FILE and messages.has("time"):
            messages = messages.take(_order_by_time(messages))
        if self.joining is Joining.CHATS:
            messages = _cut_at_silences(messages)
        yield as_dialogues(messages, self.options, report)


def group_tasks(
    spool: Spool, options: Settings, report: Report, size: int, joining: Joining
) -> Iterator[ReadGroups]:
    """Yield tasks with a dialogue for each id, in the order in which the ids first come."""
    firsts = _find_firsts(spool)
    order = np.argsort(firsts, kind="stable")
    groups = run_offsets(firsts[order])
    cuts = groups[
        cut_by_size(np.add.reduceat(spool.sizes[order], groups[:-1], dtype=np.int64), size)
    ]
    spread = 0
    for (start, stop), messages in zip(pairwise(cuts), spool.reordered(order, cuts), strict=True):
        owners = rows_of(run_offsets(firsts[order[start:stop]]))
        messages = messages.with_columns({"dialogue_id": owners})
        sources = messages["source"]
        is_elsewhere = as_mask(pc.not_equal(sources, sources.take(messages.offsets[owners])))
        spread += len(np.unique(owners[is_elsewhere]))
        yield ReadGroups(messages, options, joining, f"groups {sources[0]} {start} {stop}")
    if spread and joining is not Joining.CHATS:
        report.notes.append(
            f"Dialogues whose messages were joined from several files: {spread:,}. "
            "If each file counts its ids anew, give each a run of its own, or use --append."
        )


def sort_channels(spool: Spool, size: int) -> Iterator[Iterator[Messages]]:
    """Yield each channel's messages in order of time, in batches."""
    firsts = _find_firsts(spool)
    order = np.lexsort((np.concatenate([batch.numbers("time") for batch in spool]), firsts))
    cuts = np.union1d(run_offsets(firsts[order]), cut_by_size(spool.sizes[order], size))
    batches = zip(firsts[order[cuts[:-1]]].tolist(), spool.reordered(order, cuts), strict=True)
    for _, of_channel in groupby(batches, itemgetter(0)):
        yield map(itemgetter(1), of_channel)


def _find_firsts(spool: Spool) -> Ints:
    """Return for each message the number of the first one in its group."""
    with spool.keys(lambda messages: {"key": messages["group"].fill_null("")}) as keys:
        return keys.links(_FIRSTS)


def _order_by_time(messages: Messages) -> Ints:
    """A message with no time stays after the one before it, and so does one with the same time."""
    has_time = ~messages.is_null("time") & ~messages.is_empty()
    times = np.where(has_time, messages.numbers("time"), _EARLIEST)
    has_time[messages.offsets[:-1]] = True
    latest = np.maximum.accumulate(np.where(has_time, np.arange(len(messages)), 0))
    return np.lexsort((times[latest], messages.owners))


def _cut_at_silences(messages: Messages) -> Messages:
    """Start a dialogue after each long silence, unless a message still waits for its answer."""
    senders = messages["sender"].fill_null("").dictionary_encode().indices.to_numpy()
    turns = np.cumsum(np.diff(senders, prepend=-1) != 0)
    is_start = np.zeros(len(messages), bool)
    is_start[messages.offsets[:-1]] = True
    has_time = ~messages.is_null("time")
    is_late = (
        (np.diff(messages.numbers("time"), prepend=0) > SILENCE) & has_time & np.roll(has_time, 1)
    )
    start = 0
    for row in np.flatnonzero(is_start | (is_late & messages.is_null("reply_to"))).tolist():
        if is_start[row] or turns[row - 1] != turns[start]:
            is_start[start := row] = True
    joining = [Joining.CHATS.name] * len(messages)
    return messages.with_columns({"dialogue_id": np.cumsum(is_start), "joining": joining})
