"""The noun scheme: `TENSE NOUN…` or `TENSE no_nouns`."""

import numpy as np

from coarsen.annotation.lexicon import stop_words
from coarsen.annotation.schemes.coarse import NO_NOUNS, TENSE_TOKENS, Coarse, Found, tense_masks
from coarsen.annotation.schemes.shapes import ADDRESSES, address_kinds
from coarsen.annotation.tagging import IS_NOUN, Tags
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.corpora import UBUNTU, Corpus


class NounScheme:
    def __init__(self, corpus: Corpus) -> None:
        self._stop_words = stop_words(corpus.name)
        self._keeps_addresses = corpus == UBUNTU

    def extract(self, tokens: Tokens, tags: Tags) -> Coarse:
        table = tokens.table
        labels = table.related(self._as_nouns).take(tokens.ids) * IS_NOUN.take(tags)
        if self._keeps_addresses:
            kinds = table.column(address_kinds).take(tokens.ids)
            addresses = np.flatnonzero(kinds != 0)
            labels[addresses] = table.encode(ADDRESSES)[kinds[addresses]]
        positions = np.flatnonzero(labels != 0)
        nouns = Found.at(tokens, positions, labels[positions])
        tenses = table.encode(TENSE_TOKENS)[tense_masks(tags, tokens.offsets)]
        parts = Found.own(tenses), nouns.or_else(table.id_of(NO_NOUNS), len(tokens))
        return Coarse.assemble(table.words, parts, len(tokens))

    def _as_nouns(self, words: list[str]) -> list[str]:
        """Return what each word gives when it is tagged as a noun, or an empty string."""
        lowered = (word.lower() if word.isalpha() else "" for word in words)
        return ["" if word in self._stop_words else word for word in lowered]
