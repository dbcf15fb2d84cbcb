"""The rows of a Parquet file, as objects."""

from collections.abc import Iterator

from coarsen.core.errors import CoarsenError
from coarsen.core.terminal import quoted
from coarsen.readers.containers.json_lines import Object
from coarsen.readers.source import Source
from coarsen.storage.streams import READ_ERRORS, seekable, unreadable

SIGNATURE = b"PAR1\x15"


def objects(source: Source, column: str) -> Iterator[tuple[int, Object]]:
    """Each row's number, from 1, and its value in one column."""
    import pyarrow.parquet

    number = 1
    try:
        with seekable(source.stream) as stream:
            table = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            if column not in (names := table.schema_arrow.names):
                raise CoarsenError(
                    f"{source.label} has no column '{column}', only {quoted(names)}. "
                    "Put each conversation's list of messages in a column of that name."
                )
            for batch in table.iter_batches(256, columns=[column], use_threads=False):
                yield from enumerate(batch.to_pylist(), number)
                number += len(batch)
    except (*READ_ERRORS, pyarrow.ArrowException, UnicodeError) as error:
        raise unreadable(f"{source.label}, row {number}", error) from error
