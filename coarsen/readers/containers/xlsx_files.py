"""Read a spreadsheet's sheets as if each were a CSV file. A formula gives its saved value."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, time
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.core.terminal import shown
from coarsen.files.streams import READ_ERRORS, seekable, unreadable
from coarsen.readers.containers.csv_files import HEAD_LINES, Header, Wanted, find_header
from coarsen.readers.source import BadRecord, Source

MAX_SHARED_TEXT = 500_000_000
"""Bytes of the table of texts that the cells point into, which is read into memory whole."""
_EXACT_DIGITS = 15
_ESCAPED = re.compile("_x(00[01][0-9A-F])_")
"""How a control character, such as a carriage return, is stored."""
_Rows = Iterator[tuple[int, list[str]]]


def read_batches(source: Source, wanted: Wanted) -> Iterator[tuple[Ints, pa.RecordBatch]]:
    """Yield the wanted columns of each sheet that has them, after the rows' numbers."""
    with _open_sheets(source) as sheets:
        for title, rows in sheets:
            above = []
            for number, cells in islice(rows, HEAD_LINES):
                if header := _find_header(source, number, cells, wanted):
                    break
                above.append(number)
            else:
                source.report.leave_out(
                    "sheets without the columns", f"{source.label}, {shown(title)}"
                )
                continue
            for number in above:
                source.report.drop(
                    "lines above a header", source.name, number, f"{source.label}, row {number}"
                )
            for run in source.batched(row for row in rows if row[1] != header.cells):
                columns = {
                    name: pa.array(
                        [cells[at] if at < len(cells) else "" for _, cells in run], "string"
                    )
                    for name, at in header.places.items()
                }
                yield np.array([number for number, _ in run]), pa.record_batch(columns)


def first_rows(source: Source) -> list[list[str]]:
    """Return the rows of each sheet that may be its header."""
    with _open_sheets(source) as sheets:
        return [cells for _, rows in sheets for _, cells in islice(rows, HEAD_LINES)] or [[]]


def _find_header(source: Source, number: int, cells: list[str], wanted: Wanted) -> Header | None:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    try:
        return find_header(line.getvalue(), wanted)
    except BadRecord as fault:
        raise CoarsenError(f"{source.label}, row {number}: {fault}.") from fault


@contextmanager
def _open_sheets(source: Source) -> Iterator[Iterator[tuple[str, _Rows]]]:
    """Give each sheet's title, and its rows that are not empty."""
    import openpyxl  # It takes longer to import than most files take to read.

    def read_rows(sheet: Any) -> _Rows:
        sheet.reset_dimensions()  # Some programs state them wrongly.
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells = list(map(_spell, values))
            source.characters += sum(map(len, cells))
            if any(map(str.strip, cells)):
                yield number, cells

    try:
        with seekable(source.stream) as file:
            members = zipfile.ZipFile(file).infolist()
            if any(
                m.file_size > MAX_SHARED_TEXT and "worksheets/" not in m.filename for m in members
            ):
                raise CoarsenError(
                    f"{source.label} holds over {MAX_SHARED_TEXT:,} bytes of text, which is the "
                    "limit for a spreadsheet. Save it as CSV."
                )
            with warnings.catch_warnings(action="ignore"):  # Of styles and extensions.
                book = openpyxl.load_workbook(
                    file, read_only=True, data_only=True, keep_links=False
                )
            with closing(book):
                yield ((sheet.title, read_rows(sheet)) for sheet in book.worksheets)
    except (
        *READ_ERRORS,
        zipfile.BadZipFile,
        ParseError,
        KeyError,
        IndexError,
        ValueError,
    ) as error:
        raise unreadable(source.label, error) from error


def _spell(value: object) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    # A spreadsheet keeps fifteen digits, and the reader of ids knows this spelling for rounded.
    if isinstance(value, int | float) and abs(value) >= 10**_EXACT_DIGITS:
        return f"{value:.14e}"
    text = "" if value is None else str(value)
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
