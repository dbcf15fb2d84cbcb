"""Split a line of a channel's log into its stamp, and the message or event that follows.

    [10:54] <ann> hello                       Ubuntu's archive, and ZNC with seconds
    10:54 <@ann> hello                        irssi
    2016-06-08 10:54:00<TAB>@ann<TAB>hello    WeeChat
    Jun 08 10:54:00 <ann><TAB>hello           XChat and HexChat
    [08 Jun 10:54] <ann!ann@host> hello       dircproxy
    1465383240 <ann> hello                    ii

Ubuntu's `===` lines, and the lines with which a client opens a session, have no stamp.
"""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from coarsen.core.terminal import quoted
from coarsen.readers.formats.services import JOINS_AND_PARTS, NOTICES
from coarsen.readers.source import BadRecord

NICK_CHANGES = "nick changes"

_STAMP = re.compile(
    r""" [ ]* \[? (?:
        (?: (?P<date> \d{4} [-/.] \d\d [-/.] \d\d ) [ T]
          | (?: (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) ,?[ ] )?
            (?P<worded> [^\W\d]{3,4} \.? [ ]+ \d\d? | \d\d? [ -] [^\W\d]{3,4} )
            (?: ,?[ -] (?P<year>\d{4}) )? [ ]
        )?
        (?P<hour>[0-9][0-9]?) : (?P<minute>[0-9]{2}) (?: : (?P<second>[0-9]{2}) (?:[.,]\d+)? )?
        (?: [ ]? (?P<half>[AaPp]) [Mm] )?
        (?(date) (?: Z | [ ]UTC | [ ]? (?P<zone> [+-][01]\d (?: :?[0-5]\d )? ) )? | Z? )
      | @? (?P<epoch> 1[0-9]{9} ) (?:\.\d+)?
    ) (?: \]\s? | \s | (?=<) )""",
    re.VERBOSE,
)
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_RANK = "[~&@%+!]?"
# Ubuntu's older logs put a space after each "]", also inside a nick.
_NICK = r"(?P<nick>[^\s<>:]++(?:(?<=\]) [^\s<>:]++)*+)"
_IN_ANGLES = re.compile(rf"\s*< *{_RANK}{_NICK}(?::\S*?)? *>(?:\s|$)")
_ACTION = re.compile(rf"\s*[*—]\s+{_RANK}(?P<nick>[^\s:]+)(?::\S+)?(?:\s|$)")
_BEFORE_TAB = re.compile(rf" *{_RANK}(?P<nick>[\w\[\\`^{{|][^\s<>]*) *\t")
_IN_PARENTHESES = re.compile(r"\((?P<nick>[^\s/]+)/#\S+\) ")
_ACTION_OR_NOTICE = re.compile(r"\s*(?:[*—→←⇐]|\*\*\*|-\S+-|-->|<--)[ \t]")
_EVENT = re.compile(r"\s*(?:[^\w\s]|$)|\t")
_JOIN_OR_PART = re.compile(
    r"\s*(?:-->|<--|[→←⇐])|\s*\S+\s+(?:Joins: |Parts: |Quits: |\S+(?:\s+[\[(].*?[\])])?\s+"
    r"(?:has (?:joined|left|quit)|was kicked|(?:joined|left) (?:the channel|from IRC))\b)"
)
_NICK_WORD = re.compile(r"[\w\[\]\\`^{}|-]+")
_SUBJECT = re.compile(rf"\s*\S+\s+(?:Joins: |Parts: |Quits: )?{_RANK}({_NICK_WORD.pattern})")
_NICK_CHANGE = re.compile(
    r"\s*\S+\s+(?P<old>\S+) +(?:is now known as|changed nick(?:name)? to) (?P<new>\S+)\s*$"
)
# XChat and mIRC write their events as they write an action.
_STARRED_EVENT = re.compile(
    r"\s*\*\s+(?:(?:Joins|Parts|Quits): |\S+ \([^\s@]+@\S+\) (?:has )?(?:joined|left|[Qq]uit)\b"
    r"|Now talking (?:on|in) #|Topic (?:for #|is ')|Set by \S+ on |\S+ sets mode:? [+-])"
)
_XCHAT_EVENT = re.compile(
    r"\s*\*\s+(?:\S+ (?:has (?:joined|left|quit)(?: #| \(|\s*$)|has kicked \S+ from #"
    r"|(?:is|are) now known as \S+\s*$|has changed the topic to|sets (?:ban|quiet|exempt|channel) "
    r"|(?:gives|removes) (?:voice|channel|ban|quiet|exempt) (?:\S+ ){0,2}(?:to|from|on) )"
    r"|You (?:are now|have left|have been kicked) |Disconnected\b|Loaded log from |Received a CTCP "
    r"|Channel #\S+ (?:modes|created|url)|Looking up \S+$|Connecting to \S+ \(|Connected\. "
    r"|\[\S+\] (?:\(\S+@|#|@#|\S+\.\S+ :|idle |is (?:logged in|using a|away)|End of WHOIS))"
)
_CTCP = re.compile(
    r"\s*(?:\S+ (?:\[\S*\] )?requested (?:unknown )?CTCP|CTCP \S+ (?:reply|request)|DCC [A-Z]+) "
)
_CTCP_ACTION = re.compile(r"\[(?P<nick>[^\s!]+!\S+)\] ACTION ")
_OWN_NICK_CHANGE = re.compile(r"\s*\S+\s+You(?:'re| are) now known as ")
# Ubuntu's older logs write actions and events alike, as "=== ann waves".
_UNSTAMPED_ACTION = re.compile(
    r"=== (?!Topic (?:for |\())(?P<nick>[\w\[\\`^{|][^\s/:]*) ++"
    r"(?!.*\b(?:has (?:joined|left) #|is now known as )|\s*(?:[\[(].*[\])]\s+)?has quit\b"
    r"|was kicked |changed the topic |sets mode)"
)
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
_DATE_LINE = re.compile(
    r"--- (?:Log opened|Log closed|Day changed)|\*{4} [A-Z].*\d:\d\d"
    r"|Session (?:Start|Close|Time|Ident): "
)
_DATE = re.compile(r"(?P<month>[A-Z][a-z]{2}) +(?P<day>\d\d?) (?:[\d:]+ )?(?P<year>\d{4})")


