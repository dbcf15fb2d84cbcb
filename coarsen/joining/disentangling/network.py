"""A network with two hidden layers that scores pairs of a message and a candidate.

Every input and weight is a whole number, and every sum stays below 2^24. So float32 products are
exact in any order, and the scores are the same on every machine.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.core.ragged import Ints
from coarsen.joining.disentangling.candidates import Pairs
from coarsen.joining.disentangling.features import Table
from coarsen.joining.disentangling.window import Window

Floats: TypeAlias = NDArray[np.float32]

LARGEST_INPUT = 127
LARGEST_ACTIVATION = 511
DIVISOR = 512
"""Each layer's sums are divided by this, and rounded down."""
VECTOR_DIVISOR = 16
"""So is the sum of a message's word vectors by this."""
WORD_SLOTS = 5
"""A word has a vector for being anywhere in the opening, first, second, third and last."""

_PAIRS_AT_ONCE = 1024  # Their hidden layer stays in the processor's cache.


def list_words(window: Window, vocabulary_size: int) -> Ints:
    """Return, for each message, the rows of `word_vectors` that are added up."""
    placed = np.column_stack((window.opening[:, : WORD_SLOTS - 2], window.last_word))
    return np.hstack((window.opening, placed + vocabulary_size * np.arange(1, WORD_SLOTS)))


@dataclass(frozen=True, eq=False)
class Network:
    word_vectors: Floats
    message_weights: Floats
    """Three matrices: for a message as the child, as the parent, and as its own parent."""
    pair_weights: Floats
    first_bias: Floats
    second_weights: Floats
    second_bias: Floats
    score_weights: Floats

    def score(self, words: Ints, messages: Table, pairs: Pairs, of_pairs: Table) -> Ints:
        meanings = np.floor(self.word_vectors[words.T].sum(axis=0) / np.float32(VECTOR_DIVISOR))
        meanings = meanings.clip(-LARGEST_INPUT, LARGEST_INPUT)
        inputs = np.hstack((messages.T, meanings), dtype=np.float32)
        # A message's share of the first layer is worked out once, and not for each of its pairs.
        shares = (inputs @ self.message_weights).reshape(3 * len(inputs), -1)
        shares[: len(inputs)] += self.first_bias
        as_parent = pairs.parents + len(inputs) * (1 + (pairs.parents == pairs.children))
        scores = np.empty(len(as_parent), np.float32)
        for start in range(0, len(scores), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            first = of_pairs[:, part].astype(np.float32).T @ self.pair_weights
            first += shares.take(pairs.children[part], axis=0)
            first += shares.take(as_parent[part], axis=0)
            second = _activate(first) @ self.second_weights
            second += self.second_bias
            scores[part] = _activate(second) @ self.score_weights
        return scores.astype(np.int64) // DIVISOR

    def bound_sums(self) -> float:
        """Return the most that any sum can reach, whatever the input."""
        weights = np.vstack((*self.message_weights, self.pair_weights))
        first = LARGEST_INPUT * np.abs(weights).sum(axis=0, dtype=np.float64)
        second = LARGEST_ACTIVATION * np.abs(self.second_weights).sum(axis=0, dtype=np.float64)
        return float(
            max(
                (first + np.abs(self.first_bias)).max(),
                (second + np.abs(self.second_bias)).max(),
                LARGEST_ACTIVATION * np.abs(self.score_weights).sum(dtype=np.float64),
            )
        )


def _activate(sums: Floats) -> Floats:
    sums *= np.float32(1 / DIVISOR)
    return np.floor(sums.clip(0, LARGEST_ACTIVATION, out=sums), out=sums)
