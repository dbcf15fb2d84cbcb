"""Tag with the built-in model, in three steps of which each costs more than the one before.

Frequent words that practically always have one tag are given it. A small network tags the other
tokens where it is sure, and a large one tags what is left. Both networks read the same vector for a
word: the sum of those of its spelling, affixes and shapes.
"""

import hashlib
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from coarsen.annotation.tagging.network import UNSETTLED, Network, Vectors
from coarsen.annotation.tagging.tagset import Tags
from coarsen.annotation.tokenizers import Tokens, look_up
from coarsen.core.paths import RESOURCES
from coarsen.core.ragged import Ints

Hashes = NDArray[np.uint64]

WEIGHTS = RESOURCES / "tagger.npz"
REACH = 3
"""The widest window holds this many words on each side."""
WINDOW = 2 * REACH + 1

BUCKET_BITS = 15
_HEAD, _LONGEST_SUFFIX, _LONGEST_PREFIX = 20, 5, 3
FEATURES = _LONGEST_SUFFIX + _LONGEST_PREFIX + 2
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HASH_FACTORS = np.cumprod(np.full(_HEAD, 0xD1342543DE82EF95, np.uint64))


@dataclass(frozen=True, eq=False)
class BuiltinModel:
    word_keys: Hashes
    """Sorted. A word that is not here takes the last of the word vectors."""
    word_vectors: NDArray[np.int8]
    feature_vectors: NDArray[np.int8]
    settled_words: NDArray[np.str_]
    """Words that have the same tag in any context, and so skip the networks."""
    settled_tags: Tags
    networks: tuple[Network, ...]
    """In the order in which they are asked. The last has no margin, and so settles every tag."""

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            networks = tuple(
                Network(*(arrays[f"{number}.{field.name}"] for field in fields(Network)))
                for number in range(sum(name.endswith(".steps") for name in arrays))
            )
            return cls(**{n: arrays[n] for n in arrays if "." not in n}, networks=networks)

    def list_arrays(self) -> dict[str, NDArray[Any]]:
        """Return all the weights, by their names in the file."""
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        for number, network in enumerate(arrays.pop("networks")):
            arrays |= {f"{number}.{f.name}": getattr(network, f.name) for f in fields(network)}
        return arrays

    @cached_property
    def identity(self) -> str:
        digest = hashlib.sha256()
        for array in self.list_arrays().values():
            digest.update(array.tobytes())
        return f"builtin-{digest.hexdigest()[:16]}"

    def tag(self, tokens: Tokens) -> Tags:
        table, (padded, places) = tokens.table, with_gaps(tokens)
        vectors = table.column(self.embed)
        tags: Tags = table.folded_column(self._find_settled_tags).take(tokens.ids)
        for network in self.networks:
            unsettled = np.flatnonzero(tags == UNSETTLED)
            tags[unsettled] = network.tag(table, vectors, padded, places.take(unsettled))
        return tags

    def embed(self, words: list[str]) -> Vectors:
        """Return the sum of the vectors of each word's spelling, affixes and shapes."""
        keys, buckets = featurize(words)
        vectors = self.word_vectors.take(word_rows(self.word_keys, keys), axis=0).astype(np.int16)
        for feature in buckets.T:
            vectors += self.feature_vectors.take(feature, axis=0)
        return vectors

    def _find_settled_tags(self, words: list[str]) -> Ints:
        return look_up(words, self._settled_by_word, UNSETTLED, np.uint8)

    @cached_property
    def _settled_by_word(self) -> dict[str, int]:
        return dict(zip(self.settled_words.tolist(), self.settled_tags.tolist(), strict=True))


def word_rows(word_keys: Hashes, keys: Hashes) -> Ints:
    """Return where each key stands among the sorted `word_keys`, or their count if it is absent."""
    rows = np.searchsorted(word_keys, keys)
    return np.where(word_keys.take(rows, mode="clip") == keys, rows, len(word_keys))


def with_gaps(tokens: Tokens) -> tuple[Ints, Ints]:
    """Return the ids with empty words around each utterance, and each token's place among them."""
    places = np.repeat(REACH * np.arange(1, len(tokens) + 1), np.diff(tokens.offsets))
    places += np.arange(len(places))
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
