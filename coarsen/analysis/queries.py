"""Running a user's SQL on a data set, which it can read and never change."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from coarsen.analysis.views import confine, connect, one_line
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.terminal import visible

_ROWS_AT_ONCE = 2048


class Result(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]


@contextmanager
def query(folder: StrPath, sql: str) -> Iterator[Result]:
    """The result of one query. Its rows are fetched as they are asked for, within the block."""
    with connect(folder) as connection:
        confine(connection, folder)
        views = ", ".join(name for (name,) in connection.sql("SHOW TABLES").fetchall())
        try:
            connection.execute(_reading(connection, sql))
            yield Result([name for name, *_ in connection.description], _rows(connection))
        except duckdb.Error as error:
            raise CoarsenError(_explanation(error, views)) from error


def _reading(connection: DuckDBPyConnection, sql: str) -> str:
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


def _rows(connection: DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    while rows := connection.fetchmany(_ROWS_AT_ONCE):
        yield from rows


def _explanation(error: duckdb.Error, views: str) -> str:
    if isinstance(error, duckdb.PermissionException):
        return "The query can read this data set alone. To use other files, see coarsen.connect."
    if isinstance(error, duckdb.CatalogException | duckdb.BinderException):
        return f"{visible(one_line(error))} (DESCRIBE lists a view's columns. The views: {views}.)"
    return visible(one_line(error))
