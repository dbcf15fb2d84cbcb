"""Rows as a table, CSV or JSON. Corpus text never acts on a terminal or a spreadsheet."""

import re
from collections.abc import Generator, Iterable, Sequence
from decimal import Decimal
from itertools import chain, count, islice
from typing import Any, TypeAlias

import msgspec
from wcwidth import wcswidth

from coarsen.core.terminal import ACTIVE, visible

Lines: TypeAlias = Generator[str, None, None]
Rows: TypeAlias = Iterable[Sequence[Any]]

GAP = "  "
# A table's columns are sized by this many rows, so that the rest can stream.
_MEASURED_ROWS = 1000
# A wider cell is printed whole, but no other row is padded to match it.
_WIDEST_COLUMN = 120
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
# Many spreadsheets split at semicolons and tabs too, and would run a formula that follows one.
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')
_ENCODER = msgspec.json.Encoder(decimal_format="number")


def width(text: str) -> int:
    """Count the terminal cells that visible text takes. An emoji takes two."""
    return len(text) if text.isascii() else wcswidth(text)


def padded(text: str, cells: int, *, right: bool = False) -> str:
    space = " " * (cells - width(text))
    return space + text if right else text + space


def to_json(value: object) -> str:
    return ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", _ENCODER.encode(value).decode())


def table_lines(
    columns: Sequence[str], rows: Rows, *, figures: bool = False, rule: bool = True
) -> Lines:
    """Align rows. Numbers stand to the right, as with `figures` does all but the first column."""
    rest = iter(rows)
    first = list(islice(rest, _MEASURED_ROWS))
    measured = zip(*map(_table_cells, [columns, *first]), strict=True)
    widths = list(map(_column_width, measured))
    numeric = [
        index > 0 if figures else any(_is_number(row[index]) for row in first)
        for index in range(len(columns))
    ]
    rules = [["-" * cells for cells in widths]] if rule else []
    for row in chain([columns], rules, first, rest):
        aligned = zip(_table_cells(row), widths, numeric, strict=True)
        yield GAP.join(padded(text, cells, right=right) for text, cells, right in aligned).rstrip()


def _column_width(cells: Iterable[str]) -> int:
    return max((size for size in map(width, cells) if size <= _WIDEST_COLUMN), default=1)


def csv_lines(columns: Sequence[str], rows: Rows, *, terminal: bool = False) -> Lines:
    """Spell rows as CSV. Text that a spreadsheet would run as a formula gets an apostrophe."""
    for row in chain([columns], rows):
        line = ",".join(map(_spell_csv_cell, row)) or '""'
        yield visible(line) if terminal else line


def json_lines(columns: Sequence[str], rows: Rows) -> Lines:
    """Spell rows as one JSON array, with an object a line."""
    keys = _make_distinct(columns)
    objects = (to_json(dict(zip(keys, row, strict=True))) for row in rows)
    line = "[" + next(objects, "")
    for text in objects:
        yield line + ","
        line = " " + text
    yield line + "]"


def _make_distinct(names: Sequence[str]) -> list[str]:
    distinct: list[str] = []
    for name in names:
        choices = chain([name], (f"{name}_{number}" for number in count(1)))
        distinct.append(next(choice for choice in choices if choice not in distinct))
    return distinct


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _text(value: object) -> str:
    return to_json(value) if isinstance(value, bool | list | tuple | dict) else str(value)


def _table_cells(row: Sequence[Any]) -> list[str]:
    return ["NULL" if value is None else visible(_text(value)) for value in row]


def _spell_csv_cell(value: object) -> str:
    text = "" if value is None else _text(value)
    if _FORMULA.match(text) and not _is_number(value):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
