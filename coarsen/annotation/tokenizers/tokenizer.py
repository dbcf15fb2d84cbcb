"""Tokenize by white-space chunk, splitting each distinct chunk only once.

A text is cut at its matches. The stretches between them are tokenized as if they were texts of
their own, and the matches are then put back between their tokens.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coarsen.annotation.tokenizers.markup import list_signs, remove_markup
from coarsen.annotation.tokenizers.tokens import GrowingArray, Tokens, WordTable
from coarsen.core.corpora import CHAT, TWITTER, Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.letters import (
    SPACE,
    Letters,
    join_letters,
    make_spaces_plain,
    rewrite_texts,
    take_bytes,
    to_bytes,
)
from coarsen.core.ragged import Ints, offsets_of, ranges
from coarsen.core.settings import TOKENIZERS

_KEY_BYTES = 16
_MASKS_BY_LENGTH = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * 255).view(np.int64)
_MIXERS = np.int64(0x1E3779B97F4A7C15), np.int64(0x51342543DE82EF95)
_SLOT = np.dtype([("low", np.int64), ("high", np.int64), ("id", np.intp)])
_SLOT_BITS = 20


class ChunkTable(WordTable):
    """Most chunks are short and were seen lately, so their own bytes can find them in an array."""

    def __init__(self) -> None:
        super().__init__()
        self._recent = np.zeros(1 << _SLOT_BITS, _SLOT)

    def encode_texts(self, texts: pa.Array) -> tuple[Ints, Ints]:
        """Return the ids of every `text.split()` end to end, with offsets."""
        letters, text_starts = join_letters(texts)
        make_spaces_plain(letters)
        is_space = letters == SPACE
        edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        starts, lengths = edges[::2], edges[1::2] - edges[::2]

        low, high = _keys(letters, starts, lengths).T
        slots = (low * _MIXERS[0] + high * _MIXERS[1]) >> 64 - _SLOT_BITS
        found = self._recent.take(slots)
        missed = np.flatnonzero((found["low"] != low) | (found["high"] != high))
        spelled = letters[ranges(starts[missed], lengths[missed] + 1)].tobytes()
        found["id"][missed] = self.encode(spelled.decode(errors="surrogatepass").split())

        # Longer chunks can share a key, so they are never remembered.
        short = missed[lengths[missed] < _KEY_BYTES]
        found["low"][short], found["high"][short] = low[short], high[short]
        self._recent.put(slots[short], found.take(short))
        return found["id"].copy(), starts.searchsorted(text_starts)


def _keys(letters: Letters, starts: Ints, lengths: Ints) -> NDArray[np.int64]:
    """Return each chunk's first bytes, inverted. UTF-8 has no 0xFF, so a zero is padding."""
    halves = take_bytes(letters, starts, _KEY_BYTES).view(np.int64).reshape(-1, 2)
    keys: NDArray[np.int64] = ~halves & _MASKS_BY_LENGTH.take(lengths, axis=0, mode="clip")
    return keys


_BRACKETED_NAME = re.compile(r"\[+\w[\w ]*\w\]+")
_NESTED_SET = re.compile(r"(?<!\\)\[\[")


class Protected:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = list(map(_compile, patterns))

    def tokenize(self, texts: Sequence[str], tokenize: Callable[[Sequence[str]], Tokens]) -> Tokens:
        stretches: list[str] = []
        matches: list[str] = []
        first_stretches, before_matches = [], []
        for text in texts:
            first_stretches.append(len(stretches))
            done = 0
            for start, end in self._spans(text):
                before_matches.append(len(stretches))
                stretches.append(text[done:start])
                # With a space in it, a token would be two in the text forms.
                matches.append("_".join(text[start:end].split()))
                done = end
            stretches.append(text[done:])

        tokens = tokenize(stretches)
        firsts = np.array([*first_stretches, len(stretches)])
        ends = tokens.offsets[1:][before_matches]
        ids = np.insert(tokens.ids, ends, tokens.table.encode(matches))
        # Each text has one stretch more than it has matches.
        return Tokens(tokens.table, ids, tokens.offsets[firsts] + firsts - np.arange(len(firsts)))

    def starts_at(self, text: str, place: int) -> bool:
        return any(pattern.match(text, place) for pattern in self._patterns)

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the matches' places. Of two that overlap the earlier wins, and then the longer."""
        found = [match for pattern in self._patterns for match in pattern.finditer(text)]
        done = 0
        for match in sorted(found, key=_earliest_then_longest):
            if match.start() >= done and match[0].strip():
                done = match.end()
                yield match.span()


def _earliest_then_longest(match: re.Match[str]) -> tuple[int, int]:
    return match.start(), -match.end()


