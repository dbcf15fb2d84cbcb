"""The rows of an Arrow file or stream, such as Hugging Face's `save_to_disk` writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from coarsen.core.errors import CoarsenError
from coarsen.core.terminal import shown
from coarsen.files.streams import READ_ERRORS, peeked, seekable, unreadable
from coarsen.readers.containers.csv_headers import Wanted
from coarsen.readers.containers.json_columns import decoder_of_fields
from coarsen.readers.containers.json_lines import Object
from coarsen.readers.source import MAX_RECORD, BadRecord, Source

FILE_SIGNATURE = b"ARROW1\0\0"
SIGNATURES = (FILE_SIGNATURE, b"\xff\xff\xff\xff")
BATCH_ROWS = 256
MAX_ROW_BYTES = 4 * MAX_RECORD
"""A character takes four bytes at most, so such a row is over the limit."""
TOO_LARGE = BadRecord(f"the record is over the limit of {MAX_RECORD:,} characters", "Split it")


def objects(source: Source, wanted: Wanted) -> Iterator[tuple[int, Object]]:
    """Each row with its number, from 1."""
    number = 1
    with naming_damage(source), _opened(source) as (schema, batches):
        columns = choose_columns(source, schema.names, wanted)
        for batch in batches:
            yield from rows_of(source, batch.select(columns), number)
            number += len(batch)


def column_names(source: Source) -> list[str]:
    with naming_damage(source), _opened(source) as (schema, _):
        return list(schema.names)


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Any, Iterator[Any]]]:
    import pyarrow

    start, stream = peeked(source.stream, len(FILE_SIGNATURE))
    if start != FILE_SIGNATURE:
        reader = pyarrow.ipc.open_stream(stream)
        yield reader.schema, reader
        return
    with seekable(stream) as file:
        reader = pyarrow.ipc.open_file(file)
        yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))


@contextmanager
def naming_damage(source: Source) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (*READ_ERRORS, pyarrow.ArrowException, UnicodeError, OverflowError) as error:
        raise unreadable(source.label, error) from error


def choose_columns(source: Source, names: list[str], wanted: Wanted) -> list[str]:
    if lacking := wanted.lacking(names):
        raise CoarsenError(
            f"{source.label} has no column '{lacking[0]}', only {shown(', '.join(names))}. "
            "Name its columns with --field, or name another --format."
        )
    columns = [name for name in wanted.names if name in names]
    if twice := [name for name in columns if names.count(name) > 1]:
        raise CoarsenError(f"{source.label} has two columns named {twice[0]}. Rename one.")
    return columns


def rows_of(source: Source, batch: Any, first: int) -> Iterator[tuple[int, Object]]:
    """A batch's rows as Python objects, a few at a time, and one at a time where they are large."""
    import pyarrow

    plain = pyarrow.schema([each.with_type(_in_microseconds(each.type)) for each in batch.schema])
    decode = decoder_of_fields(batch.schema) or (lambda row: row)
    for start in range(0, len(batch), BATCH_ROWS):
        rows = batch.slice(start, BATCH_ROWS)
        rows.validate(full=True)  # Arrow trusts a file's offsets, and would crash on wrong ones.
        if not plain.equals(rows.schema):
            rows = rows.cast(plain, safe=False)
        if rows.nbytes <= MAX_RECORD:
            yield from enumerate(map(decode, rows.to_pylist()), first + start)
            continue
        for number, at in enumerate(range(len(rows)), first + start):
            if (row := rows.slice(at, 1)).nbytes > MAX_ROW_BYTES:
                source.reject(number, TOO_LARGE)
            else:
                yield number, decode(row.to_pylist()[0])


def _in_microseconds(kind: Any) -> Any:
    """Nanoseconds would need pandas, and a zone its tables. Without a zone, a value is in UTC."""
    import pyarrow

    if pyarrow.types.is_timestamp(kind):
        return pyarrow.timestamp("us")
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([each.with_type(_in_microseconds(each.type)) for each in kind])
    if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
        as_list = pyarrow.list_ if pyarrow.types.is_list(kind) else pyarrow.large_list
        return as_list(kind.value_field.with_type(_in_microseconds(kind.value_type)))
    return kind
