"""Finding the header of a table, however a spreadsheet has spelt and ordered it."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from coarsen.readers.source import BadRecord

HEAD_LINES = 20
"""A header is looked for in this many lines, blank ones not counted."""
_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 10_000

Columns: TypeAlias = tuple[str, ...]


class Header(NamedTuple):
    columns: Columns
    """The wanted ones."""
    places: list[int]
    width: int
    """Up to the last named column. Unnamed ones may follow, such as the index of pandas."""
    delimiter: str
    cells: list[str]
    """As they are spelt."""


def find_header(line: str, shapes: Iterable[Columns]) -> Header | None:
    """The header that this line is, if it has all the columns of one shape."""
    for delimiter, cells in _readings(line):
        keys = list(map(_key, cells))
        fitting = [columns for columns in shapes if not _lacking(columns, keys)]
        if len(fitting) > 1:
            both = " and ".join(f"({', '.join(columns)})" for columns in fitting)
            raise BadRecord(f"the header is ambiguous: it has both {both}", "Remove one set")
        if fitting:
            width = max(place for place, key in enumerate(keys, 1) if key)
            places = [_place(name, keys) for name in fitting[0]]
            return Header(fitting[0], places, width, delimiter, cells)
    return None


def missing_columns(lines: Iterable[str], shapes: Iterable[Columns]) -> list[str]:
    """What the line that comes nearest to being a header lacks. Empty if none comes near."""
    readings = [list(map(_key, cells)) for line in lines for _, cells in _readings(line)]
    misses = [(columns, _lacking(columns, keys)) for columns in shapes for keys in readings]
    near = [lacking for columns, lacking in misses if 2 * len(lacking) <= len(columns)]
    return min(near, key=len, default=[])


def _readings(line: str) -> Iterator[tuple[str, list[str]]]:
    for delimiter in _DELIMITERS:
        if delimiter in line and len(line) <= _LONGEST_HEADER:
            with suppress(csv.Error):
                yield (
                    delimiter,
                    next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)),
                )


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _lacking(columns: Columns, keys: list[str]) -> list[str]:
    return [name for name in columns if _key(name) not in keys]


def _place(name: str, keys: list[str]) -> int:
    if keys.count(_key(name)) > 1:
        raise BadRecord(f"the header is ambiguous: two columns are named {name}", "Rename one")
    return keys.index(_key(name))
