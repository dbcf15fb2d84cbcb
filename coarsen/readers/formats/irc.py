"""Read a chat channel's log: its lines, its clock, its days and its speakers.

    [10:54] <ann> hello                     Ubuntu's archive, and ZNC with seconds
    10:54 <@ann> hello                      irssi
    2016-06-08 10:54:00<TAB>@ann<TAB>hello  WeeChat

A line is a stamp and a body. Ubuntu's `===` lines and irssi's `---` lines have no stamp.
"""

import os
import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import date, timedelta
from functools import lru_cache
from itertools import count, islice
from typing import NamedTuple, TypeAlias

from coarsen.core.corpora import UBUNTU
from coarsen.core.messages import Row
from coarsen.core.report import EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.core.terminal import quoted
from coarsen.files.inputs import InputFile
from coarsen.files.streams import decompressed
from coarsen.readers.format import Format, Joining
from coarsen.readers.source import BadRecord, Source

JOINS_AND_PARTS = "joins and parts"
NICK_CHANGES = "nick changes"
NOTICES = "notices"

_STAMP = re.compile(
    r" *\[?(?:(?P<date>\d{4}-\d\d-\d\d)[ T])?(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:\.\d+)?)?(?: ?(?P<half>[AaPp])[Mm])?Z?(?:\]\s?|\s|(?=<))",
    re.ASCII,
)
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_RANK = "[~&@%+!]?"
# Ubuntu's older logs put a space after each "]", also inside a nick.
_NICK = r"(?P<nick>[^\s<>:]++(?:(?<=\]) [^\s<>:]++)*+)"
_IN_ANGLES = re.compile(rf"\s*< *{_RANK}{_NICK}(?::\S*?)? *>(?:\s|$)")
_ACTION = re.compile(rf"\s*\*\s+{_RANK}(?P<nick>[^\s:]+)(?::\S+)?(?:\s|$)")
_BEFORE_TAB = re.compile(rf" *{_RANK}(?P<nick>[\w\[\\`^{{|][^\s<>]*) *\t")
_IN_PARENTHESES = re.compile(r"\((?P<nick>[^\s/]+)/#\S+\) ")
_ACTION_OR_NOTICE = re.compile(r"\s*(?:\*|\*\*\*|-\S+-) ")
_EVENT = re.compile(r"\s*(?:[^\w\s]|$)|\t")
_JOIN_OR_PART = re.compile(
    r"\s*(?:-->|<--)|\s*\S+\s+(?:Joins: |Parts: |Quits: "
    r"|\S+(?:\s+[\[(].*?[\])])?\s+(?:has (?:joined|left|quit)|was kicked)\b)"
)
_NICK_CHANGE = re.compile(r"\s*\S+\s+(?P<old>\S+) +is now known as (?P<new>\S+)\s*$")
_OWN_NICK_CHANGE = re.compile(r"\s*\S+\s+You(?:'re| are) now known as ")
# Ubuntu's older logs write actions and events alike, as "=== ann waves".
_UNSTAMPED_ACTION = re.compile(
    r"=== (?!Topic (?:for |\())(?P<nick>[\w\[\\`^{|][^\s/:]*) ++"
    r"(?!.*\b(?:has (?:joined|left) #|is now known as )|\s*(?:[\[(].*[\])]\s+)?has quit\b"
    r"|was kicked |changed the topic |sets mode)"
)
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
_DATE_LINE = re.compile(r"--- (?:Log opened|Log closed|Day changed)")
_DATE = re.compile(r"(?P<month>[A-Z][a-z]{2}) +(?P<day>\d\d?) (?:[\d:]+ )?(?P<year>\d{4})")


class Stamp(NamedTuple):
    day: date | None = None
    seconds: int | None = None
    """Since midnight, as far as the clock tells."""
    has_half: bool = False
    """Whether it says AM or PM."""


class Said(NamedTuple):
    """A message or an action."""

    nick: str
    text: str
    is_action: bool = False


class Event(NamedTuple):
    reason: str
    """What it is counted as."""
    nicks: tuple[str, str] | None = None
    """The old nick and the new one."""


def recognizes(head: Sequence[str]) -> bool:
    """Whether a file with these first lines is a log: most must be lines that only logs have."""
    lines = [_TERMINAL_COLOUR.sub("", line[:1000]) for line in head if line.strip()]
    if lines and "\t" in lines[0] and not _STAMP.match(lines[0]):
        return False  # The header of a table, whose rows may look like WeeChat's lines.
    return 2 * sum(map(_is_telling, lines)) > len(lines)


def _is_telling(line: str) -> bool:
    if not (stamp := _STAMP.match(line)):
        is_event = _JOIN_OR_PART.match(line) or _NICK_CHANGE.match(line)
        return bool(_DATE_LINE.match(line) or (line.startswith("=== ") and is_event))
    body = line[stamp.end() :]
    if stamp[0].endswith("\t"):
        # A row of the raw Ubuntu archive also opens with a time and a tab, but has four cells.
        return bool(stamp["date"]) and "T" not in stamp[0] and body.count("\t") == 1
    return bool(_IN_ANGLES.match(body) or _ACTION_OR_NOTICE.match(body))


