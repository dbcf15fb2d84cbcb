"""Tokenize by white-space chunk, splitting each distinct chunk only once."""

from collections.abc import Sequence
from itertools import chain
from typing import Protocol

import numpy as np

from coarsen.annotation.tokenizers.chunks import ChunkTable
from coarsen.annotation.tokenizers.protected import Protected
from coarsen.annotation.tokenizers.tokens import Tokens
from coarsen.annotation.tokenizers.word_table import GrowingArray, WordTable
from coarsen.core.corpora import TWITTER, Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import offsets_of, ranges
from coarsen.core.settings import TOKENIZERS

# Past either limit the caches start afresh, which keeps memory flat and changes no token.
MOST_CACHED_STRINGS = 700_000
MOST_CACHED_CHARACTERS = 16_000_000


class ChunkRules(Protocol):
    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        """Rewrite the texts so that no chunk's tokens depend on anything outside the chunk."""

    def split(self, chunks: list[str]) -> list[list[str]]:
        """The tokens of each chunk."""


class WhiteSpaceRules:
    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        return texts

    def split(self, chunks: list[str]) -> list[list[str]]:
        return [[chunk] for chunk in chunks]


class Tokenizer:
    def __init__(self, name: str, corpus: Corpus, protect: Sequence[str] = ()) -> None:
        """A match of any pattern in `protect` is one token, which no rule sees."""
        self._rules = _rules_named(name, corpus)
        self._protected = Protected(protect) if protect else None
        self._start_afresh()

    def __call__(self, texts: Sequence[str]) -> Tokens:
        if self._protected:
            return self._protected.tokenize(texts, self._apply_rules)
        return self._apply_rules(texts)

    def _apply_rules(self, texts: Sequence[str]) -> Tokens:
        cached = max(len(self._chunks), len(self._words))
        if cached > MOST_CACHED_STRINGS or self._characters > MOST_CACHED_CHARACTERS:
            self._start_afresh()
        chunk_ids, first_chunks = self._chunks.encode_texts(self._rules.prepare(texts))
        self._split_new_chunks()

        starts = self._offsets.rows[chunk_ids]
        lengths = self._offsets.rows[chunk_ids + 1] - starts
        ids = self._word_ids.rows[ranges(starts, lengths)]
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
