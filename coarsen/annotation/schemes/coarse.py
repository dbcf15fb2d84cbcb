"""The coarse sequences of many utterances, as columns, and how a scheme assembles them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from coarsen.annotation.tagging import TAGS, Tags
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.ragged import Ints, Strings, offsets_of, split

_TENSES = ("past", "present", "future")
TENSE_TOKENS = tuple(
    ("_".join(tense for bit, tense in enumerate(_TENSES) if mask >> bit & 1) or "no") + "_tenses"
    for mask in range(1 << len(_TENSES))
)
"""Indexed by a mask in which past is 1, present 2 and future 4."""

NO_NOUNS, NO_ACTIVITY, COMMAND, NO_COMMAND = "no_nouns", "none_activity", "cmd", "no_cmd"
NO_KEYWORDS = "no_keywords"

NOWHERE = -1

_BIT_BY_TAG = {"VBD": 1, "VBN": 1, "VBP": 2, "VBZ": 2, "VBG": 2, "MD": 4}
_BITS = np.array([_BIT_BY_TAG.get(tag, 0) for tag in TAGS], np.uint8)


def tense_masks(tags: Tags, offsets: Ints) -> Ints:
    """Return the position in `TENSE_TOKENS` of each utterance's tenses."""
    masks = np.zeros(len(offsets) - 1, np.intp)
    has_tokens = offsets[:-1] < offsets[1:]
    masks[has_tokens] = np.bitwise_or.reduceat(_BITS.take(tags), offsets[:-1][has_tokens])
    return masks


class Found(NamedTuple):
    """Coarse tokens of one kind. `first` and `second` count within the utterance."""

    rows: Ints
    labels: Ints
    first: Ints
    second: Ints

    @classmethod
    def at(cls, tokens: Tokens, positions: Ints, labels: Ints, reach: Ints | int = 0) -> Self:
        """Make the tokens given by the words at `positions` and, with a reach, those that far on.

        A label is kept only where it first occurs in its utterance.
        """
        rows = tokens.rows[positions]
        first = positions - tokens.offsets[rows]
        second = np.where(reach, first + reach, NOWHERE)
        kept = np.sort(np.unique(rows << 32 | labels, return_index=True)[1])
        return cls(rows[kept], labels[kept], first[kept], second[kept])

    @classmethod
    def own(cls, labels: Ints) -> Self:
        """Give each utterance one of the scheme's own tokens, which point back to no word."""
        nowhere = np.full(len(labels), NOWHERE)
        return cls(np.arange(len(labels)), labels, nowhere, nowhere)

    def or_else(self, label: int, utterances: int) -> Self:
        """Add the scheme's own `label` for each utterance that has no token."""
        lacking = np.bincount(self.rows, minlength=utterances) == 0
        fillers = self.own(np.full(utterances, label))
        pairs = zip(self, fillers, strict=True)
        return type(self)(*(np.concatenate((found, filler[lacking])) for found, filler in pairs))


@dataclass(frozen=True)
class Coarse:
    """The coarse sequences of a batch, and the words that gave each token."""

    labels: Strings
    ids: Ints
    """Positions in `labels`, with the utterances end to end."""
    offsets: Ints
    positions: Ints
    """The places in their utterances of the words that gave each token, end to end."""
    position_offsets: Ints

    @classmethod
    def assemble(cls, labels: Strings, parts: Sequence[Found], utterances: int) -> Self:
        """Join the parts into sequences. In each utterance they follow in the order given."""
        rows, ids, first, second = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        offsets = offsets_of(np.bincount(rows, minlength=utterances))
        pairs = np.column_stack((first[order], second[order])).ravel()
        present = pairs != NOWHERE
        return cls(labels, ids[order], offsets, pairs.compress(present), offsets_of(present)[::2])

    @classmethod
    def from_lists(cls, sequences: list[list[str]], sources: list[list[list[int]]]) -> Self:
        tokens = Tokens.from_lists(sequences)
        of_tokens = list(chain.from_iterable(sources))
        positions = np.fromiter(chain.from_iterable(of_tokens), np.intp)
        position_offsets = offsets_of(list(map(len, of_tokens)))
        return cls(tokens.table.words, tokens.ids, tokens.offsets, positions, position_offsets)

    def lists(self) -> list[list[str]]:
        return split(self.labels[self.ids].tolist(), self.offsets)

    def sources(self) -> list[list[list[int]]]:
        return split(split(self.positions.tolist(), self.position_offsets), self.offsets)
