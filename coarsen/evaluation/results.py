"""What an evaluation finds, as a table for people and as JSON for scripts."""

import json
from dataclasses import asdict, dataclass

from coarsen.core.printing import table_lines
from coarsen.evaluation.estimates import Comparison, Estimate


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
        """One row a metric and one column a file, and then the signature."""
        first = self.responses[0].metrics
        files = [*self.responses, self.references] if self.references.metrics else self.responses
        rows = zip(
            map(_title, first),
            (f"{estimate.pairs:,}" for estimate in first.values()),
            *(_cells(scores, list(first)) for scores in files),
            strict=True,
        )
        table = table_lines(
            ["metric", "pairs", *(scores.file for scores in files)], rows, figures=True
        )
        legend = "± gives the 95% interval."
        if len(self.responses) > 1:
            legend += " p is from a paired bootstrap against the first file."
        return "\n".join([*table, "", legend, self.signature])


def _title(metric: str) -> str:
    title = metric.replace("_", " ").replace("f1", "F1")
    return f"{title} %" if metric.endswith(("precision", "recall", "f1", "accuracy")) else title


def _cells(scores: Scores, metrics: list[str]) -> list[str]:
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
