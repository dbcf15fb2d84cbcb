"""Join messages by the id of their dialogue or channel, wherever they lie in the input."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, groupby
from operator import itemgetter

from coarsen.core.dialogue import Dialogue, Message
from coarsen.core.report import BAD_RECORDS, EMPTY_MESSAGES, Report
from coarsen.core.settings import Settings
from coarsen.joining.shelf import temporary_shelf
from coarsen.readers.conversations import NO_MESSAGE, dialogue, drop_empty
from coarsen.readers.format import Entry
from coarsen.readers.source import BadRecord, excuse

_EARLIEST = -(2**63)


def join_groups(
    entries: Iterable[Entry], options: Settings, report: Report, *, by_time: bool
) -> Iterator[Dialogue]:
    """One dialogue for each id, in the order in which the ids first come."""
    spread = 0
    with temporary_shelf() as shelf:
        shelf.fill((key or "", None, 0, message) for key, message in entries)
        for _, rows in groupby(shelf.grouped(), itemgetter(0)):
            first = next(rows)[1]
            name, record = first.details.source or "", first.details.record or 0
            try:
                given = chain([first], map(itemgetter(1), rows))  # noqa: B031
                messages = drop_empty(given, report, name, record)
            except BadRecord as fault:
                example = excuse(f"{name}, the dialogue from record {record}", fault, options)
                report.drop(BAD_RECORDS, name, record, example)
                continue
            spread += any(message.details.source != name for message in messages)
            if messages:
                yield dialogue(_sort_by_time(messages) if by_time else messages, name, record)
            else:
                report.drop(NO_MESSAGE, name, record)
    if spread:
        report.notes.append(
            f"Dialogues whose messages were joined from several files: {spread:,}. "
            "If each file counts its ids anew, give each a run of its own, or use --append."
        )


def _sort_by_time(messages: list[Message]) -> list[Message]:
    """A message with no time stays after the one before it, and so does one with the same time."""
    own = (message.details.time for message in messages)
    times = accumulate(own, lambda last, time: last if time is None else time, initial=_EARLIEST)
    next(times)
    return [message for _, message in sorted(zip(times, messages, strict=True), key=itemgetter(0))]


def sort_channels(entries: Iterable[Entry], report: Report) -> Iterator[Iterator[Message]]:
    """Each channel's messages that have text, in order of time."""

    def rows() -> Iterator[tuple[str, None, int, Message]]:
        for channel, message in entries:
            details = message.details
            if message.text:
                yield channel or "", None, details.time or 0, message
            else:
                report.drop(EMPTY_MESSAGES, details.source or "", details.record or 0)

    with temporary_shelf() as shelf:
        shelf.fill(rows())
        for _, of_channel in groupby(shelf.grouped(), itemgetter(0)):
            yield map(itemgetter(1), of_channel)
