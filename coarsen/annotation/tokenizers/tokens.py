"""The tokens of many utterances, as columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from coarsen.annotation.tokenizers.word_table import WordTable
from coarsen.core.ragged import Ints, offsets_of, rows_of, split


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

    def neighbours(self, positions: Ints, step: int | Ints) -> Ints:
        """The id `step` tokens on from each position, or 0 where that leaves the utterance."""
        others, rows = positions + step, self.rows[positions]
        is_inside = (others >= self.offsets[rows]) & (others < self.offsets[rows + 1])
        return np.where(is_inside, self.ids.take(others, mode="clip"), 0)

    def lists(self) -> list[list[str]]:
        return split(self.table.words[self.ids].tolist(), self.offsets)
