"""Open a data set in DuckDB, for coarsen's own queries or for a user's.

DuckDB opens a view's files anew for each query. Given their paths, it would read those of a
rebuild as readily as the ones that were opened, and every part of a URL would have to be fetched
beforehand. So it gets each file from the snapshot when it first wants it, through a file system.
"""

import atexit
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4
from weakref import WeakSet

import duckdb
from duckdb import DuckDBPyConnection
from fsspec import AbstractFileSystem

from coarsen.analysis.views import PREFIX, define_views
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.printing import Rows
from coarsen.core.terminal import visible
from coarsen.store.layout import vocabulary_path
from coarsen.store.manifest import Manifest
from coarsen.store.rows import check_row_count
from coarsen.store.snapshot import Snapshot, damaged, open_data_set

_ROWS_AT_ONCE = 2048
_CONNECTIONS: WeakSet[DuckDBPyConnection] = WeakSet()


def connect(folder: StrPath) -> DuckDBPyConnection:
    """Open a data set as the DuckDB views `utterances`, `dialogues`, `dropped` and `vocab_STREAM`.

    Times are in UTC. If the data set is built again, later queries on the views fail.

    Args:
        folder: The data set's folder or URL.
    """
    return _connect(DataSetFiles(open_data_set(folder)))


@contextmanager
def open_views(
    snapshot: Snapshot[Manifest], explain: Callable[[duckdb.Error], str] | None = None
) -> Iterator[DuckDBPyConnection]:
    """Connect for a block, in which DuckDB's errors become coarsen's.

    Without `explain` the queries are coarsen's own, so a failure is the files' fault.
    """
    files = DataSetFiles(snapshot)
    with _connect(files) as connection, _translate_errors(files, explain):
        yield connection


@contextmanager
def run_query(folder: StrPath, sql: str) -> Iterator[tuple[list[str], Rows]]:
    """Run a user's query, which can read this data set alone, and give its columns and rows.

    The rows are fetched as they are asked for, within the block.
    """
    snapshot = open_data_set(folder)
    views = ", ".join(sorted(define_views(snapshot.manifest)))
    with open_views(snapshot, partial(_explain, views=views)) as connection:
        connection.execute("SET allowed_directories = ?", [[PREFIX]])
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        connection.execute(_require_reading(connection, sql))
        rows = chain.from_iterable(iter(partial(connection.fetchmany, _ROWS_AT_ONCE), []))
        yield [name for name, *_ in connection.description], rows


def _require_reading(connection: DuckDBPyConnection, sql: str) -> str:
    kinds = [statement.type for statement in connection.extract_statements(sql)]
    if kinds == [duckdb.StatementType.SELECT]:
        return sql
    # DuckDB classes PIVOT with statements that write. Unlike them, it can be a subquery.
    wrapped = f"FROM ({sql.rstrip().removesuffix(';')}\n)"
    try:
        connection.extract_statements(wrapped)
    except duckdb.ParserException:
        raise CoarsenError(
            "Give one query that only reads, such as SELECT, DESCRIBE, SUMMARIZE or PIVOT. "
            "To save its result, use --csv or --json."
        ) from None
    return wrapped


def _explain(error: duckdb.Error, views: str) -> str:
    if isinstance(error, duckdb.PermissionException):
        return "The query can read this data set alone. To use other files, see coarsen.connect."
    message = visible(_put_on_one_line(error))
    if isinstance(error, duckdb.CatalogException | duckdb.BinderException):
        return f"{message} (DESCRIBE lists a view's columns. The views: {views}.)"
    return message


def _put_on_one_line(error: duckdb.Error) -> str:
    """Give DuckDB's message without its drawing of where in the query the fault is."""
    return " ".join(str(error).split("\nLINE ")[0].split()).rstrip(".")


def _connect(files: "DataSetFiles") -> DuckDBPyConnection:
    # By default a large query would spill into the current folder, which may be the data set.
    spill = Path(tempfile.gettempdir()) / f"coarsen-{uuid4().hex}"
    connection = duckdb.connect(config={"temp_directory": str(spill)})
    connection.execute("SET enable_progress_bar = false")  # It is drawn on standard output.
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    connection.register_filesystem(files)
    _CONNECTIONS.add(connection)
    with _translate_errors(files, None):
        for name, query in define_views(files.snapshot.manifest).items():
            connection.execute(f"CREATE VIEW {name} AS {query}")
    return connection


@atexit.register
def _close_connections() -> None:
    """A thread that reads ahead for a half-fetched result would abort a Python that is ending."""
    for connection in list(_CONNECTIONS):
        connection.close()


@contextmanager
def _translate_errors(
    files: "DataSetFiles", explain: Callable[[duckdb.Error], str] | None
) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if files.fault:
            raise files.fault from None
        if not explain and "KeyboardInterrupt" in str(error):  # Raised within `files`.
            raise KeyboardInterrupt from error
        if explain:
            raise CoarsenError(explain(error)) from error
        raise damaged(files.snapshot.label, _put_on_one_line(error)) from error
    except RuntimeError as error:
        # DuckDB turns Ctrl-C into this, which would end in a traceback.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from error
        raise


class DataSetFiles(AbstractFileSystem):  # type: ignore[misc]
    """A file system whose paths are PREFIX and then the names in the manifest."""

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
        """Return one fixed time, since a snapshot's files never change."""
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
