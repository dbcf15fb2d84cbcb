"""Hash dialogues' words, all of a batch at once, so that copies can be found without the text.

Tokens are compared without case, and cut into runs of letters or digits and single signs, since
a tokenizer may split `Done. Next` otherwise than `done. next`.

A sketch is a MinHash of the dialogue's runs of three words. Each of 64 hash functions keeps its
smallest value over those runs. The share of these on which two dialogues agree estimates the share
of runs that they have in common. All arithmetic is on whole numbers, so every machine agrees.

A library would replace only the line that takes the minima. rensa 0.5 is no faster, and
datasketch 2.0 takes ten times as long.
"""

import re
from collections.abc import Sequence
from hashlib import blake2b, shake_128
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.core.ragged import Bools, Ints, Strings, offsets_of, ranges, rows_of

Hashes: TypeAlias = NDArray[np.uint64]

MINIMA = 64
_PIECE = re.compile(r"\w+|\S")
_MULTIPLIERS = np.frombuffer(shake_128(b"coarsen").digest(4 * MINIMA), "<u4") | 1


class Words(NamedTuple):
    """The tokens of some dialogues, none of which is without an utterance."""

    spellings: Strings
    ids: Ints
    """Places in `spellings`, end to end."""
    utterances: Ints
    """Offsets into `ids`."""
    dialogues: Ints
    """Offsets into the utterances."""


class HashedWords:
    def __init__(self, words: Words) -> None:
        used = np.flatnonzero(np.bincount(words.ids))
        cut = [_PIECE.findall(token.casefold()) for token in words.spellings[used].tolist()]
        pieces = list(chain.from_iterable(cut))
        sizes = np.zeros(len(words.spellings), np.int64)
        sizes[used] = list(map(len, cut))
        places = ranges(offsets_of(sizes)[words.ids], sizes[words.ids])

        self._hashes = hash_texts(pieces)[places]
        self._is_word = np.fromiter(map(str.isalnum, pieces), bool, len(pieces))[places]
        self._utterances = offsets_of(sizes[words.ids])[words.utterances]
        self._dialogues = words.dialogues

    def whole(self) -> Hashes:
        """One hash of each dialogue: of all its tokens, and of where its utterances end."""
        return _hash_lists(_hash_lists(self._hashes, self._utterances), self._dialogues)

    def sketches(self, passed_over: Sequence[int]) -> tuple[NDArray[np.uint32], Ints]:
        """Each dialogue's minima and its number of runs, without these utterances."""
        is_used = self._is_word.copy()
        for utterance in passed_over:
            is_used[self._utterances[utterance] : self._utterances[utterance + 1]] = False
        runs, offsets = self._runs_of_three(is_used)
        minima = [np.minimum.reduceat(runs * factor, offsets[:-1]) for factor in _MULTIPLIERS]
        return np.stack(minima, axis=1), np.diff(offsets)

    def _runs_of_three(self, is_used: Bools) -> tuple[NDArray[np.uint32], Ints]:
        """A dialogue of under three words has one run, which is all of it."""
        words = self._hashes[is_used]
        offsets = offsets_of(is_used)[self._utterances[self._dialogues]]
        counts = np.maximum(np.diff(offsets) - 2, 0)
        runs = mix(mix(mix(words[:-2]) + words[1:-1]) + words[2:])[ranges(offsets[:-1], counts)]
        if len(short := np.flatnonzero(counts == 0)):
            runs = np.insert(runs, offsets_of(counts)[short], self.whole()[short])
        return runs.astype(np.uint32), offsets_of(np.maximum(counts, 1))


def hash_texts(texts: list[str]) -> Hashes:
    digests = [blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts]
    return np.frombuffer(b"".join(digests), "<u8")


def mix(values: Hashes) -> Hashes:
    """Let every bit depend on all the others, with SplitMix64's constants."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return (values ^ (values >> 31)).astype(np.uint64, copy=False)


def _hash_lists(values: Hashes, offsets: Ints) -> Hashes:
    """One hash of each list, which depends on the order of its values."""
    positions = (np.arange(1, len(values) + 1) - offsets[rows_of(offsets)]).astype(np.uint64)
    sums = np.cumsum(np.append(np.uint64(0), mix(values + mix(positions))), dtype=np.uint64)
    return np.diff(sums[offsets])
