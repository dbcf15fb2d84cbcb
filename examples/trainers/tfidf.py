"""TF-IDF retrieval: answer with the training response that is nearest to the context."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np


class TfIdf:
    """Texts are tokens joined by spaces. A word weighs (1 + log tf) · log(D / df)."""

    def __init__(self, responses: Sequence[str], markers: Sequence[str]) -> None:
        self.responses, self.markers = responses, frozenset(markers)
        frequencies = Counter(word for text in responses for word in self._counts(text))
        self.idf = {word: math.log(len(responses) / df) for word, df in frequencies.items()}
        holders: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for number, text in enumerate(responses):
            for word, weight in self._unit_vector(text).items():
                holders[word][number] = weight
        self.index = {
            word: (np.array(list(weights)), np.array(list(weights.values())))
            for word, weights in holders.items()
        }

    def respond(self, context: str) -> str:
        cosines = np.zeros(len(self.responses))
        for word, weight in self._unit_vector(context).items():
            numbers, weights = self.index[word]
            cosines[numbers] += weight * weights
        return self.responses[int(cosines.argmax())]

    def _counts(self, text: str) -> Counter[str]:
        return Counter(word for word in text.split() if word not in self.markers)

    def _unit_vector(self, text: str) -> dict[str, float]:
        weights = {
            word: (1 + math.log(tf)) * self.idf[word]
            for word, tf in self._counts(text).items()
            if self.idf.get(word)
        }
        norm = math.hypot(*weights.values())
        return {word: weight / norm for word, weight in weights.items()}
