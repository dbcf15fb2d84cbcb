"""Read a CSV file as people save it: find its header, parse its rows, and cut it between them."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.files.streams import READ_ERRORS, unreadable
from coarsen.readers.containers.tidy_csv import find_tidy_end, parse_tidy
from coarsen.readers.source import (
    MAX_RECORD,
    MAX_RECORD_BYTES,
    BadRecord,
    Source,
    Span,
    check_size,
    is_blank,
)

HEAD_LINES = 20
"""A header is looked for in this many lines, blank ones not counted."""
_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 10_000
_FILLED_LINE = re.compile(rb"\S.*")

Names: TypeAlias = tuple[str, ...]


class Wanted(NamedTuple):
    """The columns to read."""

    needed: tuple[Names, ...]
    """A table must have one name out of each of these."""
    optional: Names = ()

    @property
    def names(self) -> Names:
        needed = (name for choices in self.needed for name in choices)
        return tuple(dict.fromkeys((*needed, *self.optional)))

    def lacking(self, found: Collection[str]) -> list[str]:
        return [choices[0] for choices in self.needed if not any(n in found for n in choices)]

    def __str__(self) -> str:
        return f"({', '.join(choices[0] for choices in self.needed)})"


def needing(*columns: str | Names) -> Wanted:
    """Describe the columns that a table must have: each a name, or several of which any will do."""
    return Wanted(tuple((each,) if isinstance(each, str) else each for each in columns))


class Header(NamedTuple):
    places: dict[str, int]
    """Of the wanted columns that it has."""
    width: int
    """Up to the last named column. Unnamed ones may follow, such as the index of pandas."""
    delimiter: str
    cells: list[str]
    """As they are spelt."""
    named: frozenset[str]
    """The cells that are not empty."""
    is_padded: bool
    """Whether spaces follow its delimiters. If not, a cell that opens with several is indented."""


def find_header(line: str, wanted: Wanted) -> Header | None:
    """Return this line as a header, or None if it lacks the needed columns."""
    for delimiter, cells in readings(line):
        keys = set(map(key_of, cells))
        found = [name for name in wanted.names if key_of(name) in keys]
        if found and not wanted.lacking(found):
            places = {name: _place(name, cells) for name in found}
            named = [place for place, cell in enumerate(cells) if key_of(cell)]
            spelt = frozenset(cells[place] for place in named)
            return Header(places, named[-1] + 1, delimiter, cells, spelt, f"{delimiter} " in line)
    return None


def readings(line: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the line's cells under each delimiter that it holds."""
    if len(line) <= _LONGEST_HEADER:
        for delimiter in [each for each in _DELIMITERS if each in line] or ",":
            with suppress(csv.Error):
                rows = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
                yield delimiter, next(rows)


def key_of(name: str) -> str:
    """Return a column's name without case, spaces and punctuation, unless that is all it has."""
    return "".join(filter(str.isalnum, name.casefold())) or name.strip()


def _place(name: str, cells: list[str]) -> int:
    """Return the column's place. Punctuation decides between `author_id` and `author.id`."""
    alike = [place for place, cell in enumerate(cells) if key_of(cell) == key_of(name)]
    same = [place for place in alike if cells[place].strip().casefold() == name.casefold()]
    if len(same or alike) > 1:
        raise BadRecord(f"the header is ambiguous: two columns are named {name}", "Rename one")
    return (same or alike)[0]


# The csv module would end a row at a stray carriage return, so it sees this in its place.
_HIDDEN_RETURN = "\udc0d"


def read_batches(source: Source, wanted: Wanted) -> Iterator[tuple[Ints, pa.RecordBatch]]:
    """Yield the wanted columns in batches, each after the numbers of its rows' first lines."""
    span, is_utf8 = source.span, codecs.lookup(source.options.encoding).name == "utf-8"
    if span and (header := span.header) and span.length <= MAX_RECORD and is_utf8:
        try:
            text = source.stream.read()
        except READ_ERRORS as error:
            raise unreadable(f"{source.label}, line {span.first}", error) from error
        if tidy := parse_tidy(text, header.delimiter, header.cells):
            lines, table = tidy
            columns = {name: table[at].combine_chunks() for name, at in header.places.items()}
            yield source.first + lines, pa.record_batch(columns)
            return
        source.stream = io.BytesIO(text)
    for run in source.batched(_read_rows(source, wanted)):
        for header, rows in groupby(run, itemgetter(0)):
            _, numbers, cells = zip(*rows, strict=True)
            columns = {name: _column(cells, place) for name, place in header.places.items()}
            yield np.array(numbers), pa.record_batch(columns)


def _column(rows: Sequence[list[str]], place: int) -> pa.Array:
    cells = list(map(itemgetter(place), rows))
    try:
        return pa.array(cells, pa.string())
    except UnicodeError:
        return pa.array([cell.replace(_HIDDEN_RETURN, "\r") for cell in cells], pa.string())


