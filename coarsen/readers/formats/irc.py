"""Read a chat channel's log: its clock, its days, its speakers and the bridges among them.

A bridge is known by its name, such as `relay`. Or it says next to nothing but relayed lines, and
its people, who are not in the channel, are answered or talk on for minutes. irssi and WeeChat do
not log the old nick when their own user's changes, so that user becomes a new speaker.
"""

import os
import re
from calendar import isleap
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from datetime import date, timedelta
from itertools import chain, count, islice
from typing import NamedTuple, TypeAlias

from coarsen.core.corpora import UBUNTU
from coarsen.core.messages import Row
from coarsen.core.report import EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.core.terminal import shown
from coarsen.files.inputs import InputFile
from coarsen.files.streams import decompressed
from coarsen.readers.format import Format, Joining
from coarsen.readers.formats.log_lines import (
    Event,
    Said,
    Stamp,
    find_nicks,
    parse,
    recognizes,
    without_host,
)
from coarsen.readers.source import BadRecord, Source

HOUR = 3600
HALF_DAY = 12 * HOUR
DAY = 24 * HOUR
_EPOCH = date(1970, 1, 1)


class Clock:
    """Follows one file. When its clock goes back by over an hour, it has wrapped.

    A smaller step back is a late line or the end of summer time. The wrap is to the next day,
    unless the log may count to twelve and half a day leaves a gap of under six hours.
    """

    def __init__(self, day: date | None, *, opens_at_midnight: bool = False) -> None:
        """`opens_at_midnight` says that a first hour of 12 is not noon."""
        self.is_dated = day is not None
        self.may_count_to_twelve = True
        self.now = self._offset = (day - _EPOCH).days * DAY if day else 0
        """Seconds since 1970 or, with no date, since the first midnight."""
        self._offset -= HALF_DAY if opens_at_midnight else 0
        self._shown: int | None = None
        self._has_wrapped = False

    def advance(self, stamp: Stamp) -> None:
        day, seconds, is_of_24, yearless = stamp
        self.is_dated = self.is_dated or day is not None
        if day := day or (yearless and self._find_day(*yearless)):
            self.may_count_to_twelve, self._shown = False, None
            self.now = self._offset = (day - _EPOCH).days * DAY
        if seconds is None:
            return
        if is_of_24 or seconds >= HALF_DAY + HOUR:
            self.may_count_to_twelve = False
        if self._shown is not None and abs(seconds - self._shown) > HOUR:
            wrap = self._wrap(self._shown, seconds)
            self._offset += wrap
            self._has_wrapped = self._has_wrapped or wrap > 0
        self._shown, self.now = seconds, self._offset + seconds

    def _find_day(self, month: int, day: int) -> date:
        """Return the next such day. A first line's may also lie before the date in the path."""
        today = _EPOCH + timedelta(seconds=self.now)
        earliest = today - timedelta(days=31 if self._shown is not None else 182)
        years = range(earliest.year, earliest.year + 9)
        days = (date(year, month, day) for year in years if isleap(year) or (month, day) != (2, 29))
        return next(each for each in days if each >= earliest)

    def _wrap(self, before: int, after: int) -> int:
        if after < before - HOUR:
            is_twelve = self.may_count_to_twelve and 0 <= after + HALF_DAY - before < 6 * HOUR
            return HALF_DAY if is_twelve else DAY
        # A line from just before midnight may be logged just after it.
        is_late = self._has_wrapped and after - before > DAY - 300
        return -DAY if is_late else 0


_DATE_IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/_.]?(\d\d)[-/_.]?(\d\d)(?!\d)", re.ASCII)
_CHANNEL = re.compile(r"(#[^*\s]+?)(?:[-_.]?\*.*|\.(?:txt|log|weechatlog)\b.*)?$")
_COMPRESSED = re.compile(r"\.(?:gz|bz2|xz|zstd?)$")


class Log(NamedTuple):
    file: InputFile
    day: date | None


def group_by_channel(files: Iterable[InputFile]) -> list[list[Log]]:
    """Gather the runs of consecutive days of each channel. A log with no date stands alone.

    Two logs are of one channel if their paths differ only in the date.
    """
    channels: dict[str | int, list[Log]] = defaultdict(list)
    for number, file in enumerate(files):
        channel, day = _split_path(file)
        channels[channel if day else number].append(Log(file, day))
    runs: list[list[Log]] = []
    for logs in channels.values():
        next_day = None
        for log in sorted(logs, key=lambda log: log.day or date.min):
            if log.day is None or log.day != next_day:
                runs.append([])
            runs[-1].append(log)
            next_day = log.day and log.day + timedelta(days=1)
    return runs


def name_channel(file: InputFile) -> str:
    """Return the end of a log's path without its date, which stays when its folder is moved."""
    return "/".join(_split_path(file)[0].split("/")[-2:])


def day_of(file: InputFile) -> date | None:
    return _split_path(file)[1]


