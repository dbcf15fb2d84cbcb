import os
import re
import signal
import sys

import click

from coarsen.cli.output import write_lines
from coarsen.core.errors import CoarsenError


# A query may open with a `-- comment`, which is no option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("folder", metavar="DIR")
@click.argument("sql", metavar="QUERY")
@click.option("--json", "as_json", is_flag=True, help="Print an array of objects.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe in a spreadsheet.")
def command(folder: str, sql: str, as_json: bool, as_csv: bool) -> None:
    """Query a data set with DuckDB's SQL.

    QUERY is the SQL itself, the name of a .sql file, or - for standard input. The views are
    utterances, dialogues, dropped, and vocab_words, vocab_noun and so on for each stream.
    "DESCRIBE utterances" lists the columns. Times are in UTC.

    \b
    Example:
      coarsen sql out/ubuntu "SELECT tense, count(*) AS n FROM utterances GROUP BY 1 ORDER BY n"
    """
    from coarsen.analysis.connection import run_query
    from coarsen.core.printing import csv_lines, json_lines, table_lines

    if as_json and as_csv:
        raise click.UsageError("Choose one of --json and --csv.")
    # DuckDB can finish a runaway join before it looks for Ctrl-C, and there is nothing to save.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGINT, handler))
    with run_query(folder, _read_query(sql)) as (columns, rows):
        if as_csv:
            lines = csv_lines(columns, rows, terminal=sys.stdout.isatty())
        else:
            lines = (json_lines if as_json else table_lines)(columns, rows)
        write_lines(lines, "-")


def _read_query(sql: str) -> str:
    if sql == "-" or re.fullmatch(r".*\.sql", sql, re.IGNORECASE):
        with click.open_file(sql, "rb") as file:
            raw: bytes = file.read()
    else:
        raw = os.fsencode(sql)
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CoarsenError(f"The query is not UTF-8 ({error}). Save it as UTF-8.") from error
