"""A data set as DuckDB views."""

import atexit
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4
from weakref import WeakSet

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection

from coarsen.analysis.files import PREFIX, DataSetFiles
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.store import layout
from coarsen.store.layout import PartPaths
from coarsen.store.manifest import Manifest
from coarsen.store.schema import schema_of, utterance_schema
from coarsen.store.snapshot import Snapshot, damaged, open_data_set

_NO_DROPS = """
    SELECT '' AS source, 0::BIGINT AS record, '' AS reason, 0::BIGINT AS duplicate_of, '' AS item
    WHERE false
"""
_SQL_TYPES = {
    pa.string(): "VARCHAR",
    pa.bool_(): "BOOLEAN",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.float64(): "DOUBLE",
    pa.timestamp("us", "UTC"): "TIMESTAMPTZ",
}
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


def confine(connection: DuckDBPyConnection) -> None:
    """Put every file out of the connection's reach but those behind the views."""
    connection.execute("SET allowed_directories = ?", [[PREFIX]])
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")


def one_line(error: duckdb.Error) -> str:
    """Give DuckDB's message without its drawing of where in the query the fault is."""
    return " ".join(str(error).split("\nLINE ")[0].split()).rstrip(".")


def quote(name: str) -> str:
    """Spell a column's name for SQL. A user's stream or field may be named like a keyword."""
    return '"' + name.replace('"', '""') + '"'


def _connect(files: DataSetFiles) -> DuckDBPyConnection:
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
    files: DataSetFiles, explain: Callable[[duckdb.Error], str] | None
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
        raise damaged(files.snapshot.label, one_line(error)) from error
    except RuntimeError as error:
        # DuckDB turns Ctrl-C into this, which would end in a traceback.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from error
        raise


def define_views(manifest: Manifest) -> dict[str, str]:
    return {
        "utterances": select_utterances(manifest, [paths for paths, _ in manifest.parts()]),
        "dialogues": _select_dialogues(manifest),
        "dropped": _select_dropped(manifest.dropped_files),
        **{f"vocab_{s}": _read([layout.vocabulary_path(s)]) for s in manifest.streams},
    }


def _read(names: Iterable[str], more: str = "") -> str:
    paths = [PREFIX + name for name in names]
    return f"FROM read_parquet({paths}, hive_partitioning = false{more})"


def _select_dropped(names: list[str]) -> str:
    """Format 1 has no such files, and those of format 2 have no `item`."""
    if not names:
        return _NO_DROPS
    return f"{_NO_DROPS} UNION ALL BY NAME {_read(names, ', union_by_name = true')}"


def select_utterances(manifest: Manifest, parts: list[PartPaths]) -> str:
    """Select these parts' rows. `split` follows format 1's columns, so that none has moved."""
    today, stored = utterance_schema(manifest.streams, manifest.kept_columns), schema_of(manifest)
    columns = [
        quote(column.name)
        if column.name in stored.names
        else f"NULL::{_SQL_TYPES[column.type]} AS {quote(column.name)}"
        for column in today
    ]
    first_added = today.names.index("record") + 1
    first, added = ", ".join(columns[:first_added]), ", ".join(columns[first_added:])
    return " UNION ALL ".join(
        f"SELECT {first}, '{split}' AS split, {added} {_read(files)}"
        for split in layout.SPLITS
        if (files := [part.parquet for part in parts if part.split == split])
    )


def _select_dialogues(manifest: Manifest) -> str:
    coarse = "".join(f"sum(len({quote(s)}))::BIGINT AS {s}_tokens, " for s in manifest.streams[1:])
    return f"""
        SELECT dialogue_id, any_value(split) AS split, max(turn) + 1 AS turns,
            count(*) AS utterances, max(speaker) + 1 AS speakers,
            sum(len(tokens))::BIGINT AS tokens, {coarse} bool_or(has_command) AS has_command,
            min(source) AS source, min(record) AS record
        FROM utterances GROUP BY dialogue_id ORDER BY dialogue_id
    """
