"""Find people's names in text, with a small network.

A batch of texts is cut into words as one array of characters. Each distinct word gets a vector:
the sum of those of its spelling, its ends and its shape. A gate adds up one number each from a word
and its two neighbours. Only where that sum says that the word could be a name does the network read
it, with three words on each side. A run of likely words is a name if one of them is sure.
Only the marked sign-offs of support staff, such as `^JB`, go by rule.

Every weight is a whole number and every sum stays below 2^24, so float32 products are exact in any
order. The tables of characters are stored with the weights, since Python's own change with its
version. So the names are the same on every machine. `docs/names.md` is the model's card.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coarsen.core.paths import RESOURCES
from coarsen.core.ragged import Bools, Ints, offsets_of, ranges

Span = tuple[int, int]
Floats = NDArray[np.float32]

WEIGHTS = RESOURCES / "names.npz"
REACH = 3
"""The network reads this many words on each side."""
WINDOW = np.arange(-REACH, REACH + 1)
BUCKET_BITS = 14
STYLES = 6
"""Texts are told apart by the share of their words that have a capital."""
WORD_STEP = 12
"""Spellings' vectors are stored coarsely, in steps of this size, so that the file stays small."""
LARGEST_INPUT, LARGEST_ACTIVATION, HIDDEN_DIVISOR = 255, 511, 256

# The kinds of character, a bit each. Those from LOWER up make words. SILENT ones are skipped.
SPACE, SILENT, SIGN, LOWER, UPPER, DIGIT, UNDERSCORE, AT, FOREIGN = 0, 1, 2, 4, 8, 16, 32, 64, 128

_WIDTH = 20  # A word of this many characters is no name.
_CHARACTERS_AT_ONCE = 250_000
_WORDS_AT_ONCE = 1024  # Their windows stay in the processor's cache.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FACTORS = np.cumprod(np.full(_WIDTH, 0xD1342543DE82EF95, np.uint64))
_URL_TAIL = re.compile(r"://[^ \t\r\n]+")
_WITHIN_NAME = re.compile(r"[ \xa0]|[-'’]|(?<=\b[A-Z])\. ?", re.ASCII)
_SIGN_OFF = re.compile(
    r"""
    [\^*/-]
    (?: (?<=[ \n.!?]\^) (?=[A-Z][A-Za-z]|[a-z]{2}(?![a-z]))  # ^Sam, ^JB or ^jb
      | (?: (?<=[^\n][ ]\*) | (?<=[^\n][ ]/)(?![A-Z]{3})      # *TMB or /JB, but not /USB
          | (?<=[.!?]-) | (?<=[.!?][ -]-) | (?<=[.!?][ ][ ]-)   # -JB after a sentence
        ) (?:(?<=-)[ ])? (?=[A-Z]{2,3}(?![A-Za-z]))
    )
    (?P<signer> [A-Za-z]{2,19} )
    (?= (?: [ ]{1,2} (?: https?://[!-~]{1,200} | \(?[0-9]/[0-9]\)? ) ){0,2} [ \r]{0,3} \n )
    """,
    re.VERBOSE,
)


def find_people(texts: Sequence[str]) -> list[list[Span]]:
    """Return the spans of people's names in each text, in order and without overlaps.

    A text's spans depend on that text alone. Pass many texts at once: each call has a fixed cost.
    """
    return load_finder().find(texts)


