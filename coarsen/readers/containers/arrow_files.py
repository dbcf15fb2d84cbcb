"""Read Parquet files, and the Arrow files and streams that Hugging Face's `save_to_disk` writes.

A small Parquet file can expand to gigabytes, so its index and its dictionaries decide how many rows
are read at once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.core.terminal import shown
from coarsen.files.streams import READ_ERRORS, peeked, seekable, unreadable
from coarsen.readers.containers.csv_files import Wanted
from coarsen.readers.source import (
    BATCH_RECORDS,
    MAX_RECORD,
    MAX_RECORD_BYTES,
    TOO_LARGE,
    BadRecord,
    Container,
    Source,
    Span,
)

PARQUET_SIGNATURE = b"PAR1\x15"
_FILE_SIGNATURE = b"ARROW1\0\0"
ARROW_SIGNATURES = (_FILE_SIGNATURE, b"\xff\xff\xff\xff")
_BATCH_BYTES = 16_000_000
# A worker must decode a row group from its start, so a large one is cut into only a few tasks.
_MOST_CUTS_OF_A_GROUP = 8
_HUGE_GROUP = BadRecord(
    f"the records of its row group are on average over the limit of {MAX_RECORD:,} characters",
    "Split its longest records",
)


def read_batches(source: Source, wanted: Wanted) -> Iterator[tuple[Ints, pa.RecordBatch]]:
    """Yield the wanted columns in batches, each after its rows' numbers, which count from 1."""
    read = _read_parquet if source.container is Container.PARQUET else _read_arrow
    with _naming_damage(source):
        for first, batch in read(source, wanted):
            yield from _within_limits(source, first, batch)


def column_names(source: Source) -> list[str]:
    with _naming_damage(source):
        if source.container is Container.ARROW:
            with _open_arrow(source) as (schema, _):
                return list(schema.names)
        with seekable(source.stream) as stream:
            return list(pq.ParquetFile(stream).schema_arrow.names)


def cut_parquet(source: Source, size: int) -> list[Span]:
    """Cut into ranges of about `size` bytes: join small row groups, and divide large ones."""
    with _naming_damage(source), seekable(source.stream) as stream:
        index = pq.ParquetFile(stream).metadata
    spans, first, rows, total = list[Span](), 1, 0, 0
    for number in range(index.num_row_groups):
        group = index.row_group(number)
        rows, total = rows + group.num_rows, total + group.total_byte_size
        if total >= size or number == index.num_row_groups - 1:
            cuts = min(max(total // (2 * size), 1), _MOST_CUTS_OF_A_GROUP)
            bounds = pairwise(first + rows * step // cuts for step in range(cuts + 1))
            spans += (Span(start, stop - start) for start, stop in bounds if start < stop)
            first, rows, total = first + rows, 0, 0
    return spans


@contextmanager
def _naming_damage(source: Source) -> Iterator[None]:
    try:
        yield
    except (*READ_ERRORS, pa.ArrowException, UnicodeError, OverflowError) as error:
        raise unreadable(source.label, error) from error


def _choose_columns(source: Source, names: list[str], wanted: Wanted) -> list[str]:
    if lacking := wanted.lacking(names):
        raise CoarsenError(
            f"{source.label} has no column '{lacking[0]}', only {shown(', '.join(names))}. "
            "Name its columns with --field, or name another --format."
        )
    columns = [name for name in wanted.names if name in names]
    if twice := [name for name in columns if names.count(name) > 1]:
        raise CoarsenError(f"{source.label} has two columns named {twice[0]}. Rename one.")
    return columns


def _within_limits(
    source: Source, first: int, batch: pa.RecordBatch
) -> Iterator[tuple[Ints, pa.RecordBatch]]:
    """Halve a batch until it is small, and reject a single row that is over the limit."""
    batch.validate(full=True)  # Arrow trusts a file's offsets, and would crash on wrong ones.
    if len(batch) > BATCH_RECORDS or (len(batch) > 1 and batch.nbytes > _BATCH_BYTES):
        half = len(batch) // 2
        yield from _within_limits(source, first, batch[:half])
        yield from _within_limits(source, first + half, batch[half:])
    elif batch.nbytes > MAX_RECORD_BYTES:
        source.reject(first, TOO_LARGE)
    elif len(batch):
        yield np.arange(first, first + len(batch)), batch


@contextmanager
def _open_arrow(source: Source) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    start, stream = peeked(source.stream, len(_FILE_SIGNATURE))
    if start != _FILE_SIGNATURE:
        reader = pa.ipc.open_stream(stream)
        yield reader.schema, reader
        return
    with seekable(stream) as file:
        reader = pa.ipc.open_file(file)
        yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))


def _read_arrow(source: Source, wanted: Wanted) -> Iterator[tuple[int, pa.RecordBatch]]:
    first = 1
    with _open_arrow(source) as (schema, batches):
        columns = _choose_columns(source, schema.names, wanted)
        for batch in batches:
            yield first, batch.select(columns)
            first += len(batch)


def _read_parquet(source: Source, wanted: Wanted) -> Iterator[tuple[int, pa.RecordBatch]]:
    with seekable(source.stream) as stream:
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        columns = _choose_columns(source, file.schema_arrow.names, wanted)
        span, after = source.span or Span(1, file.metadata.num_rows), 1
        for group in range(file.num_row_groups):
            index = file.metadata.row_group(group)
            first, after = after, after + index.num_rows
            numbers = range(max(first, span.first), min(after, span.first + span.length))
            if not numbers:
                continue
            chunks = _chunks_of(index, columns)
            row_bytes = sum(chunk.total_uncompressed_size for chunk in chunks) // index.num_rows
            if row_bytes > MAX_RECORD_BYTES:
                for number in numbers:
                    source.reject(number, TOO_LARGE if index.num_rows == 1 else _HUGE_GROUP)
                continue
            # Through a dictionary, every row could be as large as its longest entries.
            coded = [chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page]
            as_coded = pq.ParquetFile(stream, metadata=file.metadata, read_dictionary=coded)
            sample = next(as_coded.iter_batches(1, [group], columns, use_threads=False))
            row_bytes += sum(map(_longest_entries, sample.columns))
            rows = min(_BATCH_BYTES // (row_bytes + 1) + 1, BATCH_RECORDS)
            for batch in file.iter_batches(rows, [group], columns, use_threads=False):
                start, stop = max(numbers.start, first), min(numbers.stop, first + len(batch))
                if start < stop:
                    yield start, batch[start - first : stop - first]
                if (first := first + len(batch)) >= numbers.stop:
                    break


def _chunks_of(index: pq.RowGroupMetaData, columns: list[str]) -> list[pq.ColumnChunkMetaData]:
    prefixes = tuple(f"{name}." for name in columns)
    chunks = map(index.column, range(index.num_columns))
    return [chunk for chunk in chunks if f"{chunk.path_in_schema}.".startswith(prefixes)]


def _longest_entries(array: pa.Array) -> int:
    """Add up the bytes of the longest entry in each dictionary within an array."""
    if isinstance(array, pa.DictionaryArray):
        return int(pc.max(pc.binary_length(array.dictionary)).as_py() or 0)
    if isinstance(array, pa.StructArray):
        return sum(map(_longest_entries, array.flatten()))
    is_list = isinstance(array, pa.ListArray | pa.LargeListArray)
    return _longest_entries(array.values) if is_list else 0