class Stamp(NamedTuple):
    day: date | None = None
    seconds: int | None = None
    """Since midnight, as far as the clock tells."""
    is_of_24: bool = False
    """Whether it says AM or PM, or is otherwise known to count to 24."""
    yearless: tuple[int, int] | None = None
    """The month and day of a stamp that has no year."""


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
    who: str | None = None
    """The nick that comes or goes."""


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
    if stamp[0].endswith("\t") and not _IN_ANGLES.match(body):
        # A row of the raw Ubuntu archive also opens with a time and a tab, but has four cells.
        return bool(stamp["date"]) and "T" not in stamp[0] and body.count("\t") == 1
    return bool(_IN_ANGLES.match(body) or _ACTION_OR_NOTICE.match(body) or _CTCP.match(body))


def parse(line: str) -> tuple[Stamp, Said | Event]:
    """Split a line into when it was written and what it holds."""
    if "\x1b" in line:
        line = _TERMINAL_COLOUR.sub("", line)
    if stamp := _STAMP.match(line):
        return _read_stamp(stamp.groups("")), _read_body(line[stamp.end() :], bool(stamp["worded"]))
    if action := _UNSTAMPED_ACTION.match(line):
        return Stamp(), Said(action["nick"], line[action.end() :].strip(), is_action=True)
    if line.startswith("=== "):
        return Stamp(), _read_event(line)
    if _DATE_LINE.match(line):
        return Stamp(_find_date(line)), Event(NOTICES)
    if _IN_ANGLES.match(line):
        return Stamp(), _read_body(line)
    raise BadRecord(f"{quoted(line.strip())} does not open with a time, as a log's lines do")


