"""Score replies by what they share with a reference, or may be expected to share."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import coarsen

Scores: TypeAlias = NDArray[np.float64]
"""[reply, metric], in percent. Not a number where a reply does not count."""
RESAMPLES = 2000


class Content(NamedTuple):
    kinds: dict[str, frozenset[str]]
    """Its activities and its entities or, in a corpus that has no lexicon, its nouns."""
    tense: str | None
    length: int


def contents(texts: Sequence[str], corpus: str) -> list[Content]:
    scheme = "activity-entity" if corpus == "ubuntu" else "noun"
    found = []
    for utterance in coarsen.annotate(texts, corpus=corpus, scheme=scheme):
        tense, *tokens = (
            t for t in utterance.coarse[scheme] if t not in ("none_activity", "no_nouns")
        )
        kinds = {"noun": frozenset(tokens)}
        if scheme != "noun":
            kinds = {
                kind: frozenset(token for token in tokens if token.endswith(f"_{kind}"))
                for kind in ("activity", "entity")
            }
        found.append(Content(kinds, tense if utterance.tokens else None, len(utterance.tokens)))
    return found


def f1(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0


def best_expected(samples: Sequence[Content]) -> int:
    """The number of the sample with the least Bayes risk.

    It has the highest F1, summed over the kinds, when the other samples stand for the reference.
    """
    totals = [0.0] * len(samples)
    for kind in samples[0].kinds:
        sets = [
            (number, each.kinds[kind]) for number, each in enumerate(samples) if each.kinds[kind]
        ]
        for (first, one), (second, other) in combinations(sets, 2):
            gain = f1(one, other)
            totals[first] += gain
            totals[second] += gain
    return totals.index(max(totals))


class Judge:
    """Scores as `coarsen evaluate` does, but resamples whole dialogues for the intervals."""

    def __init__(self, references: Sequence[str], dialogues: Sequence[int], corpus: str) -> None:
        self.corpus, self.references = corpus, contents(references, corpus)
        self.kinds = list(self.references[0].kinds)
        self.metrics = [*(f"{kind} F1" for kind in self.kinds), "tense accuracy", "length"]
        names, owners = np.unique(dialogues, return_inverse=True)
        chances = np.full(len(names), 1 / len(names))
        draws = np.random.RandomState(0).multinomial(len(names), chances, RESAMPLES)
        self.weights = draws[:, owners].astype(float)

    def scores(self, replies: Sequence[str]) -> Scores:
        """An F1 counts only where the reference has something of its kind."""
        rows = []
        for true, given in zip(self.references, contents(replies, self.corpus), strict=True):
            f1s = (
                f1(each, given.kinds[kind]) if each else np.nan for kind, each in true.kinds.items()
            )
            rows.append(
                [*(100 * each for each in f1s), 100 * (true.tense == given.tense), given.length]
            )
        return np.array(rows, float)

    def utility(self, scores: Scores) -> float:
        """The mean of the F1s, which is what `best_expected` aims at."""
        return float(np.nan_to_num(_means(scores, np.ones(len(scores)))[: len(self.kinds)]).mean())

    def estimates(self, scores: Scores) -> NDArray[np.float64]:
        """For each metric, its mean and the two ends of its 95% interval."""
        means, resampled = _means(scores, np.ones(len(scores))), _means(scores, self.weights)
        counted = [column[np.isfinite(column)] for column in resampled.T]
        ends = [np.percentile(each, [2.5, 97.5]) if len(each) else [np.nan] * 2 for each in counted]
        return np.column_stack([means, ends])

    def rows(self, systems: Mapping[str, Scores], sign: str = "") -> list[list[str]]:
        """A table's headings and rows. Given differences of scores, its intervals are paired."""
        rows = [["system", *self.metrics]]
        for name, scores in systems.items():
            cells = (
                f"{mean:{sign}.1f} ({low:.1f} to {high:.1f})" if np.isfinite(mean) else "n/a"
                for mean, low, high in self.estimates(scores)
            )
            rows.append([name, *cells])
        return rows


def _means(scores: Scores, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        return (weights @ np.nan_to_num(scores)) / (weights @ np.isfinite(scores))
