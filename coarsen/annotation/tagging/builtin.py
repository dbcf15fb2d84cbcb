"""Tag with the built-in model: a window of words feeds one hidden layer, and that feeds the tags.

A word's vector is the sum of those of its spelling, affixes and shapes. Its shares are what that
vector adds to the hidden layer from each slot of the window, so a token's hidden layer is a sum of
seven rows. Every weight is a whole number and every sum stays below 2^24. So float32 products are
exact in any order, and the tags are the same on every machine.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from coarsen.annotation.tagging.tagset import Tags
from coarsen.annotation.tokenizers import Tokens, WordTable
from coarsen.core.paths import RESOURCES
from coarsen.core.ragged import Ints

Hashes = NDArray[np.uint64]

Shares = NDArray[np.int16]

WEIGHTS = RESOURCES / "tagger.npz"
REACH = 3
"""The window holds this many words on each side."""
WINDOW = 2 * REACH + 1
SHARE_DIVISOR = 32
LARGEST_SHARE = 4095
"""A window's shares and the bias must add up within 16 bits."""
LARGEST_ACTIVATION = 768
UNSETTLED = 255

BUCKET_BITS = 15
_HEAD, _LONGEST_SUFFIX, _LONGEST_PREFIX = 20, 5, 3
FEATURES = _LONGEST_SUFFIX + _LONGEST_PREFIX + 2
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HASH_FACTORS = np.cumprod(np.full(_HEAD, 0xD1342543DE82EF95, np.uint64))

KEPT_WORDS = 65_536
_WORDS_AT_ONCE = 128  # Their products stay in the processor's cache.
_CACHE_LINE = 64

_TOKENS_AT_ONCE = 1024  # Their sums stay in the processor's cache.
_TOKENS_A_PRODUCT = 64  # BLAS multiplies matrices this small without copying them first.
_ZERO, _LARGEST_ACTIVATION = np.int16(0), np.int16(LARGEST_ACTIVATION)


class ShareCache:
    """The shares of a word table's words.

    A word's shares take nearly 2 kB, too much to keep for every word. But the words that a table
    met first are the frequent ones. So theirs are kept, and the others' are made for each batch, in
    rows that the next batch uses again.
    """

    def __init__(self, width: int) -> None:
        self.rows: Shares = np.empty((0, width), np.int16)
        self._kept = 0

    def rows_for(self, ids: Ints, words: int, make: Callable[[Ints], Shares]) -> Ints:
        """Return each id's row of `rows`, and make those that are missing.

        The answer holds until the next call. `words` is the number of words in the table.
        """
        rare = np.flatnonzero(ids >= KEPT_WORDS)
        distinct, places = np.unique(ids[rare], return_inverse=True)
        missing = np.concatenate((np.arange(self._kept, min(words, KEPT_WORDS)), distinct))
        self._reserve(self._kept + len(missing))
        for start in range(0, len(missing), _WORDS_AT_ONCE):
            made = make(missing[start : start + _WORDS_AT_ONCE])
            self.rows[self._kept + start :][: len(made)] = made
        self._kept = min(words, KEPT_WORDS)
        rows = ids.copy()
        rows[rare] = KEPT_WORDS + places
        return rows

    def _reserve(self, count: int) -> None:
        if count > len(self.rows):
            # Memory costs nothing until it is written.
            grown = _allocate_aligned(max(2 * count, 2 * KEPT_WORDS), self.rows.shape[1])
            grown[: self._kept] = self.rows[: self._kept]
            self.rows = grown