@lru_cache(maxsize=2048)  # A day has 1,440 minutes.
def _read_stamp(parts: tuple[str, ...]) -> Stamp:
    day, worded, year, hours, minutes, seconds, half, zone, epoch = parts
    if epoch:
        return Stamp(date(1970, 1, 1) + timedelta(seconds=int(epoch)), int(epoch) % 86_400, True)
    hour, minute, second = int(hours), int(minutes), int(seconds or 0)
    if half:
        hour = hour % 12 + (12 if half in "Pp" else 0)
    if hour < 24 and minute < 60 and second <= 60:
        with suppress(ValueError, OverflowError):
            since_midnight = 3600 * hour + 60 * minute + second
            if worded:
                return _read_worded(worded, year, since_midnight)
            if not day:
                return Stamp(None, since_midnight, bool(half))
            offset = datetime.fromisoformat(f"2000-01-01T00:00{zone or 'Z'}").utcoffset()
            days, since_midnight = divmod(since_midnight - int(offset.total_seconds()), 86_400)  # type: ignore[union-attr]
            return Stamp(
                date(*map(int, re.split(r"\D", day))) + timedelta(days), since_midnight, True
            )
    written = f"{day or worded} {hours}:{minutes}:{seconds}".strip(" :")
    raise BadRecord(f"there is no such time as {written}")


def _read_worded(worded: str, year: str, seconds: int) -> Stamp:
    """Read `Jun 08` or `08 Jun`. A month in another language leaves only the clock."""
    number, name = sorted(re.findall(r"\w+", worded))
    if name.title() not in _MONTHS:
        return Stamp(None, seconds, True)
    day = date(int(year or 2000), _MONTHS.index(name.title()) + 1, int(number))
    return Stamp(day, seconds, True) if year else Stamp(None, seconds, True, (day.month, day.day))


def _read_body(body: str, is_xchat: bool = False) -> Said | Event:
    if body.lstrip().startswith("*"):
        is_xchat = is_xchat or body.startswith("*\t")
        if _STARRED_EVENT.match(body) or (is_xchat and _XCHAT_EVENT.match(body)):
            return _read_event(body)
    for pattern in (_IN_ANGLES, _ACTION, _BEFORE_TAB, _IN_PARENTHESES, _CTCP_ACTION):
        if message := pattern.match(body):
            nick, text = without_host(message["nick"]), body[message.end() :].strip()
            if text.startswith("\x01"):  # ii logs a CTCP message as it came.
                kind, _, text = text.strip("\x01").partition(" ")
                return Said(nick, text, is_action=True) if kind == "ACTION" else Event(NOTICES)
            return Said(nick, text, pattern in (_ACTION, _CTCP_ACTION))
    if is_xchat or _EVENT.match(body) or _CTCP.match(body):
        return _read_event(body)
    raise BadRecord(f"{quoted(body.strip())} has no <nick> after its time")


def without_host(nick: str) -> str:
    """Return `ann` for `ann!n=ann@example.org`. No nick has a "!" of its own."""
    return nick.partition("!")[0] or nick


def find_nicks(text: str, nicks: Container[str]) -> list[str]:
    """Return the distinct words of a text that are among these nicks, which are case-folded."""
    return [word for word in dict.fromkeys(_NICK_WORD.findall(text)) if word.casefold() in nicks]


def _read_event(body: str) -> Event:
    if change := _NICK_CHANGE.match(body):
        return Event(NICK_CHANGES, (without_host(change["old"]), without_host(change["new"])))
    if _OWN_NICK_CHANGE.match(body):
        return Event(NICK_CHANGES)
    if not _JOIN_OR_PART.match(body):
        return Event(NOTICES)
    return Event(JOINS_AND_PARTS, who=(found := _SUBJECT.match(body)) and found[1])


def _find_date(line: str) -> date | None:
    """Return the date in a line that opens a session or a day, unless it is in another language."""
    if found := _DATE.search(line):
        with suppress(ValueError):
            return date(int(found["year"]), _MONTHS.index(found["month"]) + 1, int(found["day"]))
    return None
