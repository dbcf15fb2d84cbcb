"""What one line of a log says: a message, an event such as a join, or the date.

    [10:54] <ann> hello                     Ubuntu's archive, and ZNC with seconds
    10:54 <@ann> hello                      irssi
    2016-06-08 10:54:00<TAB>@ann<TAB>hello  WeeChat

A line is a stamp and a body. Ubuntu's `===` lines and irssi's `---` lines have no stamp.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from coarsen.core.terminal import quoted
from coarsen.readers.source import BadRecord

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
            return Said(message["nick"], body[message.end() :].strip(), pattern is _ACTION)
    if _EVENT.match(body):
        return _read_event(body)
    raise BadRecord(f"{quoted(body.strip())} has no <nick> after its time")


def _read_event(body: str) -> Event:
    if change := _NICK_CHANGE.match(body):
        return Event(NICK_CHANGES, (change["old"], change["new"]))
    if _OWN_NICK_CHANGE.match(body):
        return Event(NICK_CHANGES)
    return Event(JOINS_AND_PARTS if _JOIN_OR_PART.match(body) else NOTICES)


def _find_date(line: str) -> date | None:
    """The date in a line of irssi's, unless it is in another language."""
    if found := _DATE.search(line):
        with suppress(ValueError):
            return date(int(found["year"]), _MONTHS.index(found["month"]) + 1, int(found["day"]))
    return None
