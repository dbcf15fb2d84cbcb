"""Join messages by the id of their dialogue or channel, wherever they lie in the input.

The driver brings each id's messages together, and a worker puts them in order of time.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import Messages, as_mask, cut_by_size, run_offsets
from coarsen.core.ragged import Ints, rows_of
from coarsen.core.report import BAD_RECORDS, EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.joining.recalling import NO_TIME, as_waiting, read_clock
from coarsen.joining.spool import Spool
from coarsen.readers.dialogues import DELETED, as_dialogues, with_places
from coarsen.readers.format import Joining

SILENCE = 4 * 3600 * 10**6
"""In microseconds. A longer one ends a private chat's dialogue, once it has had an answer."""
_LONGEST_WAIT = 18 * SILENCE
"""Three days, after which it ends without one."""
REPEATS = "repeats of a message"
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
        messages = drop_repeats(self.messages, report)
        messages = messages if self.joining is Joining.CHATS else with_places(messages)
        if self.joining is not Joining.IN_FILE and (messages.has("time") or messages.has("minute")):
            messages = messages.take(_order_by_time(messages))
        if self.joining is Joining.CHATS:
            messages = _cut_at_silences(messages)
        messages = messages.with_columns({"joining": pa.repeat(self.joining.name, len(messages))})
        if not messages.has("position"):
            yield as_dialogues(messages, self.options, report)
            return
        positions = messages.numbers("position")
        units = np.minimum.reduceat(positions, messages.offsets[:-1])
        messages = messages.with_columns({"unit": units[messages.owners]})
        yield (dialogues := as_dialogues(messages, self.options, report))
        if len(dialogues) < len(messages):
            gone = messages.where(~np.isin(positions, dialogues.numbers("position")))
            reasons = np.where(gone.is_empty(), EMPTY_MESSAGES, BAD_RECORDS)
            yield as_waiting(
                gone, pa.array(np.where(as_mask(gone["is_deleted"]), DELETED, reasons))
            )


def drop_repeats(messages: Messages, report: Report) -> Messages:
    """Leave out what an earlier file has brought into the same group, as exports overlap.

    Messages with no id and no time count as repeats only if the later file has all of them again.
    """
    sources = messages["source"].dictionary_encode().indices.to_numpy()
    rows = np.flatnonzero(np.isin(messages.owners, _find_spread(messages)))
    if not len(rows):
        return messages
    spread = messages.take(rows)
    keys, is_new = _identify(spread), spread.is_null("split")
    is_repeat = np.zeros(len(messages), bool)
    for start, stop in pairwise(spread.offsets.tolist()):
        by_source: dict[int, list[int]] = defaultdict(list)
        for place, source in enumerate(sources[rows[start:stop]].tolist(), start):
            by_source[source].append(place)
        kept: list[tuple[Any, ...]] = []
        for places in by_source.values():
            is_whole = [keys[place] for place in places[: len(kept)]] == kept
            earlier = Counter(kept)
            for place in places:
                key = keys[place]
                if earlier[key] and is_new[place] and (is_whole or key[:2] != (None, NO_TIME)):
                    earlier[key] -= 1
                    is_repeat[rows[place]] = True
                else:
                    kept.append(key)
    report.drop_messages(REPEATS, messages.where(is_repeat))
    return messages.where(~is_repeat)


def _identify(messages: Messages) -> list[tuple[Any, ...]]:
    """Return what tells each message from others. One with an id and a time may be edited."""
    keys: list[tuple[Any, ...]] = []
    columns = map(messages.values, ("message_id", "record", "sender", "text"))
    times = messages.numbers("time", NO_TIME).tolist()
    for time, own, record, *said in zip(times, *columns, strict=True):
        id_ = None if not own or own.endswith(f":{record}") else own  # It was made of its place.
        keys.append((id_, time) if id_ and time != NO_TIME else (id_, time, *said))
    return keys


def _find_spread(messages: Messages) -> Ints:
    """Return which of a batch's groups have messages from several files."""
    sources, owners = messages["source"], messages.owners
    return np.unique(owners[as_mask(pc.not_equal(sources, sources.take(messages.offsets[owners])))])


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
        spread += 0 if messages.has("split") else len(_find_spread(messages))
        yield ReadGroups(
            messages, options, joining, f"groups {messages['source'][0]} {start} {stop}"
        )
    if spread and joining is not Joining.CHATS:
        report.notes.append(
            f"Dialogues whose messages were joined from several files: {spread:,}. "
            "If each file counts its ids anew, build each by itself, and then give those data sets "
            "as the inputs of one."
        )


def sort_channels(spool: Spool, size: int, report: Report) -> Iterator[Iterator[Messages]]:
    """Yield each channel's messages in order of time, in batches, and without their repeats."""
    firsts = _find_firsts(spool)
    clock = np.concatenate([read_clock(batch).fill_null(0).to_numpy() for batch in spool])
    order = np.lexsort((clock, firsts))
    channels = run_offsets(firsts[order])
    moments = np.union1d(channels, run_offsets(clock[order]))
    # A message and its repeat have one time, so no cut may fall among those of one time.
    cuts = np.union1d(
        channels, moments[moments.searchsorted(cut_by_size(spool.sizes[order], size))]
    )
    batches = zip(firsts[order[cuts[:-1]]].tolist(), spool.reordered(order, cuts), strict=True)
    for _, of_channel in groupby(batches, itemgetter(0)):
        yield (
            drop_repeats(batch.with_columns({"dialogue_id": read_clock(batch)}), report)
            for _, batch in of_channel
        )


def _find_firsts(spool: Spool) -> Ints:
    """Return for each message the number of the first one in its group."""
    with spool.keys(lambda messages: {"key": messages["group"].fill_null("")}) as keys:
        return keys.links(_FIRSTS)


def _order_by_time(messages: Messages) -> Ints:
    """A message with no time stays after the one before it, and so does one with the same time."""
    clock = read_clock(messages)
    has_time = as_mask(clock.is_valid()) & ~messages.is_empty()
    times = np.where(has_time, clock.fill_null(0).to_numpy(), NO_TIME)
    has_time[messages.offsets[:-1]] = True
    latest = np.maximum.accumulate(np.where(has_time, np.arange(len(messages)), 0))
    return np.lexsort((times[latest], messages.owners))


def _cut_at_silences(messages: Messages) -> Messages:
    """Start a dialogue after each long silence, unless a message still waits for its answer."""
    senders = messages["sender"].fill_null("").dictionary_encode().indices.to_numpy()
    turns = np.cumsum(np.diff(senders, prepend=-1) != 0)
    is_start = np.zeros(len(messages), bool)
    is_start[messages.offsets[:-1]] = True
    clock = read_clock(messages)
    has_time = as_mask(clock.is_valid())
    silences = np.diff(clock.fill_null(0).to_numpy(), prepend=0)
    is_late = (silences > SILENCE) & has_time & np.roll(has_time, 1)
    start = 0
    for row in np.flatnonzero(is_start | (is_late & messages.is_null("reply_to"))).tolist():
        if is_start[row] or turns[row - 1] != turns[start] or silences[row] > _LONGEST_WAIT:
            is_start[start := row] = True
    return messages.with_columns({"dialogue_id": np.cumsum(is_start)})