def parse(line: str) -> tuple[Stamp, Said | Event]:
    """Split a line into when it was written and what it holds."""
    if "\x1b" in line:
        line = _TERMINAL_COLOUR.sub("", line)
    if stamp := _STAMP.match(line):
        return _read_stamp(stamp.groups("")), _read_body(line[stamp.end() :])
    if action := _UNSTAMPED_ACTION.match(line):
        return Stamp(), Said(action["nick"], line[action.end() :].strip(), is_action=True)
    if line.startswith("=== "):
        return Stamp(), _read_event(line)
    if _DATE_LINE.match(line):
        return Stamp(_find_date(line)), Event(NOTICES)
    raise BadRecord(f"{quoted(line.strip())} does not open with a time, as a log's lines do")


@lru_cache(maxsize=2048)  # A day has 1,440 minutes.
def _read_stamp(parts: tuple[str, ...]) -> Stamp:
    day, hours, minutes, seconds, half = parts
    hour, minute, second = int(hours), int(minutes), int(seconds or 0)
    if half:
        hour = hour % 12 + (12 if half in "Pp" else 0)
    if hour < 24 and minute < 60 and second <= 60:
        try:
            since_midnight = 3600 * hour + 60 * minute + second
            return Stamp(date.fromisoformat(day) if day else None, since_midnight, bool(half))
        except ValueError:
            pass
    written = f"{day} {hours}:{minutes}:{seconds}".strip(" :")
    raise BadRecord(f"there is no such time as {written}")


def _read_body(body: str) -> Said | Event:
    for pattern in (_IN_ANGLES, _ACTION, _BEFORE_TAB, _IN_PARENTHESES):
        if message := pattern.match(body):
            text = body[message.end() :].strip()
            return Said(_without_host(message["nick"]), text, pattern is _ACTION)
    if _EVENT.match(body):
        return _read_event(body)
    raise BadRecord(f"{quoted(body.strip())} has no <nick> after its time")


def _without_host(nick: str) -> str:
    """Return `ann` for `ann!n=ann@example.org`. No nick has a "!" of its own."""
    return nick.partition("!")[0] or nick


def _read_event(body: str) -> Event:
    if change := _NICK_CHANGE.match(body):
        return Event(NICK_CHANGES, (_without_host(change["old"]), _without_host(change["new"])))
    if _OWN_NICK_CHANGE.match(body):
        return Event(NICK_CHANGES)
    return Event(JOINS_AND_PARTS if _JOIN_OR_PART.match(body) else NOTICES)


def _find_date(line: str) -> date | None:
    """The date in a line of irssi's, unless it is in another language."""
    if found := _DATE.search(line):
        with suppress(ValueError):
            return date(int(found["year"]), _MONTHS.index(found["month"]) + 1, int(found["day"]))
    return None


HOUR = 3600
HALF_DAY = 12 * HOUR
DAY = 24 * HOUR
_EPOCH = date(1970, 1, 1)


class Clock:
    """Follows one file. When its clock goes back by over an hour, it has wrapped.

    A smaller step back is a late line or the end of summer time. The wrap is at twelve hours
    unless the log has shown that it counts to 24 or marks its days.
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
        day, seconds, has_half = stamp
        if day:
            self.is_dated, self.may_count_to_twelve, self._shown = True, False, None
            self.now = self._offset = (day - _EPOCH).days * DAY
        if seconds is None:
            return
        if has_half or seconds >= HALF_DAY + HOUR:
            self.may_count_to_twelve = False
        if self._shown is not None and abs(seconds - self._shown) > HOUR:
            wrap = self._wrap(self._shown, seconds)
            self._offset += wrap
            self._has_wrapped = self._has_wrapped or wrap > 0
        self._shown, self.now = seconds, self._offset + seconds

    def _wrap(self, before: int, after: int) -> int:
        if after < before - HOUR:
            is_twelve = self.may_count_to_twelve and after + HALF_DAY >= before
            return HALF_DAY if is_twelve else DAY
        # A line from just before midnight may be logged just after it.
        is_late = self._has_wrapped and after - before > DAY - 300
        return -DAY if is_late else 0


_DATE_IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/_.]?(\d\d)[-/_.]?(\d\d)(?!\d)", re.ASCII)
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


def day_of(file: InputFile) -> date | None:
    return _split_path(file)[1]


def _split_path(file: InputFile) -> tuple[str, date | None]:
    """The path without its date, and the date."""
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
        nick = _without_host(relayed["angled"] or relayed["bracketed"])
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
        clock = Clock(log.day, opens_at_midnight=is_night)
        for number, (stamp, content) in bridges.unwrap(_parse_file(file, settings, report)):
            clock.advance(stamp)
            if isinstance(content, Event):
                report.drop(content.reason, file.name, number)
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
                    "minute": clock.now // 60,
                    "is_action": content.is_action,
                }
        counts_to_twelve = clock.may_count_to_twelve and clock.now % DAY >= HALF_DAY + HOUR


def _parse_file(file: InputFile, settings: Settings, report: Report) -> Iterator[Line]:
    with file.opened() as stored:
        source = Source(decompressed(stored), file.name, file.label, settings, report)
        yield from source.parsed(source.filled_lines(), lambda line: parse(source.checked(line)))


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
)
