"""Kaggle's copy of the Ubuntu corpus, `dialogueText.csv`: one message a row."""

from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter

from coarsen.core.dialogue import Dialogue
from coarsen.core.errors import CoarsenError
from coarsen.readers.containers import csv_rows
from coarsen.readers.conversations import dialogues
from coarsen.readers.ids import nick, required_id
from coarsen.readers.source import Source

COLUMNS = ("folder", "dialogueID", "from", "text")

_BY_DIALOGUE = """
    SELECT min(line) OVER (PARTITION BY folder, dialogue) AS start, author, text
    FROM messages ORDER BY start, line
"""


def read(source: Source) -> Iterator[Dialogue]:
    """A sorted or merged file scatters a dialogue's rows, so they are gathered on disk."""
    import sqlite3

    rows = source.parsed(csv_rows.rows(source, COLUMNS), _message)
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as temporary:
            temporary.execute("CREATE TABLE messages (line, folder, dialogue, author, text)")
            temporary.executemany(
                "INSERT INTO messages VALUES (?, ?, ?, ?, ?)", ((line, *row) for line, row in rows)
            )
            groups = groupby(temporary.execute(_BY_DIALOGUE), itemgetter(0))
            yield from dialogues(source, ((at, map(itemgetter(1, 2), of)) for at, of in groups))
    except sqlite3.OperationalError as error:
        raise CoarsenError(
            f"{source.label}: its rows cannot be sorted ({error}). Point TMPDIR at a larger folder."
        ) from error


def _message(row: list[str]) -> tuple[str, str, str, str]:
    folder, dialogue, author, text = row
    return required_id(folder, "folder"), required_id(dialogue, "dialogueID"), nick(author), text