def _name_channel(file: InputFile) -> str | None:
    """Return `#help` for `#help/2016-06-08.log` or `irc.libera.#help.weechatlog`."""
    steps = _split_path(file)[0].split("/")[-2:]
    names = (_CHANNEL.search(step) for step in reversed(steps))
    return next((shown(name[1]) for name in names if name), None)


def _split_path(file: InputFile) -> tuple[str, date | None]:
    """Return the path without its date, and the date."""
    if file.location == "-":
        return "", None
    path = os.path.abspath(file.location).replace(os.sep, "/")  # noqa: PTH100
    path = _COMPRESSED.sub("", path)
    for found in reversed(list(_DATE_IN_PATH.finditer(path))):
        # Further up than the input's own folders, a date is more likely that of a backup.
        if path.count("/", found.end()) <= file.name.count("/") + 1:
            with suppress(ValueError):
                day = date(*map(int, found.groups()))
                return f"{path[: found.start()]}*{path[found.end() :]}", day
    return path, None


_NICKS_REMEMBERED = 20_000


class Speakers:
    """Who is behind each nick. A speaker takes a new nick along, and frees the old one."""

    def __init__(self) -> None:
        self._by_nick: dict[str, str] = {}
        self._numbers = count()

    def identify(self, nick: str) -> str:
        key = nick.casefold()
        speaker = self._by_nick.pop(key, None) or str(next(self._numbers))
        self._by_nick[key] = speaker  # The most recent come last.
        if len(self._by_nick) > 2 * _NICKS_REMEMBERED:
            self._by_nick = dict(list(self._by_nick.items())[-_NICKS_REMEMBERED:])
        return speaker

    def rename(self, old: str, new: str) -> None:
        if speaker := self._by_nick.pop(old.casefold(), None):
            self._by_nick[new.casefold()] = speaker


_BYSTANDERS_REMEMBERED = 1000


class Bystanders:
    """Those who have lately come, gone or changed their nick. Others may name them unheard."""

    def __init__(self) -> None:
        self._nicks: dict[str, None] = {}

    def meet(self, event: Event) -> None:
        for nick in map(str.casefold, filter(None, event.nicks or [event.who])):
            self._nicks[nick] = self._nicks.pop(nick, None)  # The most recent come last.
            if len(self._nicks) > _BYSTANDERS_REMEMBERED:
                del self._nicks[next(iter(self._nicks))]

    def find_mentions(self, text: str) -> list[str] | None:
        return (find_nicks(text, self._nicks) or None) if self._nicks else None


Line: TypeAlias = tuple[int, tuple[Stamp, Said | Event]]
_STYLE = re.compile(r"\x03(?:\d\d?(?:,\d\d?)?)?|[\x02\x0f\x16\x1d-\x1f\u200b-\u200d\u2060\ufeff]")
_RELAYED = re.compile(
    r"(?:[\[(][\w#/.-]{1,30}[\])] ?(?=<))?"  # The other network, as in "[discord] <ann> hi".
    r"(?:<@?(?P<angled>[^\s<>][^<>]{0,39})>|[\[(](?P<bracketed>[^\s\[\]()][^\[\]()]{0,39})[\])]):? "
)
_NAME_OF_A_BRIDGE = re.compile(
    r"(?i)(?:relay|bridge|gateway|discord|slack|telegram|matrix|gitter|matter)[-_]?"
    r"(?:irc|relay|bridge|bot|most)?[-_`\d]*$"
)
_SIGN = re.compile(r"\A[+-]")
_LINES_JUDGED_TOGETHER = 2000


class Bridges:
    """The bots that relay another network's people, as in `<relay> <ann> hello`.

    People paste such lines too. So a bridge has a telling name, or it says next to nothing else and
    relays people who are not in the channel, whom others answer or who talk on for minutes.
    """

    def __init__(self) -> None:
        self._nicks: set[str] = set()

    def unwrap(self, lines: Iterator[Line]) -> Iterator[Line]:
        """Yield the lines, with each relayed message as its own writer's."""
        while block := list(islice(lines, _LINES_JUDGED_TOGETHER)):
            said = [(stamp, each) for _, (stamp, each) in block if isinstance(each, Said)]
            suspects = {each.nick for _, each in said if _read_relayed(each)} - self._nicks
            self._nicks.update(nick for nick in suspects if _is_a_bridge(nick, said))
            for number, (stamp, content) in block:
                is_bridged = isinstance(content, Said) and content.nick in self._nicks
                yield number, (stamp, (is_bridged and _read_relayed(content)) or content)


def _read_relayed(said: Said | Event) -> Said | None:
    if isinstance(said, Event) or said.text[:1].isalnum():
        return None
    if relayed := _RELAYED.match(text := _STYLE.sub("", said.text)):
        nick = without_host(relayed["angled"] or relayed["bracketed"])
        return Said(nick.strip(), text[relayed.end() :].strip())
    return None