def _compile(pattern: str) -> re.Pattern[str]:
    start = f"--protect {pattern!r}"
    if _BRACKETED_NAME.fullmatch(pattern):
        literal = pattern.replace("[", r"\[").replace("]", r"\]")
        raise CoarsenError(
            f"{start} matches each single letter between its brackets, which would cut words "
            f"apart. To match the brackets themselves, write '{literal}'."
        )
    try:
        if _NESTED_SET.search(pattern):  # `re` only warns, and reads it as nobody means it.
            raise re.error("nested set")
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise CoarsenError(
            f"{start} is not a regular expression that Python's re takes: {error}. "
            "Put a backslash before a sign that stands for itself."
        ) from None
    if compiled.fullmatch(""):
        raise CoarsenError(f"{start} matches empty text. Make it need one character or more.")
    return compiled


# Past either limit the caches start afresh, which keeps memory flat and changes no token.
MOST_CACHED_STRINGS = 750_000
MOST_CACHED_CHARACTERS = 16_000_000


class ChunkRules(Protocol):
    signs: bytes | None
    """`prepare` changes only texts that hold one of these. None if it may change any."""

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        """Rewrite the texts so that no chunk's tokens depend on anything outside the chunk."""

    def split(self, chunks: list[str]) -> list[list[str]]:
        """Return the tokens of each chunk."""


class WhiteSpaceRules:
    signs: bytes | None = b""

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        return texts

    def split(self, chunks: list[str]) -> list[list[str]]:
        return [[chunk] for chunk in chunks]


class Tokenizer:
    def __init__(self, name: str, corpus: Corpus, protect: Sequence[str] = ()) -> None:
        """A match of any pattern in `protect` is one token, which no rule sees."""
        self._rules = _rules_named(name, corpus)
        self._protected = Protected(protect) if protect else None
        # A tweet is never HTML, and its own rules decode its entities.
        self._removes_markup = name == "chat" and corpus != TWITTER
        self._has_italics = corpus == CHAT
        self._signs_of_markup = list_signs(has_italics=self._has_italics)
        self._start_afresh()

    def __call__(self, texts: Sequence[str]) -> Tokens:
        texts = self._remove_markup(texts)  # First, since a placeholder may stand within a tag.
        if self._protected:
            return self._protected.tokenize(texts, self._apply_rules)
        return self._apply_rules(texts)

    def tokenize_column(self, texts: pa.Array) -> Tokens:
        """Tokenize Arrow's strings. Where the rules allow it, only a few become Python's."""
        if self._protected or self._rules.signs is None:
            return self(texts.to_pylist())
        signs = self._rules.signs + self._signs_of_markup
        return self._split(
            rewrite_texts(texts, signs, lambda some: self._rules.prepare(self._remove_markup(some)))
        )

    @property
    def cached_strings(self) -> int:
        return max(len(self._chunks), len(self._words))

    def _remove_markup(self, texts: Sequence[str]) -> Sequence[str]:
        if not self._removes_markup:
            return texts
        is_protected = self._protected.starts_at if self._protected else lambda *_: False
        return remove_markup(texts, is_protected, has_italics=self._has_italics)

    def _apply_rules(self, texts: Sequence[str]) -> Tokens:
        return self._split(to_bytes(self._rules.prepare(texts)))

    def _split(self, prepared: pa.Array) -> Tokens:
        if self.cached_strings > MOST_CACHED_STRINGS or self._characters > MOST_CACHED_CHARACTERS:
            self._start_afresh()
        chunk_ids, first_chunks = self._chunks.encode_texts(prepared)
        self._split_new_chunks()

        starts = self._offsets.rows.take(chunk_ids)
        lengths = self._offsets.rows[1:].take(chunk_ids) - starts
        ids = self._word_ids.rows.take(ranges(starts, lengths))
        return Tokens(self._words, ids, offsets_of(lengths)[first_chunks])

    def _start_afresh(self) -> None:
        self._chunks, self._words, self._characters = ChunkTable(), WordTable(), 0
        # The words of chunk i are word_ids[offsets[i] : offsets[i + 1]]. Chunk 0 is empty.
        self._word_ids = GrowingArray(np.zeros(0, np.intp))
        self._offsets = GrowingArray(np.zeros(2, np.intp))

    def _split_new_chunks(self) -> None:
        chunks = self._chunks.words[len(self._offsets.rows) - 1 :].tolist()
        words = self._rules.split(chunks)
        self._offsets.extend(len(self._word_ids.rows) + offsets_of(list(map(len, words)))[1:])
        self._word_ids.extend(self._words.encode(chain.from_iterable(words)))
        self._characters += sum(map(len, chunks))


def _rules_named(name: str, corpus: Corpus) -> ChunkRules:
    # Each module compiles its patterns on import, so only the chosen ones are imported.
    rules: ChunkRules
    if name == "none":
        return WhiteSpaceRules()
    if name == "chat":
        from coarsen.annotation.tokenizers.chat import ChatRules

        rules = ChatRules(corpus)
    elif name == "moses":
        from coarsen.annotation.tokenizers.moses import MosesRules

        rules = MosesRules(corpus)
    else:
        raise CoarsenError(f"There is no tokenizer {name!r}. Choose from: {', '.join(TOKENIZERS)}.")
    if corpus != TWITTER:
        return rules
    from coarsen.annotation.tokenizers.twitter import NormalizingRules

    return NormalizingRules(rules)
