"""Make the read tasks for channels: for their logs, and for tables of their messages.

A worker reads a short log itself. A long log, or a long run of days, is read by the driver and
handed out in stretches, and the workers do the linking, which is most of the work.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain, pairwise, starmap
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from coarsen.core.messages import Messages, Row, as_mask
from coarsen.core.ragged import Ints, offsets_of
from coarsen.core.report import EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.joining.disentangling.events import AHEAD, REACH
from coarsen.joining.disentangling.stretches import (
    BLOCK_MESSAGES,
    Opening,
    Stretch,
    cut_stretches,
    find_dialogues,
)
from coarsen.joining.hiding import conceal, identify_author
from coarsen.joining.recalling import JOIN_SIZE, History, add_unseen, read_clock
from coarsen.joining.spool import Spool
from coarsen.readers.format import Joining
from coarsen.readers.formats.irc import Log, group_by_channel, name_channel, read_channel
from coarsen.readers.tasks import ReadTask, as_batches, is_shared

SHORT_LOG = 400_000
"""Bytes, as stored."""


@dataclass(frozen=True)
class ReadLogs:
    """All the days of one channel, if they are short."""

    logs: list[Log]
    settings: Settings
    size: int
    origin: int | None = None

    @property
    def name(self) -> str:
        return repr([(log.file.name, str(log.day)) for log in self.logs])

    def read(self, report: Report) -> Iterator[Messages]:
        batches = _as_batches(read_channel(self.logs, self.settings, report), self.logs)
        for stretch in cut_stretches(batches, report, Opening(self.origin)):
            yield from find_dialogues(stretch, report, self.settings)


@dataclass(frozen=True)
class ReadStretch:
    stretch: Stretch
    settings: Settings
    size: int = 0

    @property
    def name(self) -> str:
        first = self.stretch.blocks[0]
        return f"stretch {first.messages['source'][0]} {first.messages['record'][0]} {first.start}"

    def read(self, report: Report) -> Iterator[Messages]:
        return find_dialogues(self.stretch, report, self.settings)


def log_tasks(
    files: list[InputFile],
    settings: Settings,
    report: Report,
    history: History | None = None,
    *,
    by_driver: bool = False,
) -> Iterator[ReadTask]:
    """Yield tasks for all of a run's logs. `by_driver` is for workers that cannot open them."""
    ends = _find_ends(history) if history and files else {}
    for logs in group_by_channel(files):
        sizes = {log.file.name: log.file.size or 0 for log in logs}
        first, known = logs[0], history.known if history else {}
        end = ends.get(first.file.name) if first.file.name in known else None
        if first.day and not end:
            end = ends.get(_name_log(first.file, first.day - timedelta(days=1)))
        if end:  # It can go on only once.
            ends = {name: other for name, other in ends.items() if other != end}
        are_shared = not by_driver and all(is_shared(log.file) for log in logs)
        if history and (end or not known.keys().isdisjoint(sizes)):
            stretches = _continue_logs(logs, settings, report, history, end)
        elif are_shared and sum(sizes.values()) <= SHORT_LOG:
            yield ReadLogs(
                logs, settings, sum(sizes.values()), history.begin_join() if history else None
            )
            continue
        else:
            batches = _as_batches(read_channel(logs, settings, report), logs)
            stretches = cut_stretches(
                batches, report, Opening(history.begin_join() if history else None)
            )
        for stretch in stretches:
            # For the progress bar, a file counts in the first stretch that has some of it.
            sources = (block.messages["source"].unique().to_pylist() for block in stretch.blocks)
            size = sum(sizes.pop(source, 0) for names in sources for source in names)
            yield ReadStretch(stretch, settings, size)


def _name_log(file: InputFile, day: date | None) -> str:
    return conceal(f"{name_channel(file)} {day}" if day else "", b"")


def _as_batches(rows: Iterable[Row], logs: list[Log]) -> Iterator[Messages]:
    names = {log.file.name: _name_log(*log) for log in logs}
    for batch in as_batches([row] for row in rows):
        sources = batch["source"].dictionary_encode()
        own = Messages.of({"log": [names[name] for name in sources.dictionary.to_pylist()]})
        yield batch.with_columns({"log": own["log"].take(sources.indices)})


class _End(NamedTuple):
    origin: int
    size: int