def _allocate_aligned(count: int, width: int) -> Shares:
    """Allocate rows that start on a line of the processor's cache, so that fetches are fewer."""
    flat = np.empty(count * width + _CACHE_LINE, np.int16)
    start = -flat.ctypes.data % _CACHE_LINE // flat.itemsize
    return flat[start : start + count * width].reshape(count, width)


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
        cache, vectors = self._caches[table], table.column(self._embed)
        padded, places = with_gaps(tokens)
        padded = cache.rows_for(
            padded, len(vectors), lambda ids: self._compute_shares(vectors[ids])
        )
        shares, first_slots = cache.rows.reshape(-1, units), padded * WINDOW
        tags: Tags = table.column(self._find_settled_tags)[tokens.ids]
        unsettled = np.flatnonzero(tags == UNSETTLED)
        # Repeating a few tokens makes every product the same size.
        unsettled = np.resize(unsettled, len(unsettled) + -len(unsettled) % _TOKENS_A_PRODUCT)
        slots = np.arange(WINDOW)[:, None]
        for start in range(0, len(unsettled), _TOKENS_AT_ONCE):
            block = unsettled[start : start + _TOKENS_AT_ONCE]
            rows_by_slot = first_slots.take(places[block] + (slots - REACH)) + slots
            tags[block] = self._choose_tags(shares, rows_by_slot)
        return tags

    def _choose_tags(self, shares: Shares, rows_by_slot: Ints) -> Ints:
        """Return the best tag for each window. Of equal scores, the first tag wins."""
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
        """The bias, repeated: adding one long row is faster than adding a short one many times."""
        return np.tile(self.tag_bias, (_TOKENS_A_PRODUCT, 1))

    def _embed(self, words: list[str]) -> NDArray[np.int16]:
        """Return the sum of the vectors of each word's spelling, affixes and shapes."""
        keys, buckets = featurize(words)
        vectors = self.word_vectors.take(word_rows(self.word_keys, keys), axis=0).astype(np.int16)
        for feature in buckets.T:
            vectors += self.feature_vectors.take(feature, axis=0)
        return vectors

    def _compute_shares(self, vectors: NDArray[np.int16]) -> Shares:
        """Return what each word adds to the hidden layer from each slot of the window."""
        # Dividing by a power of two is exact too.
        products = (vectors / np.float32(SHARE_DIVISOR)) @ self.hidden_weights
        products.clip(np.float32(-LARGEST_SHARE), np.float32(LARGEST_SHARE), out=products)
        shares: Shares = products.astype(np.int16)
        shares.reshape(len(vectors), WINDOW, -1)[:, REACH] += self.hidden_bias
        return shares

    @cached_property
    def _caches(self) -> WeakKeyDictionary[WordTable, ShareCache]:
        return WeakKeyDictionary()

    def _find_settled_tags(self, words: list[str]) -> Tags:
        tags = self._settled_by_word
        return np.array([tags.get(word.lower(), UNSETTLED) for word in words], np.uint8)

    @cached_property
    def _settled_by_word(self) -> dict[str, int]:
        return dict(zip(self.settled_words.tolist(), self.settled_tags.tolist(), strict=True))


def word_rows(word_keys: Hashes, keys: Hashes) -> Ints:
    """Return where each key stands among the sorted `word_keys`, or their count if it is absent."""
    rows = np.searchsorted(word_keys, keys)
    return np.where(word_keys.take(rows, mode="clip") == keys, rows, len(word_keys))


def with_gaps(tokens: Tokens) -> tuple[Ints, Ints]:
    """Return the ids with empty words around each utterance, and each token's place among them."""
    places = np.arange(len(tokens.ids)) + REACH * (tokens.rows + 1)
    padded = np.zeros(len(tokens.ids) + REACH * (len(tokens) + 1), np.intp)
    padded[places] = tokens.ids
    return padded, places


def _classify_characters() -> NDArray[np.uint16]:
    """Return a bit for the class of each code point. All after U+2000 count as the last."""
    classes = np.full(0x2001, 1 << 10, np.uint16)
    classes[0], classes[0xC0:], classes[-1] = 0, 1 << 11, 1 << 12
    letters = "abcdefghijklmnopqrstuvwxyz"
    groups = (letters, letters.upper(), "0123456789", "-", ".", "/\\", "_", "'", ":;=", "@")
    for bit, group in enumerate(groups):
        classes[list(map(ord, group))] = 1 << bit
    return classes


_CLASSES = _classify_characters()


def featurize(words: list[str]) -> tuple[Hashes, Ints]:
    """Return each word's key for its lower-case spelling, and buckets for its affixes and shape."""
    lowered = list(map(str.lower, words))
    lengths = np.array(list(map(len, words)), np.uint64)
    heads = _to_code_points(lowered, _HEAD) * _HASH_FACTORS
    tails = _to_code_points(
        [word[: -_LONGEST_SUFFIX - 1 : -1] for word in lowered], _LONGEST_SUFFIX
    )
    features = np.column_stack(
        (
            np.cumsum(tails * _HASH_FACTORS[:_LONGEST_SUFFIX], axis=1),
            np.cumsum(heads[:, :_LONGEST_PREFIX], axis=1),
            *_hash_shapes(words, lengths),
        )
    )
    salted = (features ^ features >> 32) + _HASH_FACTORS[:FEATURES]
    return heads.sum(axis=1) + lengths, (salted * _MIXER >> 64 - BUCKET_BITS).astype(np.intp)


def _hash_shapes(words: list[str], lengths: Hashes) -> tuple[Hashes, Hashes]:
    """Return two hashes of each word's shape: by its classes of character, and by its length."""
    classes = _CLASSES.take(_to_code_points(words, _HEAD), mode="clip")
    first = classes[:, 0].astype(np.uint64)
    rest = np.bitwise_or.reduce(classes[:, 1:], axis=1).astype(np.uint64)
    return first << 16 | rest, first << 16 | np.minimum(lengths, 14)


def _to_code_points(words: list[str], width: int) -> NDArray[np.uint32]:
    """Return each word's code points, cut or padded with zeros to the width."""
    return np.array(words, f"U{width}").view(np.uint32).reshape(len(words), width)
