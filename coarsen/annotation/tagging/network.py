"""Run one of the built-in tagger's networks: a window of words, one hidden layer, and the tags.

A word's shares are what its vector adds to the hidden layer from each slot of the window, so a
token's hidden layer is a sum of one row a slot. Every weight is a whole number and every sum stays
below 2^24. So float32 products are exact in any order, and the tags are the same on every machine.
"""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from coarsen.annotation.tagging.tagset import Tags
from coarsen.annotation.tokenizers import WordTable
from coarsen.core.ragged import Ints

Vectors = NDArray[np.int16]
Shares = NDArray[np.int16]
Floats = NDArray[np.float32]

SHARE_DIVISOR = 32
LARGEST_SHARE = 4095
"""A window's shares and the bias must add up within 16 bits."""
LARGEST_ACTIVATION = 768
UNSETTLED = 255
"""In the place of a tag: a later step must choose it."""

KEPT_WORDS = 32_768
_CACHE_LINE = 64
_AT_ONCE = 8192  # Tokens or words. Their sums still fit in the processor's cache.
_ZERO, _LARGEST_ACTIVATION = np.int16(0), np.int16(LARGEST_ACTIVATION)


@dataclass(frozen=True, eq=False)
class Network:
    steps: Ints
    """How far each slot of the window is from the token."""
    hidden_weights: Floats
    """A matrix for each slot."""
    hidden_bias: NDArray[np.int16]
    tag_weights: Floats
    tag_bias: Floats
    tags: Tags
    """The tag of each score."""
    margin: Floats
    """The lead over all other scores that the best one needs, or else the tag is UNSETTLED."""

    def tag(self, table: WordTable, vectors: Vectors, ids: Ints, places: Ints) -> Tags:
        """Return the tags at these places of `ids`, which index the table and its vectors."""
        if table not in self._caches:
            self._caches[table] = ShareCache(self)
        cache, tags = self._caches[table], np.empty(len(places), np.uint8)
        rows = cache.find_rows(vectors, [ids.take(places + step) for step in self.steps.tolist()])
        for start in range(0, len(places), _AT_ONCE):
            block = slice(start, start + _AT_ONCE)
            hidden = cache.rows.take(rows[0][block], axis=0, mode="clip")
            for of_slot in rows[1:]:
                hidden += cache.rows.take(of_slot[block], axis=0, mode="clip")
            tags[block] = self._choose_tags(self._score(hidden))
        return tags

    def compute_shares(self, vectors: Vectors, slot: int) -> Shares:
        """Return what each word adds to the hidden layer from a slot. The first holds the bias."""
        products = vectors.astype(np.float32) @ self._divided_weights[slot]
        products.clip(np.float32(-LARGEST_SHARE), np.float32(LARGEST_SHARE), out=products)
        shares: Shares = products.astype(np.int16)
        return shares if slot else shares + self.hidden_bias

    def _score(self, hidden: Shares) -> Floats:
        """Return a row of scores for each tag, since NumPy compares long rows fastest."""
        hidden.clip(_ZERO, _LARGEST_ACTIVATION, out=hidden)
        scores: Floats = self.tag_weights.T @ hidden.astype(np.float32).T
        scores += self.tag_bias[:, None]
        return scores

    def _choose_tags(self, scores: Floats) -> Tags:
        """Return the best tag of each column. With no margin, the first of equal tags wins."""
        is_close = (scores > scores.max(axis=0) - max(float(self.margin), 1)).view(np.uint8)
        tags: Tags = ~(is_close * ~self.tags[:, None]).max(axis=0)  # This is faster than argmax.
        if self.margin:
            tags[is_close.sum(axis=0, dtype=np.uint8) > 1] = UNSETTLED
        return tags

    @cached_property
    def _divided_weights(self) -> Floats:
        return self.hidden_weights / np.float32(SHARE_DIVISOR)  # A power of two, so this is exact.

    @cached_property
    def _caches(self) -> "WeakKeyDictionary[WordTable, ShareCache]":
        return WeakKeyDictionary()


class ShareCache:
    """The shares of a word table's words, a row for each word and slot.

    They take too much memory to keep for every word. But the words that a table met first are the
    frequent ones. So theirs are kept, and the others' are made for each batch, in rows that the
    next batch uses again.
    """

    def __init__(self, network: Network) -> None:
        self._network, self._kept = network, 0
        self._first_spare = len(network.steps) * KEPT_WORDS
        self.rows: Shares = np.empty((0, len(network.hidden_bias)), np.int16)

    def find_rows(self, vectors: Vectors, ids_by_slot: list[Ints]) -> list[Ints]:
        """Return each slot's rows of `rows`, which hold until the next call."""
        rare_by_slot = [np.flatnonzero(ids >= KEPT_WORDS) for ids in ids_by_slot]
        self._reserve(self._first_spare + sum(map(len, rare_by_slot)))
        new, spare, found = vectors[self._kept : KEPT_WORDS], self._first_spare, []
        for slot, (ids, rare) in enumerate(zip(ids_by_slot, rare_by_slot, strict=True)):
            self._fill(slot * KEPT_WORDS + self._kept, new, slot)
            self._fill(spare, vectors.take(ids[rare], axis=0), slot)
            found.append(ids + slot * KEPT_WORDS)
            found[slot][rare] = np.arange(spare, spare := spare + len(rare))
        self._kept += len(new)
        return found

    def _fill(self, first_row: int, vectors: Vectors, slot: int) -> None:
        for start in range(0, len(vectors), _AT_ONCE):
            shares = self._network.compute_shares(vectors[start : start + _AT_ONCE], slot)
            self.rows[first_row + start :][: len(shares)] = shares

    def _reserve(self, count: int) -> None:
        """Make room, in rows that start on a line of the processor's cache to spare fetches."""
        if count > len(self.rows):
            # Memory costs nothing until it is written. Growing is so rare that it starts afresh.
            size, width = 2 * count * self.rows.shape[1], self.rows.shape[1]
            flat = np.empty(size + _CACHE_LINE, np.int16)
            start = -flat.ctypes.data % _CACHE_LINE // flat.itemsize
            self.rows, self._kept = flat[start : start + size].reshape(-1, width), 0
