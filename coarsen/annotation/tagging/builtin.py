"""The built-in model: a window of words feeds one hidden layer, and that feeds the tags.

Every weight is a whole number and every sum stays below 2^24. So float32 products are exact
in any order, and the tags are the same on every machine.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from coarsen.annotation.tagging.features import Hashes, featurize
from coarsen.annotation.tagging.shares import ShareCache, Shares
from coarsen.annotation.tagging.tagset import Tags
from coarsen.annotation.tokenizers import Tokens, WordTable
from coarsen.core.paths import RESOURCES
from coarsen.core.ragged import Ints

WEIGHTS = RESOURCES / "tagger.npz"
REACH = 3
"""The window holds this many words on each side."""
WINDOW = 2 * REACH + 1
SHARE_DIVISOR = 32
LARGEST_SHARE = 4095
"""A window's shares and the bias must add up within 16 bits."""
LARGEST_ACTIVATION = 768
UNSETTLED = 255

_TOKENS_AT_ONCE = 1024  # Their sums stay in the processor's cache.
_TOKENS_A_PRODUCT = 64  # BLAS multiplies matrices this small without copying them first.
_ZERO, _LARGEST_ACTIVATION = np.int16(0), np.int16(LARGEST_ACTIVATION)


@dataclass(frozen=True, eq=False)
class BuiltinModel:
    word_keys: Hashes
    """Sorted. A word that is not here takes the last of the word vectors."""
    word_vectors: NDArray[np.int8]
    feature_vectors: NDArray[np.int8]
    hidden_weights: NDArray[np.float32]
    hidden_bias: NDArray[np.int16]
    tag_weights: NDArray[np.float32]
    tag_bias: NDArray[np.float32]
    settled_words: NDArray[np.str_]
    """Words that have the same tag in any context, and so skip the network."""
    settled_tags: Tags

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(**arrays)

    @cached_property
    def identity(self) -> str:
        digest = hashlib.sha256()
        for name in self.__dataclass_fields__:
            digest.update(getattr(self, name).tobytes())
        return f"builtin-{digest.hexdigest()[:16]}"

    def tag(self, tokens: Tokens) -> Tags:
        table, units = tokens.table, len(self.hidden_bias)
        if table not in self._caches:
            self._caches[table] = ShareCache(WINDOW * units)
        cache, vectors = self._caches[table], table.column(self._vectors)
        padded, places = with_gaps(tokens)
        padded = cache.rows_for(padded, len(vectors), lambda ids: self._shares(vectors[ids]))
        shares, first_slots = cache.rows.reshape(-1, units), padded * WINDOW
        tags: Tags = table.column(self._settled)[tokens.ids]
        unsettled = np.flatnonzero(tags == UNSETTLED)
        # Repeating a few tokens makes every product the same size.
        unsettled = np.resize(unsettled, len(unsettled) + -len(unsettled) % _TOKENS_A_PRODUCT)
        slots = np.arange(WINDOW)[:, None]
        for start in range(0, len(unsettled), _TOKENS_AT_ONCE):
            block = unsettled[start : start + _TOKENS_AT_ONCE]
            rows_by_slot = first_slots.take(places[block] + (slots - REACH)) + slots
            tags[block] = self._best_tags(shares, rows_by_slot)
        return tags

    def _best_tags(self, shares: Shares, rows_by_slot: Ints) -> Ints:
        """Of equal scores, the first tag wins."""
        hidden = shares.take(rows_by_slot[0], axis=0, mode="clip")
        for rows in rows_by_slot[1:]:
            hidden += shares.take(rows, axis=0, mode="clip")
        hidden.clip(_ZERO, _LARGEST_ACTIVATION, out=hidden)
        stacked = hidden.astype(np.float32).reshape(-1, _TOKENS_A_PRODUCT, hidden.shape[1])
        scores = stacked @ self.tag_weights
        scores += self._stacked_bias
        best: Ints = scores.argmax(axis=2).ravel()
        return best

    @cached_property
    def _stacked_bias(self) -> NDArray[np.float32]:
        """Adding one long row is faster than adding a short one many times."""
        return np.tile(self.tag_bias, (_TOKENS_A_PRODUCT, 1))

    def _vectors(self, words: list[str]) -> NDArray[np.int16]:
        """The sum of the vectors of each word's spelling, affixes and shapes."""
        keys, buckets = featurize(words)
        vectors = self.word_vectors.take(word_rows(self.word_keys, keys), axis=0).astype(np.int16)
        for feature in buckets.T:
            vectors += self.feature_vectors.take(feature, axis=0)
        return vectors

    def _shares(self, vectors: NDArray[np.int16]) -> Shares:
        """What each word adds to the hidden layer from each slot of the window."""
        # Dividing by a power of two is exact too.
        products = (vectors / np.float32(SHARE_DIVISOR)) @ self.hidden_weights
        products.clip(np.float32(-LARGEST_SHARE), np.float32(LARGEST_SHARE), out=products)
        shares: Shares = products.astype(np.int16)
        shares.reshape(len(vectors), WINDOW, -1)[:, REACH] += self.hidden_bias
        return shares

    @cached_property
    def _caches(self) -> WeakKeyDictionary[WordTable, ShareCache]:
        return WeakKeyDictionary()

    def _settled(self, words: list[str]) -> Tags:
        tags = self._settled_by_word
        return np.array([tags.get(word.lower(), UNSETTLED) for word in words], np.uint8)

    @cached_property
    def _settled_by_word(self) -> dict[str, int]:
        return dict(zip(self.settled_words.tolist(), self.settled_tags.tolist(), strict=True))


def word_rows(word_keys: Hashes, keys: Hashes) -> Ints:
    """Where each key stands among the sorted `word_keys`, or their count if it is not there."""
    rows = np.searchsorted(word_keys, keys)
    return np.where(word_keys.take(rows, mode="clip") == keys, rows, len(word_keys))


def with_gaps(tokens: Tokens) -> tuple[Ints, Ints]:
    """The ids with empty words around each utterance, and the place of each token among them."""
    places = np.arange(len(tokens.ids)) + REACH * (tokens.rows + 1)
    padded = np.zeros(len(tokens.ids) + REACH * (len(tokens) + 1), np.intp)
    padded[places] = tokens.ids
    return padded, places