def _is_a_bridge(nick: str, said: list[tuple[Stamp, Said]]) -> bool:
    own = [(stamp, each) for stamp, each in said if each.nick == nick]
    relayed = [(stamp, each, inner) for stamp, each in own if (inner := _read_relayed(each))]
    if _NAME_OF_A_BRIDGE.search(nick) and 2 * len(relayed) >= len(own):
        return True
    if 5 * len(relayed) < 4 * len(own):
        return False
    people = {inner.nick.casefold() for *_, inner in relayed}
    if any(each.nick.casefold() in people for _, each in said):
        return False
    calls = tuple(f"{person}{mark}" for person in people for mark in ":,")
    is_answered = any(each.text.casefold().startswith(calls) for _, each in said)
    minutes = {(stamp.seconds or 0) // 60 for stamp, each, _ in relayed if "> " in each.text}
    return is_answered or (len(people) > 1 and len(minutes) > 2)


def read_channel(logs: Iterable[Log], settings: Settings, report: Report) -> Iterator[Row]:
    """Read consecutive days of one channel. Each line that is no message is counted."""
    speakers, bridges, counts_to_twelve = Speakers(), Bridges(), False
    for log in logs:
        file, is_night = log.file, _opens_at_midnight(log, settings, counts_to_twelve)
        clock, channel = Clock(log.day, opens_at_midnight=is_night), _name_channel(file)
        bystanders = Bystanders()
        for number, (stamp, content) in bridges.unwrap(
            _drop_signs(_parse_file(file, settings, report))
        ):
            clock.advance(stamp)
            if isinstance(content, Event):
                report.drop(content.reason, file.name, number)
                if settings.mask:
                    bystanders.meet(content)
                if content.nicks:
                    speakers.rename(*content.nicks)
            elif not content.text:
                report.drop(EMPTY_MESSAGES, file.name, number)
            else:
                yield {
                    "text": content.text,
                    "source": file.name,
                    "record": number,
                    "sender": speakers.identify(content.nick),
                    "author": content.nick,
                    "time": clock.now * 1_000_000 if clock.is_dated else None,
                    "message_id": f"{file.name}:{number}",
                    "channel": channel,
                    "minute": clock.now // 60,
                    "is_action": content.is_action,
                    "mentions": bystanders.find_mentions(content.text),
                }
        counts_to_twelve = clock.may_count_to_twelve and clock.now % DAY >= HALF_DAY + HOUR


def _parse_file(file: InputFile, settings: Settings, report: Report) -> Iterator[Line]:
    with file.opened() as stored:
        source = Source(decompressed(stored), file.name, file.label, settings, report)
        yield from source.parsed(source.filled_lines(), lambda line: parse(source.checked(line)))


def _drop_signs(lines: Iterator[Line]) -> Iterator[Line]:
    """A server may put + or - before every message, for whether its nick is registered."""
    first = list(islice(lines, _LINES_JUDGED_TOGETHER))
    texts = [said.text for _, (_, said) in first if isinstance(said, Said) and not said.is_action]
    is_signed = len(texts) > 3 and all(text.startswith(("+", "-")) for text in texts)
    if not (is_signed and any(text[1:2].isalpha() for text in texts)):
        return chain(first, lines)
    return (
        (
            number,
            (
                stamp,
                said._replace(text=_SIGN.sub("", said.text)) if isinstance(said, Said) else said,
            ),
        )
        for number, (stamp, said) in chain(first, lines)
    )


def _opens_at_midnight(log: Log, settings: Settings, counts_to_twelve: bool) -> bool:
    """Whether a day's log opens at 12 at night, on a clock that counts to twelve.

    It does if the day before had such a clock, or if from noon it would run into the next day.
    """
    if log.day is None or log.file.size is None:
        return False
    clock = Clock(None)
    with closing(_read_stamps(log.file, settings)) as stamps:
        for number, stamp in enumerate(stamps):
            clock.advance(stamp)
            opens_otherwise = number == 0 and clock.now // HOUR != 12
            if opens_otherwise or clock.is_dated or not clock.may_count_to_twelve:
                return False
            if clock.now >= DAY:
                return True
    return counts_to_twelve and clock.now > 0


def _read_stamps(file: InputFile, settings: Settings) -> Generator[Stamp, None, None]:
    with file.opened() as stored:
        source = Source(decompressed(stored), file.name, file.label, settings, Report())
        for _, line in source.filled_lines():
            with suppress(BadRecord):  # The reading proper reports it.
                if (stamp := parse(line)[0]) != Stamp():
                    yield stamp


FORMAT = Format(
    lambda source: iter(()),  # `read_channel` reads several files as one.
    lambda head: recognizes(head.lines),
    UBUNTU,
    Joining.LOGS,
    is_text=True,
    suffixes=(".log", ".weechatlog"),
    names="out",  # As ii calls each log.
)
