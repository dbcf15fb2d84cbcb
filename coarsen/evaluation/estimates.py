"""Turn each pair's scores into means with intervals and paired comparisons, and print them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coarsen.core.printing import table_lines

Floats: TypeAlias = NDArray[np.float64]
_Z_95 = 1.96
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Estimate:
    value: float | None
    """None where no pair counts."""
    margin: float | None
    """Half the width of the 95% interval. None with fewer than two pairs."""
    pairs: int


@dataclass(frozen=True)
class Comparison:
    difference: float
    low: float
    high: float
    """With `low`, the bootstrap's 95% interval of the difference."""
    p: float


class Sample(NamedTuple):
    """One metric's scores, with an entry for each pair.

    The metric's value is the sum of `totals` over the sum of `weights`.

    A weight is 1, or 0 for a pair that does not count, or a word count for a figure per word.
    """

    totals: Floats
    weights: Floats

    @classmethod
    def of(cls, scores: ArrayLike, counted: ArrayLike = True) -> "Sample":
        totals = np.asarray(scores, dtype=np.float64)
        weights = np.ones_like(totals) * np.asarray(counted, dtype=bool)
        return cls(totals * weights, weights)

    def estimate(self) -> Estimate:
        """Return the weighted mean, with its 95% interval."""
        pairs, weight = int(np.count_nonzero(self.weights)), self.weights.sum()
        if not pairs:
            return Estimate(None, None, 0)
        mean = self.totals.sum() / weight
        error = np.sqrt(np.square(self.totals - mean * self.weights).sum()) / weight
        return Estimate(float(mean), float(_Z_95 * error) if pairs > 1 else None, pairs)


def paired_bootstrap(
    systems: Sequence[dict[str, Sample]], *, seed: int, resamples: int
) -> list[dict[str, Comparison]]:
    """Compare each system after the first with the first, on the same resampled pairs."""
    if len(systems) < 2:
        return []
    samples = np.array([list(system.values()) for system in systems])
    size = samples.shape[-1]
    # Unlike Generator, RandomState promises the same numbers in every release of NumPy.
    random = np.random.RandomState(seed)
    draws = (random.randint(size, size=size, dtype=np.int64) for _ in range(resamples))
    resampled = [samples @ np.bincount(draw, minlength=size).astype(float) for draw in draws]
    sums = np.array([samples.sum(axis=-1), *resampled])
    with np.errstate(invalid="ignore"):
        means = sums[..., 0] / sums[..., 1]
    differences = (means[:, 1:] - means[:, :1]).transpose(1, 2, 0)
    return [
        {
            metric: _compare(row[0], row[1:])
            for metric, row in zip(systems[0], rows, strict=True)
            if np.isfinite(row[1:]).any()
        }
        for rows in differences
    ]


def _compare(observed: float, resampled: Floats) -> Comparison:
    """Return the observed difference, with its bootstrap interval and p-value."""
    resampled = resampled[np.isfinite(resampled)]  # A resample may hold no pair that counts.
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    # Centred on zero, the resampled differences show what chance alone would give.
    as_large = int((np.abs(resampled - observed) >= abs(observed) - _ROUNDING_ERROR).sum())
    return Comparison(float(observed), low, high, (as_large + 1) / (len(resampled) + 1))


@dataclass(frozen=True)
class Scores:
    file: str
    empty: int
    """The number of empty responses."""
    metrics: dict[str, Estimate]
    against_first: dict[str, Comparison]
    """Empty for the first file of responses, and for the references."""


@dataclass(frozen=True)
class Evaluation:
    pairs: int
    references: Scores
    """Their length and information content, if they are words."""
    responses: list[Scores]
    notes: list[str]
    signature: str

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2, allow_nan=False)

    def to_table(self) -> str:
        """Format a table with one row a metric and one column a file, and then the signature."""
        first = self.responses[0].metrics
        files = [*self.responses, self.references] if self.references.metrics else self.responses
        rows = zip(
            map(_format_title, first),
            (f"{estimate.pairs:,}" for estimate in first.values()),
            *(_format_cells(scores, list(first)) for scores in files),
            strict=True,
        )
        table = table_lines(
            ["metric", "pairs", *(scores.file for scores in files)], rows, figures=True
        )
        legend = "± gives the 95% interval."
        if len(self.responses) > 1:
            legend += " p is from a paired bootstrap against the first file."
        return "\n".join([*table, "", legend, self.signature])


def _format_title(metric: str) -> str:
    title = metric.replace("_", " ").replace("f1", "F1")
    return f"{title} %" if metric.endswith(("precision", "recall", "f1", "accuracy")) else title


def _format_cells(scores: Scores, metrics: list[str]) -> list[str]:
    values, margins, tests = [], [], []
    for metric in metrics:
        estimate, comparison = scores.metrics.get(metric), scores.against_first.get(metric)
        digits = 4 if metric.startswith("embedding") else 2
        value, margin = (estimate.value, estimate.margin) if estimate else (None, None)
        values.append(f"{value:.{digits}f}" if value is not None else "n/a" if estimate else "")
        margins.append(f" ± {margin:.{digits}f}" if margin is not None else "")
        tests.append(f"  p={comparison.p:.3f}" if comparison else "")
    # Cells stand to the right, so padding their ends lines the values up.
    ends = [
        margin.ljust(max(map(len, margins))) + test
        for margin, test in zip(margins, tests, strict=True)
    ]
    return [value + end.ljust(max(map(len, ends))) for value, end in zip(values, ends, strict=True)]
