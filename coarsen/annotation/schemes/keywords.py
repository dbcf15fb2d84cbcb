"""The keywords scheme: `TENSE KEYWORD…` or `TENSE no_keywords`. It needs no lexicon.

The keywords are the lemmas of the verbs and nouns, in the sentence's order, without repeats, stop
words and light verbs. A technical name such as `ext4` or `xorg.conf` counts whatever its tag.
"""

import re
from functools import lru_cache

import numpy as np

from coarsen.annotation.lemmas import irregular_infinitives, noun_lemma, verb_lemma
from coarsen.annotation.lexicon import stop_words
from coarsen.annotation.schemes.coarse import NO_KEYWORDS, TENSE_TOKENS, Coarse, Found, tense_masks
from coarsen.annotation.tagging import TAGS, Tags
from coarsen.annotation.tokenizers import Tokens, WordTable
from coarsen.core.ragged import Ints

_NOTHING, _NOUN, _PLURAL, _INFINITIVE, _CONJUGATED = _KINDS = range(5)
_KINDS_BY_TAG = {
    **dict.fromkeys(("NN", "NNP"), _NOUN),
    **dict.fromkeys(("NNS", "NNPS"), _PLURAL),
    **dict.fromkeys(("VB", "VBP"), _INFINITIVE),
    **dict.fromkeys(("VBD", "VBG", "VBN", "VBZ"), _CONJUGATED),
}
_KIND_OF_TAG = np.array([_KINDS_BY_TAG.get(tag, _NOTHING) for tag in TAGS], np.uint8)

_NO_WORD, _NEGATION, _PLAIN, _TECHNICAL = range(4)
_WORD = re.compile(r"(?!www\.)(?=.{2,40}$)(?=.*[^\W\d_])\.?[^\W_]+(?:[-._]+[^\W_]+)*(?:\+\+\d*|#)?")
_QUANTITY = re.compile(r"[\d.,-]+(?:[a-z]{1,2}|[kmg]bps|[kmg]hz|ish|(?:min|hr|day|yr|sec|hour)s?)")
_NAME = re.compile(r"[a-z][a-z-]*\d.*|\.?[a-z][\w-]+(?:\.[a-z]\w*)+|.*[+#]")


class KeywordsScheme:
    def __init__(self) -> None:
        # A word that spelt one of the scheme's own tokens would seem to have no source.
        self._stop_words = stop_words("chat") | {*TENSE_TOKENS, NO_KEYWORDS}
        self._light_verbs = stop_words("light-verbs")
        self._cached_keyword = lru_cache(maxsize=1 << 17)(self._make_keyword)

    def extract(self, tokens: Tokens, tags: Tags) -> Coarse:
        table = tokens.table
        shapes, kinds = table.column(_classify_shapes)[tokens.ids], _KIND_OF_TAG.take(tags)
        kinds[shapes == _TECHNICAL] = _NOUN
        positions = np.flatnonzero((shapes >= _PLAIN) & (kinds != _NOTHING))
        # Of `haven 't`, the first token is no word.
        positions = positions[
            table.column(_classify_shapes)[tokens.neighbours(positions, 1)] != _NEGATION
        ]

        uses = tokens.ids[positions] * len(_KINDS) + kinds[positions]
        distinct, which = np.unique(uses, return_inverse=True)
        ids, distinct_kinds = np.divmod(distinct, len(_KINDS))
        words = map(self._cached_keyword, table.words[ids].tolist(), distinct_kinds.tolist())
        # Lemmas get a table of their own, so that the tagger does not take them for new words.
        lemmas = WordTable()
        labels = lemmas.encode(words)[which]

        keywords = Found.at(tokens, positions[labels > 0], labels[labels > 0])
        tenses = lemmas.encode(TENSE_TOKENS)[tense_masks(tags, tokens.offsets)]
        parts = Found.own(tenses), keywords.or_else(lemmas.id_of(NO_KEYWORDS), len(tokens))
        return Coarse.assemble(lemmas.words, parts, len(tokens))

    def _make_keyword(self, word: str, kind: int) -> str:
        """Return the keyword that the word gives when it is of this kind, or an empty string."""
        lemma = word = word.lower()
        if kind == _PLURAL:
            lemma = noun_lemma(word)
        elif kind == _CONJUGATED:
            lemma = verb_lemma(word)
        elif kind == _INFINITIVE:
            lemma = irregular_infinitives().get(word, word)  # am, are
        is_light = kind in (_INFINITIVE, _CONJUGATED) and lemma in self._light_verbs
        return "" if is_light or not self._stop_words.isdisjoint((word, lemma)) else lemma


def _classify_shapes(words: list[str]) -> Ints:
    return np.array(list(map(_classify_shape, words)), np.uint8)


def _classify_shape(word: str) -> int:
    if word.isalpha() and word.isascii():
        return _PLAIN if 1 < len(word) <= 40 else _NO_WORD
    word = word.lower()
    if word in ("'t", "’t"):
        return _NEGATION
    if not _WORD.fullmatch(word) or _QUANTITY.fullmatch(word):
        return _NO_WORD
    return _TECHNICAL if _NAME.fullmatch(word) else _PLAIN
