"""Keep messages on disk while they are joined, and give them back in a new order.

The text lies in temporary files that have no name, so that a kill leaves none of it behind. DuckDB
sees only the ids. To reorder, each batch is dealt out to buckets that fit in memory, and each
bucket is then sorted by itself.
"""

import errno
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ROW_BYTES, Messages, cut_by_size, run_offsets
from coarsen.core.ragged import Ints, offsets_of

if TYPE_CHECKING:  # It is slow to import, and only single messages need it.
    import duckdb

BUCKET_BYTES = 32_000_000
_KEYS_MEMORY = "250MB"


class _Place(NamedTuple):
    """Where a batch lies in the file, and how many messages it has."""

    offset: int
    size: int
    messages: int


class Spool:
    """Messages are numbered from 0, in the order in which they were added."""

    def __init__(self, file: IO[bytes], folder: str) -> None:
        self._file, self._folder = file, folder
        self._places: list[_Place] = []
        self._sizes = bytearray()
        self._end = self.count = 0

    def add(self, messages: Messages) -> None:
        if len(messages):
            self._places.append(place := self._write(messages))
            sizes = messages.text_sizes()
            beside_text = (place.size - sizes.sum()) // len(messages)
            self._sizes += (sizes + ROW_BYTES + beside_text // 8).astype(np.int32).tobytes()
            self.count += len(messages)

    def put_first(self, messages: Messages) -> None:
        """Add messages before all the others."""
        places, sizes = self._places, self._sizes
        self._places, self._sizes = [], bytearray()
        for start, stop in pairwise(cut_by_size(messages.text_sizes() + ROW_BYTES, 4_000_000)):
            self.add(messages.slice(start, stop))
        self._places += places
        self._sizes += sizes

    @property
    def sizes(self) -> Ints:
        """What each message weighs when tasks are cut: its text, and a little for the rest."""
        return np.frombuffer(self._sizes, np.int32)

    def __iter__(self) -> Iterator[Messages]:
        return map(self._read, self._places)

    @contextmanager
    def keys(self, select: Callable[[Messages], dict[str, pa.Array]]) -> Iterator["Keys"]:
        """Put these columns of each message, and its `number`, in DuckDB's table `keys`."""
        import duckdb

        def numbered() -> Iterator[pa.RecordBatch]:
            first = 0
            for messages in self:
                numbers = np.arange(first, first := first + len(messages), dtype=np.int32)
                yield pa.record_batch({"number": numbers, **select(messages)})

        config = {"threads": 1, "memory_limit": _KEYS_MEMORY, "temp_directory": self._folder}
        with duckdb.connect(config=config | {"preserve_insertion_order": False}) as database:  # type: ignore[arg-type]
            database.execute("SET enable_progress_bar = false")
            first = next(batches := numbered())
            given = pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))
            database.register("given", given)
            database.execute("CREATE TABLE keys AS FROM given")
            yield Keys(database, self.count)

    def reordered(self, order: Ints, cuts: Ints) -> Iterator[Messages]:
        """Yield the messages with the numbers in `order`, in the runs that `cuts` marks in it."""
        bounds = cut_by_size(
            np.add.reduceat(self.sizes[order], cuts[:-1], dtype=np.int64), BUCKET_BYTES
        )
        positions = np.empty(self.count, np.int32)
        positions[order] = np.arange(self.count, dtype=np.int32)
        buckets = self._deal(positions, cuts[bounds]) if len(bounds) > 2 else {0: self._places}
        for bucket, (first, stop) in enumerate(pairwise(bounds.tolist())):
            # A bucket holds its messages in the order of their numbers.
            numbers = order[cuts[first] : cuts[stop]]
            rows = np.empty(len(numbers), np.int64)
            rows[positions[np.sort(numbers)] - cuts[first]] = np.arange(len(numbers))
            messages = Messages.concat(list(map(self._read, buckets[bucket])))
            for start, end in pairwise(cuts[first : stop + 1] - cuts[first]):
                yield messages.take(rows[start:end])

    def _deal(self, positions: Ints, bounds: Ints) -> dict[int, list[_Place]]:
        """Group the messages whose positions are between the same bounds, and keep their order.

        A batch that belongs to one bucket stays where it is, as most do in an orderly input.
        """
        dealt: dict[int, list[_Place]] = defaultdict(list)
        starts = offsets_of([place.messages for place in self._places])
        lowest, highest = (
            bounds.searchsorted(extreme.reduceat(positions, starts[:-1]), "right") - 1
            for extreme in (np.minimum, np.maximum)
        )
        homes = np.where(lowest == highest, lowest, -1)
        for first, stop in pairwise(run_offsets(homes).tolist()):
            if homes[first] >= 0:
                dealt[int(homes[first])] += self._places[first:stop]
                continue
            number = starts[first]
            for run in _in_runs(self._places[first:stop]):
                messages = Messages.concat(list(map(self._read, run)))
                own = positions[number : (number := number + len(messages))]
                buckets = bounds.searchsorted(own, "right") - 1
                rows = np.argsort(buckets, kind="stable")
                for start, end in pairwise(run_offsets(buckets[rows])):
                    place = self._write(messages.take(rows[start:end]))
                    dealt[int(buckets[rows[start]])].append(place)
        return dealt

    def _write(self, messages: Messages) -> _Place:
        self._file.seek(self._end)
        size = self._file.write(messages.to_bytes())
        self._file.flush()
        self._end += size
        return _Place(self._end - size, size, len(messages))

    def _read(self, place: _Place) -> Messages:
        return Messages.from_bytes(os.pread(self._file.fileno(), place.size, place.offset))


class Keys:
    """The ids of a spool's messages, in DuckDB."""

    def __init__(self, database: "duckdb.DuckDBPyConnection", count: int) -> None:
        self.database, self._count = database, count

    def rows(self, query: str) -> Iterator[list[Ints]]:
        """Yield the columns of a query's result, a batch at a time."""
        for batch in pa.RecordBatchReader.from_stream(self.database.sql(query)):
            yield [column.to_numpy(zero_copy_only=False) for column in batch.columns]

    def links(self, query: str) -> Ints:
        """Return for each message the number that a query pairs with its own, or else its own."""
        links = np.arange(self._count, dtype=np.int32)
        for numbers, linked in self.rows(query):
            links[numbers] = linked
        return links


@contextmanager
def temporary_spool() -> Iterator[Spool]:
    import duckdb

    try:
        with (
            tempfile.TemporaryFile() as file,
            tempfile.TemporaryDirectory("", "coarsen-") as folder,
        ):
            yield Spool(file, folder)
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        if isinstance(error, OSError) and error.errno not in (
            errno.ENOSPC,
            errno.EDQUOT,
            errno.EFBIG,
        ):
            raise
        raise CoarsenError(
            f"The messages cannot be sorted in {tempfile.gettempdir()} "
            f"({str(error).splitlines()[0]}). Point TMPDIR at a folder with more room."
        ) from error


def _in_runs(places: list[_Place]) -> Iterable[list[_Place]]:
    """Take small batches together, or a shuffled input would be dealt out in tiny pieces."""
    bounds = cut_by_size(np.array([place.size for place in places]), BUCKET_BYTES)
    return (places[start:stop] for start, stop in pairwise(bounds.tolist()))
