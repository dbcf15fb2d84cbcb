"""The places in a text that are to be masked."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from coarsen.core.corpora import MASKS

Span: TypeAlias = tuple[int, int]
_CONTEXT = 60


class Found(NamedTuple):
    start: int
    end: int
    kind: str


def before(text: str, start: int) -> str:
    """What leads up to a place. It is short, so that searching it keeps time linear."""
    return text[max(start - _CONTEXT, 0) : start]


def after(text: str, end: int) -> str:
    return text[end : end + _CONTEXT]


def merge_overlaps(found: Iterable[Found]) -> list[Found]:
    """In order. Places that overlap become one, of the kind of the first and longest."""
    merged: list[Found] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if merged and each.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, each.end))
        else:
            merged.append(each)
    return merged


def put_placeholders(text: str, found: Iterable[Found], counts: Counter[str]) -> str:
    parts: list[str] = []
    done = 0
    for start, end, kind in found:
        parts += text[done:start], MASKS[kind]
        counts[kind] += 1
        done = end
    return "".join(parts) + text[done:]