def _find_ends(history: History) -> dict[str, _End]:
    """Return the old channels, by the file of their last message, and by its channel and day."""
    lasts: dict[int, tuple[int, str, str]] = {}
    for rows in history.scan(Joining.STREAM, ["position", "source", "log"]):
        rows = rows.where(~rows.is_null("log"))
        origins = rows.numbers("position") // JOIN_SIZE
        rows = rows.where(np.diff(origins, append=-1) != 0)
        for last in zip(*map(rows.values, ("position", "source", "log")), strict=True):
            lasts[last[0] // JOIN_SIZE] = max(last, lasts.get(last[0] // JOIN_SIZE, last))
    return {
        name: _End(join * JOIN_SIZE, position % JOIN_SIZE + 1)
        for join, (position, *names) in sorted(lasts.items())
        for name in names
    }


def _reopen(history: History, origin: int, place: int, units: Ints) -> tuple[Opening, Messages]:
    """Bring back a channel from the first block that a new message at this place would change.

    Return the settled conversations before it, with these `units` too, and the messages to link.
    """
    start = max(place - AHEAD, 0) // BLOCK_MESSAGES * BLOCK_MESSAGES
    scanned = history.scan(Joining.STREAM, ["position"], origin)
    reached = [r.numbers("unit")[r.numbers("position") >= origin + start - REACH] for r in scanned]
    old = history.take(np.concatenate([units, *reached]))
    is_settled = old.numbers("position") < origin + start
    rest = old.where(~is_settled)
    given = pc.if_else(rest["is_guessed"].fill_null(False), None, rest["reply_to"])
    opening = Opening(origin, start, old.where(is_settled), history.key)
    return opening, rest.with_columns({"reply_to": given})


def _continue_logs(
    logs: list[Log], settings: Settings, report: Report, history: History, end: _End | None
) -> Iterator[Stretch]:
    """Link a channel's new lines after its old ones. Nothing comes back for a log with none."""
    read = Report()
    lines, seen = read_channel(logs, settings, read), dict[tuple[str, int], Row]()
    new = _pass_held(lines, history, seen)
    if first := next(new, None):
        opening, rest = Opening(None if end else history.begin_join()), Messages.from_rows([])
        if end:
            opening, rest = _reopen(history, *end, np.zeros(0, np.int64))
        old, rest = Messages.concat([opening.settled, rest]), _as_seen(rest, seen)
        batches = _as_batches(_as_old_speakers(chain([first], new), old, seen, history.key), logs)
        for stretch in cut_stretches(chain([rest], batches), report, opening):
            add_unseen(report, read, history.known)
            yield stretch
    add_unseen(report, read, history.known)


def _pass_held(
    rows: Iterable[Row], history: History, seen: dict[tuple[str, int], Row]
) -> Iterator[Row]:
    """Yield the lines that are new, and keep the last of the others in `seen`."""
    for row in rows:
        known = history.known.get(row["source"])
        if not known or row["record"] > known.held:
            yield row
            continue
        seen[row["source"], row["record"]] = row
        if len(seen) > 2 * BLOCK_MESSAGES:
            del seen[next(iter(seen))]


def _as_seen(old: Messages, seen: dict[tuple[str, int], Row]) -> Messages:
    """Take from the log itself what it still has of the old messages, which may be masked."""
    rows = list(map(seen.get, zip(old.values("source"), old.values("record"), strict=True)))
    columns = {
        name: [
            row[name] if row else value for row, value in zip(rows, old.values(name), strict=True)
        ]
        for name in ("text", "author")
    }
    return old.with_columns(columns)


def _as_old_speakers(
    rows: Iterable[Row], old: Messages, seen: dict[tuple[str, int], Row], key: bytes
) -> Iterator[Row]:
    """Give new lines the senders and the clock of the old ones, which another run has read."""
    senders: dict[str, str] = {}
    nicks, shift = {}, 0
    names = ("source", "record", "sender", "author", "hidden", "minute")
    for source, record, sender, author, hidden, minute in zip(*map(old.values, names), strict=True):
        nicks[sender] = identify_author(author, hidden, key)
        if again := seen.get((source, record)):
            # A log may have got a date with its new name.
            senders[again["sender"]], shift = sender, minute - again["minute"]
    by_nick = {nick: sender for sender, nick in nicks.items() if sender not in senders.values()}
    for row in rows:
        if row["sender"] not in senders:
            nick = identify_author(row["author"], None, key)
            senders[row["sender"]] = by_nick.pop(nick, row["message_id"])
        yield row | {"sender": senders[row["sender"]], "minute": row["minute"] + shift}


def reopen_channels(history: History, spool: Spool) -> tuple[dict[str, Opening], Messages]:
    """Return the opening of each channel that goes on, by group, and the messages to link."""
    if not history.files:
        return {}, Messages.from_rows([])
    keys = history.list_keys(spool)
    old, earliest = history.find_in_groups(Joining.STREAM, keys)
    is_answered = as_mask(pc.is_in(old["message_id"], value_set=history.spell(keys["reply_to"])))
    groups, clock = old.numbers("dialogue_id"), read_clock(old).fill_null(0).to_numpy()
    openings, batches = {}, list[Messages]()
    for group in np.unique(groups).tolist():
        is_its = groups == group
        channel = old.where(is_its)
        origin = int(channel.numbers("position").min()) // JOIN_SIZE * JOIN_SIZE
        place = int((clock[is_its] < earliest[group]).sum())
        opening, rest = _reopen(
            history, origin, place, channel.numbers("unit")[is_answered[is_its]]
        )
        openings[channel["group"][0].as_py()] = opening
        batches += opening.settled, rest
    revealed = history.reveal(Messages.concat(batches), keys, spool)
    parts = list(starmap(revealed.slice, pairwise(offsets_of(list(map(len, batches))).tolist())))
    for (name, opening), settled in zip(openings.items(), parts[::2], strict=True):
        openings[name] = opening._replace(settled=settled)
    return openings, Messages.concat(parts[1::2])


def channel_tasks(
    channel: Iterable[Messages], settings: Settings, report: Report, opening: Opening
) -> Iterator[ReadStretch]:
    """Yield tasks for one channel's messages, which come in order of time."""
    batches = (_for_linking(batch, report) for batch in channel)
    for stretch in cut_stretches(batches, report, opening):
        yield ReadStretch(stretch, settings)


def _for_linking(messages: Messages, report: Report) -> Messages:
    """Drop the empty messages, and give each of the others an id."""
    is_empty = messages.is_empty()
    report.drop_messages(EMPTY_MESSAGES, messages.where(is_empty))
    messages = messages.where(~is_empty)
    places = pc.binary_join_element_wise(messages["source"], messages["record"].cast("string"), ":")
    return messages.with_columns({"message_id": pc.coalesce(messages["message_id"], places)})