@dataclass(frozen=True)
class Words:
    """The words and signs of some texts, which are joined by line breaks."""

    joined: str
    text_starts: Ints
    starts: Ints
    ends: Ints
    rows: Ints
    """The text that each word is in."""
    ids: Ints
    """Each word's place in the arrays below, which describe the distinct words."""
    keys: NDArray[np.uint32]
    """A hash of the spelling, without case or accents."""
    head_keys: NDArray[np.uint32]
    """The same, up to a capital within the word: `Joan` for `JoanO`."""
    buckets: Ints
    """Hashes of the shape, and of the first and last letters."""
    lettered: Bools
    capitalized: Bools

    def count_by_text(self, marked: Bools) -> Ints:
        """Return how many words of each text are among these distinct ones."""
        return np.bincount(self.rows[marked[self.ids]], minlength=len(self.text_starts))

    def measure_styles(self) -> Ints:
        """Return for each text how much of it has capitals, from 0 for none to `STYLES - 1`."""
        words, capitals = self.count_by_text(self.lettered), self.count_by_text(self.capitalized)
        styles: Ints = -(-(STYLES - 1) * capitals // np.maximum(words, 1))
        return styles

    def pad_texts(self) -> tuple[Ints, Ints]:
        """Return the ids with enough -1 around each text for a window, and each word's place."""
        places = np.arange(len(self.ids)) + REACH * (self.rows + 1)
        padded = np.full(len(self.ids) + REACH * (len(self.text_starts) + 1), -1)
        padded[places] = self.ids
        return padded, places


@dataclass(frozen=True, eq=False)
class Alphabet:
    """What each character is. Those past the tables' end count as the last one."""

    kinds: NDArray[np.uint8]
    plain: NDArray[np.uint16]
    """The character in lower case and without accents."""

    def split_words(self, texts: Sequence[str]) -> Words:
        """Cut the texts into words and signs. A handle or a URL is one word."""
        joined = "\n".join(["", *texts, ""])
        codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4").copy()
        for url in _URL_TAIL.finditer(joined):
            codes[url.start() : url.end()] = ord("@")
        kinds = self.kinds.take(codes, mode="clip")
        heard = np.flatnonzero(kinds != SILENT)
        if len(heard) < len(codes):
            codes, kinds = codes[heard], kinds[heard]
        glued = (kinds[1:] >= LOWER) & (kinds[:-1] >= LOWER)
        starts = np.flatnonzero((kinds[1:] != SPACE) & ~glued) + 1
        ends = np.flatnonzero((kinds[:-1] != SPACE) & ~glued) + 1
        lengths = np.minimum(ends - starts, _WIDTH)
        # What comes before a word is part of its shape: nothing, a space or a line break.
        gaps = (kinds[starts - 1] == SPACE).astype(np.uint64) + (codes[starts - 1] == ord("\n"))
        examples, ids = _number_words(codes, starts, lengths, gaps)
        text_starts = _locate_texts(texts)
        first_words = np.searchsorted(heard.take(starts), text_starts)
        return Words(
            joined,
            text_starts[:-1],
            heard.take(starts),
            heard.take(ends),
            np.repeat(np.arange(len(texts)), np.diff(first_words)),
            ids,
            *self._describe(codes, starts[examples], lengths[examples], gaps[examples]),
        )

    def _describe(
        self, codes: Ints, starts: Ints, lengths: Ints, gaps: NDArray[np.uint64]
    ) -> tuple[NDArray[np.uint32], NDArray[np.uint32], Ints, Bools, Bools]:
        """Return the last five fields of `Words`. In the arrays here, a word is a column."""
        places, columns = np.arange(_WIDTH)[:, None], np.arange(len(starts))
        letters = codes.take(starts + places, mode="clip") * (places < lengths)
        kinds = self.kinds.take(letters, mode="clip")
        first, rest = kinds[0], np.bitwise_or.reduce(kinds[1:])
        # The letters of a handle or a URL say nothing about the words around it.
        plain = self.plain.take(letters, mode="clip") * ((first | rest) & AT == 0)
        prefixes = np.cumsum(plain * _FACTORS[:, None], axis=0)
        last = lengths - 1 - places[:4]
        suffixes = np.cumsum(plain[last, columns] * (last >= 0) * _FACTORS[:4, None], axis=0)
        humps = (kinds[:-1] == LOWER) & (kinds[1:] == UPPER)
        humps[-1] = True
        shapes = first.astype(np.uint64) << 8 | rest
        sizes = np.minimum(lengths, 12).astype(np.uint64)
        features = np.vstack((shapes << 2 | gaps, shapes << 4 | sizes, prefixes[1:4], suffixes))
        salted = (features ^ features >> 32) + _FACTORS[: len(features), None]
        lettered = (first & (LOWER | UPPER) > 0) & (rest & AT == 0) & (lengths < _WIDTH)
        return (
            _shorten(prefixes[-1]),
            _shorten(prefixes[humps.argmax(axis=0), columns]),
            (salted * _MIXER >> 64 - BUCKET_BITS).astype(np.intp),
            lettered,
            lettered & (first & UPPER > 0),
        )


def _number_words(
    codes: Ints, starts: Ints, lengths: Ints, gaps: NDArray[np.uint64]
) -> tuple[Ints, Ints]:
    """Return the place of one example of each distinct word, and every word's number."""
    places = ranges(starts, lengths)
    terms = codes.take(places) * _FACTORS.take(places - np.repeat(starts, lengths))
    hashes = np.add.reduceat(terms, offsets_of(lengths)[:-1]) + gaps
    distinct, ids = np.unique(hashes, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[ids] = np.arange(len(ids))
    return examples, ids


def _shorten(hashes: NDArray[np.uint64]) -> NDArray[np.uint32]:
    return ((hashes ^ hashes >> 32) * _MIXER >> 32).astype(np.uint32)


def look_up(known_keys: NDArray[np.uint32], words: Words) -> Ints:
    """Return each distinct word's row among the sorted keys, or else its head's, or else -1."""
    rows = np.full(len(words.keys), -1)
    for keys in (words.keys, words.head_keys):
        missing = np.flatnonzero(rows < 0)
        found = np.searchsorted(known_keys, keys[missing])
        rows[missing] = np.where(known_keys.take(found, mode="clip") == keys[missing], found, -1)
    return rows


@dataclass(frozen=True, eq=False)
class Finder(Alphabet):
    """The arrays of the model's file."""

    word_keys: NDArray[np.uint32]
    word_vectors: NDArray[np.int8]
    """A row for each key, and a last one for unknown words."""
    bucket_vectors: NDArray[np.int8]
    gate_weights: Floats
    hidden_weights: Floats
    style_biases: Floats
    output_weights: Floats
    technical: Bools
    """For each row of `word_vectors`, whether the word is a term of computing."""
    costs: Floats
    """Taken off the score for lower case, and for a text with such a term.

    In real chat fewer of those are names than in the training text.
    """
    thresholds: Floats
    """The scores above which a word could be a name, is likely to be one, and is sure to be."""

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(**arrays)

    def find(self, texts: Sequence[str]) -> list[list[Span]]:
        """Return the spans of people's names in each text."""
        found: list[list[Span]] = []
        for batch in _split_batches(texts):
            words = self.split_words(batch)
            found += self._join_names(words, self.score_words(words))
        return found

    def score_words(self, words: Words) -> Floats:
        """Return how much each word looks like part of a name, where it stands."""
        known = look_up(self.word_keys, words)
        vectors = self._embed(words, known)
        padded, places = words.pad_texts()
        before, own, after = self.gate_weights @ vectors.T
        sums = before.take(padded[:-2]) + own.take(padded[1:-1]) + after.take(padded[2:])
        hints = sums.take(places - 1)
        chosen = np.flatnonzero((hints > self.thresholds[0]) & words.lettered[words.ids])
        windows = padded[places[chosen, None] + WINDOW]
        styles = words.measure_styles()[words.rows[chosen]]
        scores = np.full(len(words.ids), -np.inf, np.float32)
        for start in range(0, len(chosen), _WORDS_AT_ONCE):
            block = slice(start, start + _WORDS_AT_ONCE)
            inputs = vectors.take(windows[block], axis=0).reshape(-1, len(self.hidden_weights))
            hidden = inputs @ self.hidden_weights
            hidden += self.style_biases.take(styles[block], axis=0)
            hidden /= HIDDEN_DIVISOR
            np.floor(hidden.clip(0, LARGEST_ACTIVATION, out=hidden), out=hidden)
            scores[chosen[block]] = hidden @ self.output_weights
        on_computing = words.count_by_text(self.technical[known]) > 0
        doubts = ~words.capitalized[words.ids[chosen]], on_computing[words.rows[chosen]]
        scores[chosen] -= self.costs @ np.array(doubts)
        signers = [match.start("signer") for match in _SIGN_OFF.finditer(words.joined)]
        signed = np.searchsorted(words.ends, signers, side="right")
        scores[signed[words.lettered[words.ids[signed]]]] = np.inf
        return scores

    def _embed(self, words: Words, known: Ints) -> Floats:
        """Return a vector for each distinct word, and zeros for the edge of a text."""
        vectors = np.zeros((len(words.keys) + 1, self.bucket_vectors.shape[1]), np.int16)
        spellings = self.word_vectors.take(known, axis=0)
        vectors[:-1, : spellings.shape[1]] = spellings * np.int16(WORD_STEP)
        for buckets in words.buckets:
            vectors[:-1] += self.bucket_vectors.take(buckets, axis=0)
        return vectors.clip(-LARGEST_INPUT, LARGEST_INPUT).astype(np.float32)

    def _join_names(self, words: Words, scores: Floats) -> list[list[Span]]:
        """Return for each text its runs of likely words that hold a sure one."""
        _, likely, sure = self.thresholds.tolist()
        chosen = np.flatnonzero(scores > likely)
        columns = (words.rows, words.starts, words.ends, scores)
        runs: list[tuple[int, int, int, float]] = []
        for row, start, end, score in zip(*(c[chosen].tolist() for c in columns), strict=True):
            if runs and _WITHIN_NAME.fullmatch(words.joined, runs[-1][2], start):
                _, start, _, best = runs.pop()
                score = max(score, best)
            runs.append((row, start, end, score))
        offsets = words.text_starts.tolist()
        spans: list[list[Span]] = [[] for _ in offsets]
        for row, start, end, score in runs:
            if score > sure and end - start > 1:
                spans[row].append((start - offsets[row], end - offsets[row]))
        return spans


@cache
def load_finder() -> Finder:
    """Return the model that ships with coarsen."""
    return Finder.load(WEIGHTS)


def _locate_texts(texts: Sequence[str]) -> Ints:
    """Return where each text starts once all are joined, and where another would."""
    return offsets_of(np.fromiter(map(len, texts), np.intp, len(texts)) + 1) + 1


def _split_batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yield the texts in runs whose arrays stay small."""
    blocks = _locate_texts(texts)[:-1] // _CHARACTERS_AT_ONCE
    cuts = [0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), len(texts)]
    return (texts[start:end] for start, end in pairwise(cuts))
