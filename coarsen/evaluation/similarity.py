"""Embedding average, greedy and extrema (Liu et al. 2016)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from coarsen.evaluation.estimates import Floats, Sample


class _Bag(NamedTuple):
    """A text's distinct words that have vectors, one a row, and how often each comes."""

    vectors: Floats
    counts: Floats


def similarity_scores(
    references: Sequence[Sequence[str]],
    responses: Sequence[Sequence[str]],
    vectors: Mapping[str, Floats],
) -> dict[str, Sample]:
    """A reference with no known word cannot be matched, so its pair does not count."""
    metrics = {"average": _average, "greedy": _greedy, "extrema": _extrema}
    rows, counted = [], []
    for reference, response in zip(references, responses, strict=True):
        wanted, given = _bag(reference, vectors), _bag(response, vectors)
        rows.append([score(wanted, given) if wanted and given else 0 for score in metrics.values()])
        counted.append(wanted is not None)
    return {
        f"embedding_{name}": Sample.of(column, counted)
        for name, column in zip(metrics, np.array(rows).T, strict=True)
    }


def _bag(words: Sequence[str], vectors: Mapping[str, Floats]) -> _Bag | None:
    if not (counts := Counter(word for word in words if word in vectors)):
        return None
    return _Bag(np.array([vectors[word] for word in counts]), np.array([*counts.values()], float))


def _average(first: _Bag, second: _Bag) -> float:
    return _cosine(first.counts @ first.vectors, second.counts @ second.vectors)


def _greedy(first: _Bag, second: _Bag) -> float:
    cosines = _unit(first.vectors) @ _unit(second.vectors).T
    forward = np.average(cosines.max(axis=1), weights=first.counts)
    backward = np.average(cosines.max(axis=0), weights=second.counts)
    return float(forward + backward) / 2


def _extrema(first: _Bag, second: _Bag) -> float:
    return _cosine(_extremes(first.vectors), _extremes(second.vectors))


def _extremes(vectors: Floats) -> Floats:
    highest, lowest = vectors.max(axis=0), vectors.min(axis=0)
    extremes: Floats = np.where(highest >= -lowest, highest, lowest)
    return extremes


def _cosine(first: Floats, second: Floats) -> float:
    return float(_unit(first) @ _unit(second))


def _unit(vectors: Floats) -> Floats:
    """Scaled to length 1. A vector of zeros stays as it is, and so has a cosine of 0."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.where(lengths > 0, lengths, 1)
    return scaled
