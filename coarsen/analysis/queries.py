"""Running a user's SQL on a data set, which it can read and never change."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from coarsen.analysis.views import confine, define_views, one_line, open_views
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.terminal import visible
from coarsen.store.snapshot import open_data_set

_ROWS_AT_ONCE = 2048


class Result(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]


@contextmanager
def query(folder: StrPath, sql: str) -> Iterator[Result]:
    """Run one query. Its rows are fetched as they are asked for, within the block."""
    snapshot = open_data_set(folder)
    views = ", ".join(sorted(define_views(snapshot.manifest)))
    with open_views(snapshot, partial(_explain, views=views)) as connection:
        confine(connection)
        connection.execute(_require_reading(connection, sql))
        yield Result([name for name, *_ in connection.description], _fetch_rows(connection))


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


def _fetch_rows(connection: DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    while rows := connection.fetchmany(_ROWS_AT_ONCE):
        yield from rows


def _explain(error: duckdb.Error, views: str) -> str:
    if isinstance(error, duckdb.PermissionException):
        return "The query can read this data set alone. To use other files, see coarsen.connect."
    if isinstance(error, duckdb.CatalogException | duckdb.BinderException):
        return f"{visible(one_line(error))} (DESCRIBE lists a view's columns. The views: {views}.)"
    return visible(one_line(error))
