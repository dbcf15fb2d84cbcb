"""Turn a message into a vector, so that messages about one thing point the same way.

A message's vector is the sum of its words'. A word that the vocabulary lacks is spelt from pieces
that it has. Links, handles, numbers, placeholders and signatures count for nothing.

Every weight is a whole number, and a direction is rounded to whole numbers at the length `UNIT`.
No sum in the product of two directions then reaches 2^24, so float32 gives it exactly in any order.
A similarity is therefore the same on every machine, and whatever else is in the batch.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.annotation.tokenizers import Tokenizer
from coarsen.core.corpora import CHAT
from coarsen.core.paths import RESOURCES
from coarsen.core.ragged import Ints, offsets_of

Directions: TypeAlias = NDArray[np.float32]
"""Rows of whole numbers, each of about the length `UNIT`, or all zero."""

WEIGHTS = RESOURCES / "vectors.npz"
UNIT = 2048
ALIKE = UNIT * UNIT
"""The product of a direction with itself, which stands for a cosine of 1."""

_NO_WORDS = re.compile(
    r"(?:https?:|www\.)\S*|^\S*@\S*|<\w+>|&(?:amp|lt|gt|quot);|\^\w+|\*\*unknown\*\*|__eo[ut]__"
)
_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)?|[$£€%]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST_CHUNK, _LONGEST_WORD = 200, 24
_FEWEST_WORDS = 5
_PIECES_A_CHUNK = 8
_PIECES_A_MESSAGE = 256  # Their sum fits in 16 bits.
_MESSAGES_AT_ONCE = 256  # Their sums stay in the processor's cache.


def split_words(text: str) -> list[str]:
    """Return the words that count, in lower case and without accents."""
    words = []
    for chunk in text.lower().split():
        chunk = chunk[:_LONGEST_CHUNK]
        if not chunk.isascii():
            chunk = _ACCENTS.sub("", unicodedata.normalize("NFD", chunk)).replace("’", "'")
        words += _WORD.findall(_NO_WORDS.sub(" ", chunk))
    return [word for word in words if len(word) <= _LONGEST_WORD and not word.isdigit()]


def to_directions(vectors: NDArray[Any]) -> Directions:
    """Scale rows of whole numbers to the length `UNIT`. Every step rounds alike on all machines."""
    exact = vectors.astype(np.float64)
    exact *= (UNIT / np.sqrt(np.einsum("ij,ij->i", exact, exact).clip(1)))[:, None]
    return np.rint(exact, out=exact).astype(np.float32)


class WordVectors(NamedTuple):
    rows: dict[str, int]
    """A piece that continues a word opens with `##`. Row 0 is all zero, and stands for none."""
    table: NDArray[np.int16]
    digest: str

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            words, table = arrays["words"].tobytes(), arrays["table"]
        rows = {word: row for row, word in enumerate(words.decode().split("\n"))}
        return cls(rows, table.astype(np.int16), sha256(words + table.tobytes()).hexdigest())


@cache
def builtin_vectors() -> WordVectors:
    return WordVectors.load()


def spell(word: str, rows: dict[str, int]) -> list[int]:
    """Return the rows of a word's pieces, taking the longest that fits each time."""
    pieces, start = [], 0
    while start < len(word):
        opening = "##" if start else ""
        ends = (end for end in range(len(word), start, -1) if opening + word[start:end] in rows)
        if end := next(ends, 0):
            pieces.append(rows[opening + word[start:end]])
        start = end or start + 1
    return pieces


class Embedder:
    """Gives messages their directions. It spells each distinct run between spaces only once."""

    def __init__(self, vectors: WordVectors | None = None) -> None:
        self.vectors = vectors or builtin_vectors()

    @cached_property
    def _split_chunks(self) -> Tokenizer:
        return Tokenizer("none", CHAT)

    def embed(self, texts: Sequence[str]) -> Directions:
        chunks = self._split_chunks(texts)
        padded = chunks.table.column(self._spell_chunks)[chunks.ids]
        offsets = offsets_of(np.count_nonzero(padded, axis=1))[chunks.offsets]
        return self._add_up(padded[padded > 0], offsets)

    def choose_typical(self, texts: Sequence[str], count: int) -> list[str]:
        """Return texts near the middle of all, and unlike each other. Short ones come last."""
        directions = self.embed(texts)
        middle = to_directions(directions.sum(axis=0, dtype=np.int64, keepdims=True))[0]
        are_short = [len(split_words(text)) < _FEWEST_WORDS for text in texts]
        chosen: list[int] = []
        for row in np.lexsort((-(directions @ middle), are_short)).tolist():
            if len(chosen) < count and (directions[chosen] @ directions[row] < 0.9 * ALIKE).all():
                chosen.append(row)
        return [texts[row] for row in chosen]

    def _add_up(self, pieces: Ints, offsets: Ints) -> Directions:
        """Add the first pieces of many messages at once, then their second pieces, and so on."""
        table, lengths = self.vectors.table, np.diff(offsets).clip(max=_PIECES_A_MESSAGE)
        directions = np.empty((len(lengths), table.shape[1]), np.float32)
        longest_first = np.argsort(-lengths)
        for first in range(0, len(lengths), _MESSAGES_AT_ONCE):
            block = longest_first[first : first + _MESSAGES_AT_ONCE]
            places = np.arange(lengths[block[0]])[:, None]
            by_place = pieces.take(offsets[block] + places, mode="clip")
            sums = np.zeros((len(block), table.shape[1]), np.int16)
            for rows, count in zip(by_place, (places < lengths[block]).sum(axis=1), strict=True):
                sums[:count] += table.take(rows[:count], axis=0)
            directions[block] = to_directions(sums)
        return directions

    def _spell_chunks(self, chunks: list[str]) -> Ints:
        rows, spelt = self.vectors.rows, np.zeros((len(chunks), _PIECES_A_CHUNK), np.uint16)
        for padded, chunk in zip(spelt, chunks, strict=True):
            pieces = [piece for word in split_words(chunk) for piece in spell(word, rows)]
            padded[: len(pieces)] = pieces[:_PIECES_A_CHUNK]
        return spelt
