"""Hold tokens as columns of numbers, so that each distinct string is worked on once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice, repeat
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from coarsen.core.ragged import Bools, Ints, Strings, distinct, offsets_of, rows_of, split, strings

# Memory costs nothing until it is written, and room to spare saves copying.
_FIRST_CAPACITY = 750_000
_ROWS_AT_ONCE = 1 << 12


class GrowingArray:
    def __init__(self, first_rows: NDArray[Any]) -> None:
        self._buffer = first_rows
        self.rows = first_rows

    def extend(self, new_rows: NDArray[Any]) -> None:
        size = len(self.rows) + len(new_rows)
        if size > len(self._buffer):
            capacity = 2 * size if size < _ROWS_AT_ONCE else max(2 * size, _FIRST_CAPACITY)
            self._buffer = np.empty((capacity, *self.rows.shape[1:]), self.rows.dtype)
            self._buffer[: len(self.rows)] = self.rows
        self._buffer[len(self.rows) : size] = new_rows
        self.rows = self._buffer[:size]


class WordTable:
    """Distinct strings in order of first appearance, with cached facts about each."""

    def __init__(self) -> None:
        # With one key that is no string, a dictionary holds its keys' hashes, and is faster.
        self._ids: defaultdict[Any, int] = defaultdict(count().__next__, {None: -1})
        self._words = GrowingArray(strings([]))
        self._columns: dict[Hashable, GrowingArray] = {}
        self.id_of("")  # No token is empty, so id 0 can stand for "no word".

    def __len__(self) -> int:
        return len(self._ids) - 1

    @property
    def words(self) -> Strings:
        if unlisted := len(self) - len(self._words.rows):
            self._words.extend(strings(list(islice(reversed(self._ids), unlisted)))[::-1])
        return self._words.rows

    def id_of(self, word: str) -> int:
        return self._ids[word]

    def encode(self, words: Iterable[str]) -> Ints:
        return np.fromiter(map(self._ids.__getitem__, words), np.intp)

    def find(self, words: Iterable[str]) -> Ints:
        """The id of each word, or 0 if the table lacks it. Unlike `encode`, this adds none."""
        return np.fromiter(map(self._ids.get, words, repeat(0)), np.intp)

    def column(self, describe: Callable[[list[str]], NDArray[Any]]) -> NDArray[Any]:
        """One row a word. `describe` is given each word only once."""
        return self._cached(describe, describe, self.words)

    def folded_column(self, describe: Callable[[list[str]], NDArray[Any]]) -> NDArray[Any]:
        """Like `column`, but `describe` is given the words in lower case."""
        return self._cached(describe, describe, self.column(_fold))

    def describe_some(self, describe: Callable[[str], int], ids: Ints) -> Ints:
        """Return a number from 0 for each id. `describe` is given only these words, each once."""
        column = self._columns.setdefault(describe, GrowingArray(np.zeros(0, np.int32)))
        column.extend(np.full(len(self) - len(column.rows), -1))
        known = column.rows
        new = distinct(ids.compress(known.take(ids) < 0))
        known[new] = list(map(describe, self.words[new].tolist()))
        return known.take(ids)

    def related(self, relate: Callable[[list[str]], list[str]]) -> Ints:
        """One row a word, of the ids of the words that `relate` gives for it, end to end."""
        return self._cached(
            relate, lambda words: self.encode(relate(words)).reshape(len(words), -1), self.words
        )

    def _cached(
        self, key: Hashable, describe: Callable[[list[str]], NDArray[Any]], words: Strings
    ) -> NDArray[Any]:
        if key not in self._columns:
            self._columns[key] = GrowingArray(describe([""]))
        column = self._columns[key]
        for start in range(len(column.rows), len(words), _ROWS_AT_ONCE):
            column.extend(describe(words[start : start + _ROWS_AT_ONCE].tolist()))
        return column.rows


def _fold(words: list[str]) -> Strings:
    # A word that stays the same object takes no more memory, and has its hash already.
    return strings([word if word.islower() else word.lower() for word in words])


def look_up(words: list[str], values: Mapping[str, int], default: int, dtype: DTypeLike) -> Ints:
    """Return the value of each word, or the default."""
    return np.fromiter(map(values.get, words, repeat(default)), dtype, len(words))


@dataclass(frozen=True)
class Tokens:
    table: WordTable
    ids: Ints
    """Positions in `table.words`, with the utterances end to end."""
    offsets: Ints
    """Where each utterance starts in `ids`, and where the last one ends."""

    @classmethod
    def from_lists(cls, utterances: Sequence[Sequence[str]]) -> Self:
        table = WordTable()
        ids = table.encode(chain.from_iterable(utterances))
        return cls(table, ids, offsets_of(list(map(len, utterances))))

    def __len__(self) -> int:
        """The number of utterances."""
        return len(self.offsets) - 1

    @cached_property
    def rows(self) -> Ints:
        """For each token, its utterance."""
        return rows_of(self.offsets)

    def with_ids(self, ids: Ints) -> Self:
        """Return other words in the same places."""
        other = type(self)(self.table, ids, self.offsets)
        vars(other)["rows"] = self.rows
        return other

    def neighbours(self, positions: Ints, step: int) -> Ints:
        """The id `step` tokens on from each position, or 0 where that leaves the utterance."""
        ids: Ints = self.ids.take(positions + step, mode="clip") * self.can_step(positions, step)
        return ids

    def can_step(self, positions: Ints, step: int) -> Bools:
        """Say for each position whether its utterance has a token `step` on from it."""
        rows = self.rows.take(positions)
        if step > 0:
            return positions + step < self.offsets[1:].take(rows)
        return positions + step >= self.offsets.take(rows)

    def lists(self) -> list[list[str]]:
        return split(self.table.words[self.ids].tolist(), self.offsets)
