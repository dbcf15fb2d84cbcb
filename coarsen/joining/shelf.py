"""Messages in a temporary database on disk, so that joining them takes little memory."""

import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import msgspec

from coarsen.core.dialogue import Message
from coarsen.core.errors import CoarsenError

_ENCODE, _DECODE = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Message).decode
_SETUP = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -8000;
    CREATE TABLE messages (key, parent, rank, body);
"""


class Shelf:
    """The table `messages`. Its `rowid` counts from 1 in the input's order."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def fill(self, rows: Iterable[tuple[str, str | None, int, Message]]) -> int:
        """Store messages, each after its key, its parent's key and its rank, and count them."""
        # sqlite3 binds a bytearray at once, but looks for an adapter for each `bytes`.
        encoded = (
            (key, parent, rank, bytearray(_ENCODE(message))) for key, parent, rank, message in rows
        )
        count = self._database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", encoded)
        return max(count.rowcount, 0)

    def query(self, sql: str, *values: Any) -> sqlite3.Cursor:
        return self._database.execute(sql, values)

    def get(self, number: int) -> Message:
        """The message with this number, from 0."""
        [body] = self.query("SELECT body FROM messages WHERE rowid = ?", number + 1).fetchone()
        return _DECODE(body)

    def grouped(self) -> Iterator[tuple[int, Message]]:
        """Each message after the number of its key's first, by that number, rank and order."""
        self.query("CREATE INDEX by_key ON messages (key, rank)")
        self.query("CREATE TABLE firsts (first INTEGER PRIMARY KEY, key)")
        self.query(
            "INSERT INTO firsts SELECT min(rowid), key FROM messages GROUP BY key ORDER BY 1"
        )
        rows = self.query(
            "SELECT first, body FROM firsts CROSS JOIN messages USING (key) "
            "ORDER BY first, rank, messages.rowid"
        )
        return ((first, _DECODE(body)) for first, body in rows)


@contextmanager
def temporary_shelf() -> Iterator[Shelf]:
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.executescript(_SETUP)
            yield Shelf(database)
    except sqlite3.OperationalError as error:
        raise CoarsenError(
            f"The messages cannot be sorted in {tempfile.gettempdir()} ({error}). "
            "Point TMPDIR at a folder with more room."
        ) from error
