"""General English, against which a domain's own words stand out."""

from collections.abc import Iterable

from coarsen.annotation.inflection import conjugate, irregular_infinitives, is_ordinary
from coarsen.core.english import general_english


class English:
    def __init__(self) -> None:
        self.counts, self.common, self._total = general_english()
        self.irregular, self.is_common = irregular_infinitives(), is_ordinary

    def completed(self, verb: str, forms: set[str]) -> set[str]:
        if verb.endswith(("ed", "ing")):
            return {verb, *forms}  # It may be a form whose infinitive is unknown.
        return {verb, *conjugate(verb, forms)}

    def keyness(self, words: Iterable[str], share: float) -> float:
        """How many times as frequent as in English these words are, given their share of a text."""
        return share * self._total / (1 + sum(self.counts[word] for word in words))
