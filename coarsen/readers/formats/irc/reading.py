"""The messages of one channel, with their speakers and times."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import count
from typing import NamedTuple

from coarsen.core.dialogue import Details, Message
from coarsen.core.report import EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.files.streams import decompressed
from coarsen.readers.formats.irc.clock import DAY, HALF_DAY, HOUR, Clock
from coarsen.readers.formats.irc.days import Log
from coarsen.readers.formats.irc.syntax import Event, Said, Stamp, parse
from coarsen.readers.source import BadRecord, Source

_NICKS_REMEMBERED = 20_000


class Timed(NamedTuple):
    message: Message
    minute: int
    """On the channel's clock, which runs also where the date, and so the time, is unknown."""
    is_action: bool = False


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


def read_channel(logs: Iterable[Log], settings: Settings, report: Report) -> Iterator[Timed]:
    """Read consecutive days of one channel. Each line that is no message is counted."""
    speakers, counts_to_twelve = Speakers(), False
    for log in logs:
        file, is_night = log.file, _opens_at_midnight(log, settings, counts_to_twelve)
        clock = Clock(log.day, opens_at_midnight=is_night)
        for number, (stamp, content) in _parse_file(file, settings, report):
            clock.advance(stamp)
            if isinstance(content, Event):
                report.drop(content.reason, file.name, number)
                if content.nicks:
                    speakers.rename(*content.nicks)
            elif not content.text:
                report.drop(EMPTY_MESSAGES, file.name, number)
            else:
                details = Details(
                    author=content.nick,
                    time=clock.now * 1_000_000 if clock.is_dated else None,
                    message_id=f"{file.name}:{number}",
                    record=number,
                    source=file.name,
                )
                message = Message(content.text, speakers.identify(content.nick), details)
                yield Timed(message, clock.now // 60, content.is_action)
        counts_to_twelve = clock.may_count_to_twelve and clock.now % DAY >= HALF_DAY + HOUR


def _parse_file(
    file: InputFile, settings: Settings, report: Report
) -> Iterator[tuple[int, tuple[Stamp, Said | Event]]]:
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
