"""Read tasks for channels: their logs, and tables of their messages.

A worker reads a short log itself. A long log, or a long run of days, is read by the driver and
handed out in stretches, and the workers do the linking, which is most of the work.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256

import msgspec

from coarsen.core.dialogue import Dialogue, Message
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.joining.disentangling.stretches import Stretch, cut_stretches, find_dialogues
from coarsen.readers.formats.irc.days import Log, group_by_channel
from coarsen.readers.formats.irc.reading import Timed, read_channel
from coarsen.readers.tasks import ReadTask, is_shared

SHORT_LOG = 400_000
"""Bytes, as stored."""
_MINUTE = 60_000_000


@dataclass(frozen=True)
class ReadLogs:
    """All the days of one channel, if they are short."""

    logs: list[Log]
    settings: Settings
    size: int

    @property
    def name(self) -> str:
        days = [(log.file.name, str(log.day)) for log in self.logs]
        return sha256(msgspec.msgpack.encode(days)).hexdigest()

    def read(self, report: Report) -> Iterator[Dialogue]:
        for stretch in cut_stretches(read_channel(self.logs, self.settings, report), report):
            yield from find_dialogues(stretch, report, with_mentions=bool(self.settings.mask))


@dataclass(frozen=True)
class ReadStretch:
    packed: bytes
    with_mentions: bool
    size: int

    @property
    def name(self) -> str:
        return sha256(self.packed).hexdigest()

    def read(self, report: Report) -> Iterator[Dialogue]:
        stretch = msgspec.msgpack.decode(self.packed, type=Stretch)
        return find_dialogues(stretch, report, with_mentions=self.with_mentions)


def log_tasks(
    files: list[InputFile], settings: Settings, report: Report, *, by_driver: bool = False
) -> Iterator[ReadTask]:
    """Tasks for all the logs of a run. `by_driver` is for workers that cannot open the files."""
    for logs in group_by_channel(files):
        size = sum(log.file.size or 0 for log in logs)
        if size <= SHORT_LOG and not by_driver and all(is_shared(log.file) for log in logs):
            yield ReadLogs(logs, settings, size)
        else:
            yield from _cut_logs(logs, settings, report)


def channel_tasks(
    messages: Iterable[Message], report: Report, *, with_mentions: bool = True
) -> Iterator[ReadTask]:
    """Tasks for one channel's messages, which come in order of time."""
    for stretch in cut_stretches(map(_to_timed, messages), report):
        yield ReadStretch(msgspec.msgpack.encode(stretch), with_mentions, 0)


def _cut_logs(logs: list[Log], settings: Settings, report: Report) -> Iterator[ReadTask]:
    sizes = {log.file.name: log.file.size or 0 for log in logs}
    for stretch in cut_stretches(read_channel(logs, settings, report), report):
        # For the progress bar, a file counts in the first stretch that has some of it.
        sources = {
            each.message.details.source for block in stretch.blocks for each in block.messages
        }
        size = sum(sizes.pop(source or "", 0) for source in sources)
        yield ReadStretch(msgspec.msgpack.encode(stretch), bool(settings.mask), size)


def _to_timed(message: Message) -> Timed:
    details = message.details
    if details.message_id is None:
        details = details._replace(message_id=f"{details.source}:{details.record}")
    return Timed(message._replace(details=details), (details.time or 0) // _MINUTE)