def _read_rows(source: Source, wanted: Wanted) -> Iterator[tuple[Header, int, list[str]]]:
    """Yield each row's header, first line and cells."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD + 1))
    lines = source.lines()
    header = (source.span and source.span.header) or _read_header(source, lines, wanted)[1]
    for number, text, cells in _records(source, _Feed(lines), header.delimiter):
        try:
            if cells[-1] in header.cells and (again := _header_again(text, cells, header, wanted)):
                header = again
                continue
            source.checked(text)
            if len(cells) != header.width:
                _check_width(cells, header)
            yield header, number, cells if header.is_padded else _indented(text, cells, header)
        except BadRecord as fault:
            source.reject(number, fault)


def _indented(row: str, cells: list[str], header: Header) -> list[str]:
    """Give the cells their indentation back. One space, or those before a quote, are padding."""
    if row.startswith("  ") or f"{header.delimiter}  " in row:
        with suppress(csv.Error):
            spaced = next(csv.reader([row], delimiter=header.delimiter))
            if [each.lstrip(" ") for each in spaced] == [each.lstrip(" ") for each in cells]:
                pairs = zip(spaced, cells, strict=True)
                return [whole if cell and whole[:2] == "  " else cell for whole, cell in pairs]
    return cells


def cut_between_rows(source: Source, wanted: Wanted, size: int) -> Iterator[Span]:
    """Cut into ranges of whole rows, each with the header that holds at its start."""
    header: Header | None = None
    lenient = replace(source.options, skip_bad=True)

    def look_at(text: bytes, span: Span | None = None) -> Source:
        return replace(source, stream=io.BytesIO(text), options=lenient, report=Report(), span=span)

    def find_end(text: bytes) -> int:
        nonlocal header
        start, text = 0, text[: text.rfind(b"\n") + 1]
        if header is None:
            try:
                count, header = _read_header(start_of := look_at(text), start_of.lines(), wanted)
            except CoarsenError:  # The worker says why, once it has all the lines to look at.
                return len(text) if len(_FILLED_LINE.findall(text)) >= HEAD_LINES else 0
            start = len(text) - len(text.split(b"\n", count)[-1])
        return _end_of_rows(text, start, header.delimiter)

    before = None
    for span in source.cut(size, find_end):
        yield (span := span._replace(header=before))
        if header and span.content and _may_change_header(span.content, header, source.options):
            for last, *_ in _read_rows(look_at(span.content, span), wanted):
                header = last
            # It may be the range's very last line.
            line = span.content.rstrip().rpartition(b"\n")[2]
            with suppress(BadRecord, UnicodeError):
                header = find_header(line.decode(source.options.encoding), wanted) or header
        before = header


def _end_of_rows(text: bytes, start: int, delimiter: str) -> int:
    """Return where the last whole row ends. A row with a stray quote is taken for one line."""
    whole, unfinished = _row_patterns(delimiter)
    start += find_tidy_end(text[start:], delimiter)
    while (match := whole.match(text, start)) and (start := match.end()) < len(text):
        if unfinished.fullmatch(text, start) and len(text) - start <= MAX_RECORD_BYTES:
            break
        start = text.index(b"\n", start) + 1
    return start


@cache
def _row_patterns(delimiter: str) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """Return the patterns of a run of whole rows, and of a row that ends within quotes."""
    between = re.escape(delimiter)
    opened = r' *+"[^"]*+(?:""[^"]*+)*+'
    cell = rf'(?:{opened}"|(?! *+")[^{between}\n]*+)'
    row = rf'[^"\n]*+\n|(?:{cell}{between})*+{cell}\r*+\n'
    return re.compile(rf"(?:{row})*+".encode()), re.compile(
        rf"(?:{cell}{between})*+{opened}".encode()
    )


def _may_change_header(text: bytes, header: Header, options: Settings) -> bool:
    """Say whether some line has a cell named like a column, and is not the header as it was."""
    name = max((header.cells[place].strip() for place in header.places.values()), key=len)
    cell = re.escape(name.lower().encode(options.encoding, "replace"))
    for found in re.finditer(cell + rb'(?=[" ]*[,;|\t\r\n])', text.lower()):
        line = text[text.rfind(b"\n", 0, found.start()) + 1 : text.find(b"\n", found.end())]
        for _, cells in readings(line.decode(options.encoding, "replace").rstrip("\r")):
            if cells != header.cells and cells[-1] in header.cells and len(cells) > 1:
                return True
    return False


def _header_again(text: str, cells: list[str], header: Header, wanted: Wanted) -> Header | None:
    """Return the header that this row is, if any, since files joined with cat repeat theirs.

    One name alone could be a message.
    """
    if header.named.isdisjoint(cells) or not (again := find_header(text, wanted)):
        return None
    return again if len(again.places) > 1 or again.cells == header.cells else None


def _read_header(
    source: Source, lines: Iterator[tuple[int, str]], wanted: Wanted
) -> tuple[int, Header]:
    """Return the header, after its line's number."""
    head = islice((numbered for numbered in lines if not is_blank(numbered[1])), HEAD_LINES)
    for number, line in head:
        try:
            if header := find_header(source.checked(line), wanted):
                return number, header
        except BadRecord as fault:
            raise CoarsenError(f"{source.label}, line {number}: {fault}.") from fault
        place = f"{source.label}, line {number}"
        source.report.drop("lines above a header", source.name, number, place)
    raise CoarsenError(
        f"{source.label}: no header in its first {HEAD_LINES} lines has the columns {wanted}. "
        "Add the header, or name another --format."
    )


def _check_width(cells: list[str], header: Header) -> None:
    if len(cells) < header.width or any(map(str.strip, cells[len(header.cells) :])):
        raise BadRecord(
            f"the header has {len(header.cells)} cells but the row has {len(cells)}",
            "Complete it, with quotes around any cell that holds a separator",
        )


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
    """Yield the first line, text and cells of each row that is not empty."""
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
