"""A data set's Parquet files as a file system for DuckDB.

DuckDB opens a view's files anew for each query. Given their paths, it would read those of a
rebuild as readily as the ones that were opened, and every part of a URL would have to be fetched
beforehand. Through this file system it gets each file from the snapshot, when it first wants it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fsspec import AbstractFileSystem

from coarsen.core.errors import CoarsenError
from coarsen.store.layout import vocabulary_path
from coarsen.store.manifest import Manifest
from coarsen.store.rows import check_row_count
from coarsen.store.snapshot import Snapshot

PREFIX = "coarsen://"


class DataSetFiles(AbstractFileSystem):  # type: ignore[misc]
    """Its paths are PREFIX and then the names in the manifest."""

    protocol = "coarsen"
    cachable = False

    def __init__(self, snapshot: Snapshot[Manifest]) -> None:
        super().__init__()
        self.snapshot = snapshot
        self.fault: CoarsenError | None = None
        """The last one raised here. DuckDB hands it on as text, inside an error of its own."""
        self._unchecked_rows = _count_rows(snapshot.manifest)

    def glob(self, path: str, *_: Any, **__: Any) -> list[str]:
        return [path] if self.isfile(path) else []

    def isfile(self, path: str) -> bool:
        return path.removeprefix(PREFIX) in self.snapshot.manifest.files

    def size(self, path: str) -> int:
        with self._reach(path) as local:
            return local.stat().st_size

    def modified(self, path: str) -> datetime:
        """Always the same, since a snapshot's files never change."""
        return datetime(2000, 1, 1, tzinfo=UTC)

    def open(self, path: str, *_: Any, **__: Any) -> "SharedFile":
        with self._reach(path) as local:
            return SharedFile(local)

    @contextmanager
    def _reach(self, path: str) -> Iterator[Path]:
        name = path.removeprefix(PREFIX)
        try:
            with self.snapshot.reading():
                if (rows := self._unchecked_rows.get(name)) is not None:
                    check_row_count(self.snapshot, name, rows)
                    self._unchecked_rows.pop(name, None)
                yield self.snapshot.path(name)
        except CoarsenError as fault:
            self.fault = fault
            raise


class SharedFile:
    """A file with a position for each thread.

    DuckDB's threads share an open file, and each seeks and then reads. With one position, a thread
    would now and then get another's bytes, and the query a wrong result.
    """

    def __init__(self, path: Path) -> None:
        self._file, self._lock = path.open("rb"), threading.Lock()
        # Python would clear a threading.local between the calls from a thread of DuckDB's.
        self._positions: dict[int, int] = {}

    def tell(self) -> int:
        return self._positions.get(threading.get_ident(), 0)

    def seek(self, position: int) -> int:
        self._positions[threading.get_ident()] = position
        return position

    def read(self, size: int = -1) -> bytes:
        with self._lock:
            self._file.seek(self.tell())
            content = self._file.read(size)
            self.seek(self._file.tell())
        return content

    def close(self) -> None:
        self._file.close()


def _count_rows(manifest: Manifest) -> dict[str, int]:
    rows = {paths.parquet: part.utterances for paths, part in manifest.parts()}
    return rows | {vocabulary_path(stream): ids for stream, ids in manifest.vocabularies.items()}
