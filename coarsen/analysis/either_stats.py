"""`coarsen.stats`, for a data set or for packed rows."""

from typing import TYPE_CHECKING

from coarsen.core.paths import StrPath
from coarsen.files.own_folders import kind_at
from coarsen.store.packed import KIND, open_packed
from coarsen.store.packed_stats import PackedStats, measure_packed

if TYPE_CHECKING:
    from coarsen.analysis.statistics import Stats


def stats(folder: StrPath, *, top: int = 10) -> "Stats | PackedStats":
    """Measure a data set, or the fill and the learned shares of packed rows.

    Args:
        folder: The data set or the packed folder, or its URL.
        top: How many tokens and authors each ranking of a data set lists. Ties are in the order
            of spelling.
    """
    if kind_at(folder) == KIND:
        return measure_packed(open_packed(folder).manifest)
    from coarsen.analysis import statistics  # DuckDB is slow to import.

    return statistics.stats(folder, top=top)
