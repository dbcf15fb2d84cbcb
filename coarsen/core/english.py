"""The words of general English, and how often each is used."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from coarsen.core.paths import RESOURCES

FOLDER = RESOURCES / "english"


class English(NamedTuple):
    counts: Counter[str]
    """By the word in lower case."""
    common: frozenset[str]
    """The words that are mostly not proper nouns."""
    size: int


@cache
def general_english() -> English:
    """Load the shipped counts of English words."""
    counts: dict[str, int] = {}
    common: list[str] = []
    for count, *words in read_rows("counts"):
        counts.update(dict.fromkeys(map(str.lower, words), int(count)))
        common += filter(str.islower, words)
    return English(Counter(counts), frozenset(common), sum(counts.values()))


def word_list(name: str) -> frozenset[str]:
    """Return all the words of a shipped list."""
    return frozenset(word for row in read_rows(name) for word in row)


def read_rows(name: str) -> list[list[str]]:
    """Return the words on each line of a shipped list."""
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]
