"""Finding the header of a table, however a spreadsheet has spelt and ordered it."""

import csv
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from coarsen.readers.source import BadRecord

HEAD_LINES = 20
"""A header is looked for in this many lines, blank ones not counted."""
_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 10_000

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
    """Each is a column's name, or several of which any will do."""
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


def find_header(line: str, wanted: Wanted) -> Header | None:
    """The header that this line is, if it has the needed columns."""
    for delimiter, cells in readings(line):
        keys = set(map(key_of, cells))
        found = [name for name in wanted.names if key_of(name) in keys]
        if found and not wanted.lacking(found):
            places = {name: _place(name, cells) for name in found}
            named = [place for place, cell in enumerate(cells) if key_of(cell)]
            spelt = frozenset(cells[place] for place in named)
            return Header(places, named[-1] + 1, delimiter, cells, spelt)
    return None


def readings(line: str) -> Iterator[tuple[str, list[str]]]:
    """The line's cells under each delimiter that it holds."""
    if len(line) <= _LONGEST_HEADER:
        for delimiter in [each for each in _DELIMITERS if each in line] or ",":
            with suppress(csv.Error):
                rows = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
                yield delimiter, next(rows)


def key_of(name: str) -> str:
    """A column's name without its case, spaces and punctuation, unless that is all it has."""
    return "".join(filter(str.isalnum, name.casefold())) or name.strip()


def _place(name: str, cells: list[str]) -> int:
    """The same punctuation decides between `author_id` and `author.id`."""
    alike = [place for place, cell in enumerate(cells) if key_of(cell) == key_of(name)]
    same = [place for place in alike if cells[place].strip().casefold() == name.casefold()]
    if len(same or alike) > 1:
        raise BadRecord(f"the header is ambiguous: two columns are named {name}", "Rename one")
    return (same or alike)[0]
