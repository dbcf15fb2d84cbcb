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
from functools import cache, lru_cache, partial
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.annotation.tokenizers.tokenizer import (
    MOST_CACHED_CHARACTERS,
    MOST_CACHED_STRINGS,
    ChunkTable,
)
from coarsen.core.letters import to_bytes
from coarsen.core.paths import RESOURCES
from coarsen.core.ragged import Ints, offsets_of, ranges

Directions: TypeAlias = NDArray[np.float32]
"""Rows of whole numbers, each of about the length `UNIT`, or all zero."""

WEIGHTS = RESOURCES / "vectors.npz"
UNIT = 2048
ALIKE = UNIT * UNIT
"""The product of a direction with itself, which stands for a cosine of 1."""

_NO_WORDS = re.compile(r"(?:https?:|www\.)\S*|<\w+>|&(?:amp|lt|gt|quot);|\^\w+|\*\*unknown\*\*")
_WORD_OR_LINE_END = re.compile(r"[a-z0-9]+(?:'[a-z]+)?|[$£€%\n]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST_CHUNK, _LONGEST_WORD = 200, 24
_FEWEST_WORDS = 5
_PIECES_A_CHUNK = 8
_PIECES_A_MESSAGE = 256  # Their sum fits in 16 bits.
_MESSAGES_AT_ONCE = 256  # Their sums stay in the processor's cache.


def split_words(text: str) -> list[str]:
    """Return the words that count, in lower case and without accents."""
    return [word for word in _split_chunks(text.split()) if word != "\n"]


def _split_chunks(chunks: list[str]) -> list[str]:
    """Return the words of many runs between spaces, with a line end after those of each."""
    text = "".join(["\n" if "@" in each else each[:_LONGEST_CHUNK] + "\n" for each in chunks])
    text = _ACCENTS.sub("", unicodedata.normalize("NFD", text.lower())).replace("’", "'")
    words = _WORD_OR_LINE_END.findall(_NO_WORDS.sub(" ", text))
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
    pieces, opening = [], ""
    while word:
        end = len(word)
        while end and opening + word[:end] not in rows:
            end -= 1
        if end:
            pieces.append(rows[opening + word[:end]])
        word, opening = word[end or 1 :], "##"
    return pieces


class Embedder:
    """Gives messages their directions. It spells each distinct run between spaces only once."""

    def __init__(self, vectors: WordVectors | None = None) -> None:
        self.vectors = vectors or builtin_vectors()
        self._spell = lru_cache(1 << 17)(partial(spell, rows={**self.vectors.rows, "\n": 0}))
        self._chunks, self._characters = ChunkTable(), 0

    def embed(self, texts: Sequence[str]) -> Directions:
        if len(self._chunks) > MOST_CACHED_STRINGS or self._characters > MOST_CACHED_CHARACTERS:
            self._chunks, self._characters = ChunkTable(), 0
        ids, first_chunks = self._chunks.encode_texts(to_bytes(texts))
        spelt = self._chunks.column(self._spell_chunks)
        counts = spelt[ids, -1]
        pieces = spelt.ravel()[ranges(ids * spelt.shape[1], counts)]
        return self._add_up(pieces, offsets_of(counts)[first_chunks])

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
        """Return a row for each chunk, with its first pieces and in the last place their number."""
        self._characters += sum(map(len, chunks))
        pieces = np.fromiter(
            chain.from_iterable(map(self._spell, _split_chunks(chunks))), np.uint16
        )
        ends = np.flatnonzero(pieces == 0)
        starts = np.concatenate(([0], ends[:-1] + 1))
        spelt = pieces.take(starts[:, None] + np.arange(_PIECES_A_CHUNK + 1), mode="clip")
        spelt[:, -1] = (ends - starts).clip(max=_PIECES_A_CHUNK)
        return spelt
