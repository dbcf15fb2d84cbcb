"""A data set as DuckDB views."""

import glob
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from coarsen.core.paths import StrPath
from coarsen.store import layout
from coarsen.store.manifest import Manifest, read_manifest
from coarsen.store.schema import schema_of
from coarsen.store.snapshot import damaged


def connect(folder: StrPath) -> DuckDBPyConnection:
    """A DuckDB connection with the views `utterances`, `dialogues` and `vocab_STREAM`."""
    manifest = read_manifest(folder)
    # By default a large query would spill into the current folder, which may be the data set.
    spill = Path(tempfile.gettempdir()) / f"coarsen-{uuid4().hex}"
    connection = duckdb.connect(config={"temp_directory": str(spill)})
    connection.execute("SET enable_progress_bar = false")  # It is drawn on standard output.
    with _blaming(folder):
        _utterances(connection, folder, manifest).create_view("utterances")
        connection.sql(_dialogues_query(manifest)).create_view("dialogues")
        for stream in manifest.streams:
            vocabulary = _read(connection, folder, [layout.vocabulary_path(stream)])
            vocabulary.create_view(f"vocab_{stream}")
    return connection


@contextmanager
def opened(folder: StrPath) -> Iterator[DuckDBPyConnection]:
    """A connection for coarsen's own queries, whose failure can only be the files' fault."""
    with connect(folder) as connection, _blaming(folder), _interruptible():
        yield connection


@contextmanager
def _interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C into a RuntimeError, which would end in a traceback."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from error
        raise


def confine(connection: DuckDBPyConnection, folder: StrPath) -> None:
    """Put every file out of the connection's reach but those behind the views."""
    files = [_absolute(folder, name) for name in read_manifest(folder).files]
    connection.execute("SET allowed_paths = ?", [[*files, *map(_pattern, files)]])
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")


def one_line(error: duckdb.Error) -> str:
    """DuckDB's message without its drawing of where in the query the fault is."""
    return " ".join(str(error).split("\nLINE ")[0].split()).rstrip(".")


@contextmanager
def _blaming(folder: StrPath) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise damaged(Path(folder), one_line(error)) from error


def _absolute(folder: StrPath, name: str) -> str:
    return (Path(folder).resolve() / name).as_posix()


def _pattern(path: str) -> str:
    """DuckDB takes a path for a pattern. No pattern matches a backslash, so that path stays."""
    return path if "\\" in path else glob.escape(path)


def _read(connection: DuckDBPyConnection, folder: StrPath, names: list[str]) -> DuckDBPyRelation:
    patterns = [_pattern(_absolute(folder, name)) for name in names]
    # A folder named like `key=value` would otherwise become a column.
    return connection.read_parquet(patterns, hive_partitioning=False)


def _utterances(
    connection: DuckDBPyConnection, folder: StrPath, manifest: Manifest
) -> DuckDBPyRelation:
    nothing = schema_of(manifest).empty_table()
    rows = connection.from_arrow(nothing).project("*, '' AS split")
    for split in layout.SPLITS:
        if names := [paths.parquet for paths, _ in manifest.parts(split)]:
            rows = rows.union(_read(connection, folder, names).project(f"*, '{split}' AS split"))
    return rows


def _dialogues_query(manifest: Manifest) -> str:
    coarse = "".join(f"sum(len({s}))::BIGINT AS {s}_tokens, " for s in manifest.streams[1:])
    return f"""
        SELECT dialogue_id, any_value(split) AS split, max(turn) + 1 AS turns,
            count(*) AS utterances, max(speaker) + 1 AS speakers,
            sum(len(tokens))::BIGINT AS tokens, {coarse} bool_or(has_command) AS has_command,
            min(source) AS source, min(record) AS record
        FROM utterances GROUP BY dialogue_id ORDER BY dialogue_id
    """
