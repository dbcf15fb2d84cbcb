"""The places in a text that are to be masked, and the form that each kind's finders take."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import as_mask
from coarsen.core.ragged import Ints

Span: TypeAlias = tuple[int, int]
_CONTEXT = 60
DIGIT = r"(?:^|[^@\d])\d"
"""The sign that most finders share: a digit that is no part of a handle such as `@105835`."""
LONG_NUMBER = r"(?:^|[^@\d])(?:\d[\s()./-]*){8}"


class Finder(NamedTuple):
    signs: tuple[str, ...]
    """Patterns in RE2's syntax, each of which a text with a match holds. Only the texts that hold
    them all go through Python. RE2 is quick only on simple ones, so use two in place of `.*`."""
    find: Callable[[str], Iterable[Span]]


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    identity: str
    """What all spellings of this value share, so that they get one number."""


def verbose(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that is laid out with spaces. A space to match is written `[ ]`."""
    return re.compile(pattern.lstrip(), re.VERBOSE)


class Sieve:
    """Picks out the texts of a batch that hold some signs, with Arrow's RE2."""

    def __init__(self, texts: Sequence[str | None]) -> None:
        self._passed: dict[tuple[str, ...], tuple[Ints, pa.Array]] = {
            (): (np.arange(len(texts)), pa.array(texts, pa.large_string()))
        }

    def find(self, *signs: str) -> list[int]:
        rows: list[int] = self._pass(signs)[0].tolist()
        return rows

    def _pass(self, signs: tuple[str, ...]) -> tuple[Ints, pa.Array]:
        if signs not in self._passed:
            rows, texts = self._pass(signs[:-1])
            if len(rows):
                holds = as_mask(pc.match_substring_regex(texts, signs[-1]))
                rows, texts = rows[holds], texts.filter(holds)
            self._passed[signs] = rows, texts
        return self._passed[signs]


def spans_of(pattern: re.Pattern[str], text: str, group: int | str = 0) -> list[Span]:
    return [match.span(group) for match in pattern.finditer(text)]


def before(text: str, start: int) -> str:
    """Return what leads up to a place. It is short, so that searching it keeps time linear."""
    return text[max(start - _CONTEXT, 0) : start]


def after(text: str, end: int) -> str:
    return text[end : end + _CONTEXT]


def merge_overlaps(found: Sequence[Found]) -> list[Found]:
    """Sort the places, and make one of those that overlap. The first and longest gives the kind."""
    merged: list[Found] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if not merged or each.start >= merged[-1].end:
            merged.append(each)
        elif each.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=each.end)
    return merged
