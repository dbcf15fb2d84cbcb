"""Make the read tasks for channels: for their logs, and for tables of their messages.

A worker reads a short log itself. A long log, or a long run of days, is read by the driver and
handed out in stretches, and the workers do the linking, which is most of the work.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow.compute as pc

from coarsen.core.messages import Messages
from coarsen.core.report import EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.joining.disentangling.stretches import Stretch, cut_stretches, find_dialogues
from coarsen.readers.formats.irc import Log, group_by_channel, read_channel
from coarsen.readers.tasks import ReadTask, as_batches, is_shared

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
        return repr([(log.file.name, str(log.day)) for log in self.logs])

    def read(self, report: Report) -> Iterator[Messages]:
        for stretch in _cut_logs(self.logs, self.settings, report):
            yield find_dialogues(stretch, report, self.settings)


@dataclass(frozen=True)
class ReadStretch:
    stretch: Stretch
    settings: Settings
    size: int = 0

    @property
    def name(self) -> str:
        first = self.stretch.blocks[0]
        return f"stretch {first.messages['source'][0]} {first.messages['record'][0]} {first.start}"

    def read(self, report: Report) -> list[Messages]:
        return [find_dialogues(self.stretch, report, self.settings)]


def log_tasks(
    files: list[InputFile], settings: Settings, report: Report, *, by_driver: bool = False
) -> Iterator[ReadTask]:
    """Yield tasks for all of a run's logs. `by_driver` is for workers that cannot open them."""
    for logs in group_by_channel(files):
        sizes = {log.file.name: log.file.size or 0 for log in logs}
        are_shared = not by_driver and all(is_shared(log.file) for log in logs)
        if are_shared and sum(sizes.values()) <= SHORT_LOG:
            yield ReadLogs(logs, settings, sum(sizes.values()))
            continue
        for stretch in _cut_logs(logs, settings, report):
            # For the progress bar, a file counts in the first stretch that has some of it.
            sources = (block.messages["source"].unique().to_pylist() for block in stretch.blocks)
            size = sum(sizes.pop(source, 0) for names in sources for source in names)
            yield ReadStretch(stretch, settings, size)


def channel_tasks(
    channel: Iterable[Messages], settings: Settings, report: Report
) -> Iterator[ReadStretch]:
    """Yield tasks for one channel's messages, which come in order of time."""
    for stretch in cut_stretches((_for_linking(batch, report) for batch in channel), report):
        yield ReadStretch(stretch, settings)


def _cut_logs(logs: list[Log], settings: Settings, report: Report) -> Iterator[Stretch]:
    return cut_stretches(as_batches([row] for row in read_channel(logs, settings, report)), report)


def _for_linking(messages: Messages, report: Report) -> Messages:
    """Drop the empty messages, and give each of the others an id and a minute."""
    is_empty = messages.is_empty()
    report.drop_messages(EMPTY_MESSAGES, messages.where(is_empty))
    messages = messages.where(~is_empty)
    places = pc.binary_join_element_wise(messages["source"], messages["record"].cast("string"), ":")
    ids = pc.coalesce(messages["message_id"], places)
    return messages.with_columns({"message_id": ids, "minute": messages.numbers("time") // _MINUTE})
