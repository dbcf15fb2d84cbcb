"""Find people's names in text, with a small network.

A batch of texts is cut into words as one array of characters. Each distinct word gets a vector:
the sum of those of its spelling, its ends and its shape. A gate adds up one number each from a word
and its two neighbours. Only where that sum says that the word could be a name does the network read
it, with three words on each side. A run of likely words is a name if one of them is sure.
Only the marked sign-offs of support staff, such as `^JB`, go by rule. Without a cue, such as a
greeting, the network must be surer where a program or an exclamation is likelier than a person.

Every weight is a whole number and every sum stays below 2^24, so float32 products are exact in any
order. The tables of characters are stored with the weights, since Python's own change with its
version. So the names are the same on every machine. `docs/models.md` has the model's card.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coarsen.core.paths import RESOURCES
from coarsen.core.ragged import Bools, Ints, offsets_of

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
_WORDS_A_TERM = 100  # Texts with a term of computing in this many words are technical.
_CUE_REACH = 16
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BASE = 0xD1342543DE82EF95
_FACTORS = np.cumprod(np.full(_WIDTH, _BASE, np.uint64))
_URL_TAIL = re.compile(r"://[^ \t\r\n]+")
_WITHIN_NAME = re.compile(r"[ \xa0]|[-'’]|(?<=\b[A-Z])\. ?", re.ASCII)
_SIGN_OFF = re.compile(
    r"""
    [\^*/-]
    (?: (?<=[ \n.!?]\^) (?<!grep[ ]\^) (?=[A-Z][A-Za-z]|[a-z]{2}(?![a-z]))  # ^Sam, ^JB or ^jb
      | (?: (?<=[^\n,][ ]\*) | (?<=[^\n][ ]/)(?![A-Z]{3})     # *TMB or /JB, but not /USB
          | (?<=[.!?]-) | (?<=[.!?][ -]-) | (?<=[.!?][ ][ ]-)   # -JB after a sentence
        ) (?:(?<=-)[ ])? (?=[A-Z]{2,3}(?![A-Za-z]))
    )
    (?P<signer> [A-Za-z]{2,19} )
    (?= (?: [ ]{1,2} (?: https?://[!-~]{1,200} | \(?[0-9]/[0-9]\)? ) ){0,2} [ \r]{0,3} \n )
    """,
    re.VERBOSE,
)
_CALL_BEFORE = re.compile(
    r"""
    \b (?: hi | hiya | hey | hello | dear | morning | afternoon | evening | welcome | bye | sorry
         | thanks | thank[ ]you | thx | cheers | regards | best | sincerely
         | mr | mrs | ms | miss | dr | prof | ask | asked | tell | told | ping | cc | contact
         | name[ ]is | name['’]s | named | i['’]?m | i[ ]am | (?:spoke|talk|talked)[ ](?:to|with)
    ) (?:[ ]there|[ ]again)? \W{1,3} \Z
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SIGNED_BEFORE = re.compile(r"(?:\n|[.!?] +|(?<![\w*])[-–—~^*/] ?)\Z", re.ASCII)
_NICKNAME = re.compile(r"\B[a-z][A-Z]|_")
_CODE_OR_CRY = re.compile(r"(?<=[!.'])\w|(?<=\w-)\w|\w+[-.]\w|\w*([a-z])\1\1", re.ASCII)
_EXCLAMATION = re.compile(
    r"roger|kay|ty|oic|bb|gee|boy|man|guy|bud|bru|god|lord|allah|hallelujah"
    r"|(?:jesus ?)?(?:christ)?",
    re.IGNORECASE | re.ASCII,
)


def find_people(texts: Sequence[str], dialogues: Sequence[int] | None = None) -> list[list[Span]]:
    """Return the spans of people's names in each text, in order and without overlaps.

    `dialogues` numbers each text's dialogue, and by default each text is its own. A text's spans
    depend on its dialogue alone. Pass many texts at once: each call has a fixed cost.
    """
    return load_finder().find(texts, dialogues)


class Candidate(NamedTuple):
    """A run of words that is a name, unless its dialogue speaks against it."""

    span: Span
    in_any_dialogue: bool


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
    # A word's hash is a stretch of one running sum, divided by the power at its start.
    powers, inverses = _list_powers(len(codes).bit_length())
    sums = np.cumsum(codes * powers[: len(codes)])
    hashes = (sums.take(starts + lengths - 1) - sums.take(starts - 1)) * inverses.take(starts - 1)
    hashes += gaps
    distinct, ids = np.unique(hashes, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[ids] = np.arange(len(ids))
    return examples, ids


@lru_cache(maxsize=2)
def _list_powers(bits: int) -> NDArray[np.uint64]:
    """Return the first 2^bits powers of the hash's base, and their inverses."""
    bases = np.array([[_BASE], [pow(_BASE, -1, 1 << 64)]], np.uint64)
    return np.cumprod(bases.repeat(1 << bits, axis=1), axis=1)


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
    things: Bools
    """Whether it names a program or a device."""
    first_names: Bools
    """Whether it is a usual first name."""
    costs: Floats
    """Taken off the score for lower case, and for a text with such a term.

    In real chat fewer of those are names than in the training text.
    """
    doubts: Floats
    """Taken off too, for want of a cue: see `_doubt`."""
    thresholds: Floats
    """The scores above which a word could be a name, is likely to be one, and is sure to be."""

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(**arrays)

    def find(
        self, texts: Sequence[str], dialogues: Sequence[int] | None = None
    ) -> list[list[Span]]:
        """Return the spans of people's names in each text."""
        numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        candidates: list[list[Candidate]] = []
        counts = []
        for batch in _split_batches(list(numbers)):
            words = self.split_words(batch)
            known = look_up(self.word_keys, words)
            terms = words.count_by_text(self.technical[known])
            scores = self._score_words(words, known, terms)
            candidates += self._choose_runs(words, known, terms, scores)
            counts.append((terms, words.count_by_text(words.lettered)))
        rows = [numbers[text] for text in texts]
        terms, sizes = np.hstack(counts)[:, rows]
        technical = _mark_technical(terms, sizes, dialogues)
        return [
            [span for span, anywhere in candidates[row] if anywhere or not is_technical]
            if candidates[row]
            else []
            for row, is_technical in zip(rows, technical.tolist(), strict=True)
        ]

    def _score_words(self, words: Words, known: Ints, terms: Ints) -> Floats:
        """Return how much each word looks like part of a name, where it stands."""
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
        faults = ~words.capitalized[words.ids[chosen]], terms[words.rows[chosen]] > 0
        scores[chosen] -= self.costs @ np.array(faults)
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

    def _choose_runs(
        self, words: Words, known: Ints, terms: Ints, scores: Floats
    ) -> list[list[Candidate]]:
        """Return for each text its runs of likely words that hold a sure one."""
        _, likely, sure = self.thresholds.tolist()
        chosen = np.flatnonzero(scores > likely)
        columns = (words.rows, known[words.ids], words.starts, words.ends, scores)
        runs: list[tuple[int, int, int, int, float]] = []
        for run in zip(*(column[chosen].tolist() for column in columns), strict=True):
            if runs and _WITHIN_NAME.fullmatch(words.joined, runs[-1][3], run[2]):
                *first, _, best = runs.pop()
                run = (*first, run[3], max(run[4], best))
            runs.append(run)
        offsets = [*words.text_starts.tolist(), len(words.joined)]
        enough = sure + float(self.doubts.sum())
        found: list[list[Candidate]] = [[] for _ in offsets[1:]]
        for row, word, start, end, score in runs:
            if score > sure and end - start > 1:
                span, alone, among = (start - offsets[row], end - offsets[row]), 0.0, 0.0
                if score <= enough:
                    text = words.joined[offsets[row] : offsets[row + 1] - 1]
                    alone, among = self._doubt(text, span, word, terms[row])
                if score > sure + alone:
                    found[row].append(Candidate(span, score > sure + among))
        return found

    def _doubt(self, text: str, span: Span, word: int, terms: int) -> tuple[float, float]:
        """Return how much surer the network must be of a run: alone, and among technical texts."""
        for_topic, for_first_name, for_thing, for_shape = self.doubts.tolist()
        start, end = span
        name, is_cued = text[start:end], _has_cue(text, start, end)
        if is_cued and not name.islower():
            return 0, 0
        is_one_word = " " not in name
        own = for_thing * _is_exclamation(text, start, end)
        thing = for_thing * bool(is_one_word and self.things[word])
        topic = 0.0
        if not is_cued:
            is_alone = name == text.strip(" .!?") and not self.first_names[word]
            own += for_shape * bool(is_one_word and (is_alone or _CODE_OR_CRY.match(text, start)))
            # A text with a term of its own has paid a part already.
            topic = for_first_name if self.first_names[word] else for_topic
            topic = max(topic - float(self.costs[1]) * bool(terms), 0)
        return own + thing * bool(terms > self.technical[word]), own + thing + topic


def _has_cue(text: str, start: int, end: int) -> bool:
    """Whether this word is greeted, addressed, signed with, listed, or spelt like a nickname."""
    lead, rest = max(start - _CUE_REACH, 0), text[end : end + _CUE_REACH]
    is_listed = text.endswith(", ", 0, start) and rest.startswith(",")
    ends_line = not rest.partition("\n")[0].strip()
    return bool(
        is_listed
        or (start == 0 and rest.lstrip().startswith((":", ",", ";")))
        or _CALL_BEFORE.search(text, lead, start)
        or (ends_line and _SIGNED_BEFORE.search(text, lead, start))
        or _NICKNAME.search(text, start, end)
    )


def _is_exclamation(text: str, start: int, end: int) -> bool:
    """Whether this is "Roger that" or "thanks bud", and not "Roger has it"."""
    if not _EXCLAMATION.fullmatch(text, start, end):
        return False
    opens = start == 0 or text.endswith((", ", ". ", ": ", "! ", "? "), 0, start)
    closes = end == len(text) or text.startswith((*",.!?", " that"), end)
    return text[start].islower() or (opens and closes)


def _mark_technical(terms: Ints, sizes: Ints, dialogues: Sequence[int] | None) -> Bools:
    """Return for each text whether the rest of its dialogue is about computing."""
    if dialogues is None:
        return np.zeros(len(terms), bool)
    owners = np.unique(np.array(dialogues, np.int64), return_inverse=True)[1]
    other_terms, others = (np.bincount(owners, own)[owners] - own for own in (terms, sizes))
    technical: Bools = other_terms * _WORDS_A_TERM > others
    return technical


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
