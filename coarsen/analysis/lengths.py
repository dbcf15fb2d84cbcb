"""How long utterances and dialogues are."""

import numpy as np
from duckdb import DuckDBPyConnection
from msgspec import Struct

_MEASURES = {
    "tokens_per_utterance": ("len(tokens)", "messages"),
    "tokens_per_dialogue": ("tokens", "dialogues"),
    "utterances_per_dialogue": ("utterances", "dialogues"),
    "turns_per_dialogue": ("turns", "dialogues"),
}
_MOST_BINS = 30


class Lengths(Struct, frozen=True):
    mean: float
    median: float
    p95: int
    """The shortest length that 95% do not exceed."""
    max: int
    bin_width: int
    histogram: list[int]
    """From length 0. The last bin holds the 99th percentile and all that is longer."""


def measure_lengths(connection: DuckDBPyConnection) -> dict[str, Lengths]:
    return {name: _measure(connection, *source) for name, source in _MEASURES.items()}


def _measure(connection: DuckDBPyConnection, length: str, view: str) -> Lengths:
    found = connection.sql(f"SELECT {length}, count(*) FROM {view} GROUP BY 1 ORDER BY 1")
    values, counts = np.array(found.fetchall() or [(0, 1)]).T
    running = np.cumsum(counts)
    total = int(running[-1])
    ranks = [(total + 1) // 2, total // 2 + 1, total * 95 / 100, total * 99 / 100]
    below_middle, above_middle, p95, p99 = values[np.searchsorted(running, ranks)].tolist()
    bin_width = p99 // _MOST_BINS + 1
    histogram = np.bincount(np.minimum(values, p99) // bin_width, weights=counts)
    return Lengths(
        mean=int(values @ counts) / total,
        median=(below_middle + above_middle) / 2,
        p95=p95,
        max=int(values[-1]),
        bin_width=bin_width,
        histogram=histogram.astype(int).tolist(),
    )
