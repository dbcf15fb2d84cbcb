"""The rows of the `dropped` view: the place of each record that was left out, and the reason."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coarsen.core.report import Drop
from coarsen.files.folders import replacing
from coarsen.store.columns import numbers, optional_numbers, texts
from coarsen.store.schema import DROPPED_SCHEMA

_ROWS_A_GROUP = 100_000


def as_table(drops: Sequence[Drop], duplicate_of: Sequence[int] | None = None) -> pa.Table:
    columns = [
        texts(drop.source for drop in drops).cast(pa.large_string()),
        numbers([drop.record for drop in drops], np.int64),
        texts(drop.reason for drop in drops).cast(pa.large_string()),
        optional_numbers(duplicate_of or [None] * len(drops), pa.int64()),
    ]
    return pa.table(columns, names=DROPPED_SCHEMA.names)


def write_dropped(tables: list[pa.Table], path: Path) -> Counter[str]:
    """Write them sorted, so that the file does not show where the tasks were cut."""
    table = pa.concat_tables([as_table([]), *tables]).combine_chunks()
    order = pc.sort_indices(table, sort_keys=[(name, "ascending") for name in table.schema.names])
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, DROPPED_SCHEMA, compression="zstd", store_schema=False) as writer,
    ):
        for start in range(0, len(order), _ROWS_A_GROUP):
            writer.write_table(table.take(order[start:][:_ROWS_A_GROUP]).cast(DROPPED_SCHEMA))
    counts = table["reason"].value_counts().to_pylist()
    return Counter({each["values"]: each["counts"] for each in counts})
