"""Sum up dialogues in a few hashes, a batch at once, so that copies can be found without the text.

Tokens are compared without case, and cut into runs of letters or digits and single signs, since
a tokenizer may split `Done. Next` otherwise than `done. next`.

There are two kinds of sketch. *Minima* are a MinHash of the runs of three words: the share of them
on which two dialogues agree estimates the share of runs that they have in common. That share hides
a short question beside a long passage. So *counters* count the pairs of words by their hashes, and
the differences of two dialogues' counters show how many pairs differ, however many are shared.

All arithmetic is on whole numbers, so every machine agrees. A library would replace only the line
that takes the minima: rensa 0.5 is no faster, and datasketch 2.0 takes ten times as long.
"""

import re
from collections.abc import Iterable
from hashlib import blake2b, shake_128
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.core.ragged import Bools, Ints, Strings, offsets_of, ranges, rows_of

Hashes: TypeAlias = NDArray[np.uint64]

_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_PIECE = re.compile(rf"[^\W{_UNSPACED}]+|\S")
_MULTIPLIERS = np.frombuffer(shake_128(b"coarsen").digest(256), "<u4") | 1
_WORD, _EXACT, _EXACT_IN_CODE, _SHOWS_CODE = 1, 2, 4, 8
_SIGNS = {
    **dict.fromkeys("<>+%&|^~/]}×÷≤≥≠", _EXACT),
    **dict.fromkeys("=[{", _EXACT | _SHOWS_CODE),
    **dict.fromkeys("(`", _SHOWS_CODE),
    **dict.fromkeys("*-!", _EXACT_IN_CODE),
}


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
    """Where a method takes `chosen`, that marks the utterances to use."""

    def __init__(self, words: Words) -> None:
        used = np.flatnonzero(np.bincount(words.ids))
        tokens = words.spellings[used].tolist()
        cut = [_PIECE.findall(token.casefold()) for token in tokens]
        sizes = np.zeros(len(words.spellings), np.int64)
        sizes[used] = list(map(len, cut))
        places = ranges(offsets_of(sizes)[words.ids], sizes[words.ids])

        self._dialogues = words.dialogues
        self._pieces = hash_texts(chain.from_iterable(cut))[places]
        self._kinds = np.fromiter(chain.from_iterable(map(_classify, tokens, cut)), np.uint8)[
            places
        ]
        self._offsets = offsets_of(sizes[words.ids])[words.utterances]
        self._words, self._word_offsets = _select(self._pieces, self._offsets, self._has(_WORD))

    def _has(self, kind: int) -> Bools:
        has_kind: Bools = self._kinds & kind != 0
        return has_kind

    def count_words(self, chosen: Bools) -> Ints:
        return np.diff(offsets_of(np.diff(self._word_offsets) * chosen)[self._dialogues])

    def hash_tokens(self) -> Hashes:
        """Return a hash of each utterance's tokens."""
        return hash_lists(self._pieces, self._offsets)

    def hash_words(self) -> Hashes:
        """Return a hash of each utterance's words."""
        return hash_lists(self._words, self._word_offsets)

    def hash_details(self) -> Hashes:
        """Return a hash of each utterance's numbers and operators, or 0 if it has none."""
        is_code = np.diff(offsets_of(self._has(_SHOWS_CODE))[self._offsets]) > 0
        counts = self._has(_EXACT) | (self._has(_EXACT_IN_CODE) & is_code[rows_of(self._offsets)])
        return hash_lists(*_select(self._pieces, self._offsets, counts))

    def find_minima(self, chosen: Bools, count: int, otherwise: Hashes) -> Hashes:
        """Return a row of minima for each dialogue. One of under three words has `otherwise`."""
        words, offsets = self._choose(self._words, chosen)
        sizes = np.maximum(np.diff(offsets) - 2, 0)
        runs = mix(mix(mix(words[:-2]) + words[1:-1]) + words[2:])[ranges(offsets[:-1], sizes)]
        short = np.flatnonzero(sizes == 0)
        runs32 = np.insert(runs, offsets_of(sizes)[short], otherwise[short]).astype(np.uint32)
        starts = offsets_of(np.maximum(sizes, 1))[:-1]
        minima = [np.minimum.reduceat(runs32 * factor, starts) for factor in _MULTIPLIERS[:count]]
        return mix(np.stack(minima, axis=1).astype(np.uint64))

    def count_pairs(self, chosen: Bools, count: int) -> NDArray[np.uint8]:
        """Return a row of counters for each dialogue. They wrap around at 256."""
        before = np.append(np.uint64(0), self._words)
        before[self._word_offsets] = 0  # No pair spans two utterances, so that one can be put in.
        pairs, offsets = self._choose(mix(mix(before[:-1]) + self._words), chosen)
        places = rows_of(offsets) * count + (pairs % np.uint64(count)).astype(np.int64)
        counts = np.bincount(places, minlength=(len(offsets) - 1) * count)
        return counts.astype(np.uint8).reshape(-1, count)

    def _choose(self, values: Hashes, chosen: Bools) -> tuple[Hashes, Ints]:
        """Return the values of the chosen utterances' words, and each dialogue's offset in them."""
        stays = np.repeat(chosen, np.diff(self._word_offsets))
        return _select(values, self._word_offsets[self._dialogues], stays)


def _classify(token: str, pieces: list[str]) -> list[int]:
    """Return the kind of each piece of a token. A handle or a link has no exact part."""
    kinds = [
        _SIGNS.get(piece) or (piece[0].isalnum() or piece[0] == "_") | _EXACT * piece.isdigit()
        for piece in pieces
    ]
    is_address = len(pieces) > 1 and (token[0] == "@" or "://" in token)
    return [kind & _WORD for kind in kinds] if is_address else kinds


def _select(values: Hashes, offsets: Ints, stays: Bools) -> tuple[Hashes, Ints]:
    return values[stays], offsets_of(stays)[offsets]


def hash_texts(texts: Iterable[str]) -> Hashes:
    digests = [blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts]
    return np.frombuffer(b"".join(digests), "<u8")


def mix(values: Hashes) -> Hashes:
    """Let every bit depend on all the others, with SplitMix64's constants. 0 stays 0."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return (values ^ (values >> 31)).astype(np.uint64, copy=False)


def hash_lists(values: Hashes, offsets: Ints) -> Hashes:
    """Return one hash of each list, which depends on the order of its values. No value gives 0."""
    positions = (np.arange(1, len(values) + 1) - offsets[rows_of(offsets)]).astype(np.uint64)
    return np.diff(sum_up(mix(values + mix(positions)))[offsets])


def sum_up(values: Hashes) -> Hashes:
    """Return the sum of the values before each, and then that of all."""
    return np.cumsum(np.append(np.uint64(0), values), dtype=np.uint64)
