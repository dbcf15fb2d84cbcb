"""The rows of a CSV file as people save it."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import islice

from coarsen.core.errors import CoarsenError
from coarsen.readers.containers.csv_headers import HEAD_LINES, Header, Wanted, find_header
from coarsen.readers.source import MAX_RECORD, BadRecord, Source, check_size, is_blank

# The csv module would end a row at a stray carriage return, so it sees this in its place.
_HIDDEN_RETURN = "\udc0d"


def objects(source: Source, wanted: Wanted) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's first line, and its cells in those of the wanted columns that the header has."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD + 1))
    lines = source.lines()
    header = _read_header(source, lines, wanted)
    for number, text, cells in _records(source, _Feed(lines), header.delimiter):
        try:
            is_likely = cells[-1] in header.cells and not header.named.isdisjoint(cells)
            if is_likely and (again := _header_again(text, header, wanted)):
                header = again
            else:
                source.checked(text)
                yield number, _by_name(cells, header)
        except BadRecord as fault:
            source.reject(number, fault)


def _header_again(text: str, header: Header, wanted: Wanted) -> Header | None:
    """Files that were joined with cat repeat their header. One name alone could be a message."""
    if not (again := find_header(text, wanted)):
        return None
    return again if len(again.places) > 1 or again.cells == header.cells else None


def _read_header(source: Source, lines: Iterator[tuple[int, str]], wanted: Wanted) -> Header:
    head = islice((numbered for numbered in lines if not is_blank(numbered[1])), HEAD_LINES)
    for number, line in head:
        try:
            if header := find_header(source.checked(line), wanted):
                return header
        except BadRecord as fault:
            raise CoarsenError(f"{source.label}, line {number}: {fault}.") from fault
        place = f"{source.label}, line {number}"
        source.report.drop("lines above a header", source.name, number, place)
    raise CoarsenError(
        f"{source.label}: no header in its first {HEAD_LINES} lines has the columns {wanted}. "
        "Add the header, or name another --format."
    )


def _by_name(cells: list[str], header: Header) -> dict[str, str]:
    if len(cells) < header.width or any(map(str.strip, cells[len(header.cells) :])):
        raise BadRecord(
            f"the header has {len(header.cells)} cells but the row has {len(cells)}",
            "Complete it, with quotes around any cell that holds a separator",
        )
    return {name: cells[at].replace(_HIDDEN_RETURN, "\r") for name, at in header.places.items()}


class _Feed:
    """The lines for a CSV reader. It remembers those of the current row."""

    def __init__(self, lines: Iterator[tuple[int, str]]) -> None:
        self._lines = lines
        self._again: deque[tuple[int, str]] = deque()
        self._last_repeated = 0
        self.row: list[tuple[int, str]] = []

    def __iter__(self) -> Iterator[str]:
        size = 0
        while numbered := (self._again.popleft() if self._again else next(self._lines, None)):
            size = len(numbered[1]) + (size if self.row else 0)
            self.row.append(numbered)
            check_size(size)
            yield numbered[1].rstrip("\r\n").replace("\r", _HIDDEN_RETURN) + "\n"

    def give_back(self) -> None:
        """Return the lines that an open quote swallowed. Once each, to keep the time linear."""
        if self.row[0][0] > self._last_repeated:
            self._again.extend(self.row[1:])
            self._last_repeated = self.row[-1][0]
            del self.row[1:]


def _records(source: Source, feed: _Feed, delimiter: str) -> Iterator[tuple[int, str, list[str]]]:
    """The first line, text and cells of each row that is not empty."""
    while True:
        try:
            for cells in csv.reader(feed, delimiter=delimiter, skipinitialspace=True, strict=True):
                if any(map(str.strip, cells)):
                    yield feed.row[0][0], "".join([line for _, line in feed.row]), cells
                feed.row.clear()
            return
        except csv.Error:
            fault = BadRecord("a quoted cell is not closed", 'Close it, with "" for a quote inside')
        except BadRecord as too_long:
            fault = too_long
        feed.give_back()
        source.reject(feed.row[0][0], fault, last=feed.row[-1][0])
        feed.row.clear()
