"""What the built-in model sees of a word, hashed with array operations alone."""

import numpy as np
from numpy.typing import NDArray

from coarsen.core.ragged import Ints

Hashes = NDArray[np.uint64]

BUCKET_BITS = 15
_HEAD, _LONGEST_SUFFIX, _LONGEST_PREFIX = 20, 5, 3
FEATURES = _LONGEST_SUFFIX + _LONGEST_PREFIX + 2
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_WEIGHTS = np.cumprod(np.full(_HEAD, 0xD1342543DE82EF95, np.uint64))


def _character_classes() -> NDArray[np.uint16]:
    """One bit a class, for the code points up to U+2000. All later ones count as the last."""
    classes = np.full(0x2001, 1 << 10, np.uint16)
    classes[0], classes[0xC0:], classes[-1] = 0, 1 << 11, 1 << 12
    letters = "abcdefghijklmnopqrstuvwxyz"
    groups = (letters, letters.upper(), "0123456789", "-", ".", "/\\", "_", "'", ":;=", "@")
    for bit, group in enumerate(groups):
        classes[list(map(ord, group))] = 1 << bit
    return classes


_CLASSES = _character_classes()


def featurize(words: list[str]) -> tuple[Hashes, Ints]:
    """For each word, a key for its lower-case spelling, and buckets for its affixes and shape."""
    lowered = list(map(str.lower, words))
    lengths = np.array(list(map(len, words)), np.uint64)
    heads = _code_points(lowered, _HEAD) * _WEIGHTS
    tails = _code_points([word[: -_LONGEST_SUFFIX - 1 : -1] for word in lowered], _LONGEST_SUFFIX)
    features = np.column_stack(
        (
            np.cumsum(tails * _WEIGHTS[:_LONGEST_SUFFIX], axis=1),
            np.cumsum(heads[:, :_LONGEST_PREFIX], axis=1),
            *_shapes(words, lengths),
        )
    )
    salted = (features ^ features >> 32) + _WEIGHTS[:FEATURES]
    return heads.sum(axis=1) + lengths, (salted * _MIXER >> 64 - BUCKET_BITS).astype(np.intp)


def _shapes(words: list[str], lengths: Hashes) -> tuple[Hashes, Hashes]:
    classes = _CLASSES.take(_code_points(words, _HEAD), mode="clip")
    first = classes[:, 0].astype(np.uint64)
    rest = np.bitwise_or.reduce(classes[:, 1:], axis=1).astype(np.uint64)
    return first << 16 | rest, first << 16 | np.minimum(lengths, 14)


def _code_points(words: list[str], width: int) -> NDArray[np.uint32]:
    """Each word cut or padded with zeros to the width."""
    return np.array(words, f"U{width}").view(np.uint32).reshape(len(words), width)
