"""The rows of a Parquet file, or a range of them, as objects.

A small file can expand to gigabytes, so the sizes in its index decide how much is read at once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from coarsen.files.streams import seekable
from coarsen.readers.containers import arrow_rows
from coarsen.readers.containers.csv_headers import Wanted
from coarsen.readers.containers.json_lines import Object
from coarsen.readers.source import MAX_RECORD, BadRecord, Source

SIGNATURE = b"PAR1\x15"
_BATCH_BYTES = 64_000_000
_FEWEST_ROWS = 8
_HUGE_GROUP = BadRecord(
    f"the records of its row group are on average over the limit of {MAX_RECORD:,} characters",
    "Split its longest records",
)


def objects(source: Source, wanted: Wanted) -> Iterator[tuple[int, Object]]:
    """Each row of the source's range, with its number from 1."""
    with _opened(source) as file:
        columns = arrow_rows.choose_columns(source, file.schema_arrow.names, wanted)
        count = file.metadata.num_rows if source.count is None else source.count
        first, stop = 1, source.first + count
        for group in range(file.num_row_groups):
            after = first + file.metadata.row_group(group).num_rows
            if numbers := range(max(first, source.first), min(after, stop)):
                yield from _read_group(source, file, group, columns, first, numbers)
            first = after


def column_names(source: Source) -> list[str]:
    with _opened(source) as file:
        return list(file.schema_arrow.names)


def row_groups(source: Source) -> list[tuple[int, int]]:
    """The rows and the uncompressed bytes of each."""
    with _opened(source) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        return [(group.num_rows, group.total_byte_size) for group in groups]


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    import pyarrow.parquet

    with arrow_rows.naming_damage(source), seekable(source.stream) as stream:
        yield pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)


def _read_group(
    source: Source, file: Any, group: int, columns: list[str], first: int, numbers: range
) -> Iterator[tuple[int, Object]]:
    """The rows with these `numbers`, of a row group that starts at row `first`."""
    index = file.metadata.row_group(group)
    size = _size_of(index, columns)
    if size > arrow_rows.MAX_ROW_BYTES * index.num_rows:
        for number in numbers:
            source.reject(number, arrow_rows.TOO_LARGE if index.num_rows == 1 else _HUGE_GROUP)
        return
    # Through a dictionary, every row could be as large as the whole group is on disk.
    rows = min(max(_BATCH_BYTES // (size + 1), _FEWEST_ROWS), arrow_rows.BATCH_ROWS)
    for batch in file.iter_batches(rows, [group], columns, use_threads=False):
        start, stop = max(numbers.start, first), min(numbers.stop, first + len(batch))
        if start < stop:
            yield from arrow_rows.rows_of(source, batch[start - first : stop - first], start)
        if (first := first + len(batch)) >= numbers.stop:
            return


def _size_of(index: Any, columns: list[str]) -> int:
    prefixes = tuple(f"{name}." for name in columns)
    chunks = map(index.column, range(index.num_columns))
    return sum(
        chunk.total_uncompressed_size
        for chunk in chunks
        if f"{chunk.path_in_schema}.".startswith(prefixes)
    )
