"""A file of the raw Ubuntu archive: one dialogue, as rows of time, from, to and text."""

import re
from collections.abc import Iterator

from coarsen.core.corpora import UBUNTU
from coarsen.core.dialogue import Details, Dialogue, Message
from coarsen.readers.conversations import dialogues
from coarsen.readers.format import Format
from coarsen.readers.head import Head
from coarsen.readers.ids import nick
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.times import time_if_clear

_DATED_ROW = re.compile(r" *\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}[^\t]*(?:\t[^\t]*){3}")
_ADDED_HEADER = re.compile(r"\w+\tfrom\tto\ttext\s*", re.IGNORECASE)


def _recognizes(head: Head) -> bool:
    """Under a header of its own, a table that starts with times is somebody else's."""
    rows = (line for line in head.lines if line.count("\t") >= 3 and line.strip("\t\r\n"))
    first = next((row for row in rows if not _ADDED_HEADER.fullmatch(row)), "")
    return bool(_DATED_ROW.match(first))


def read(source: Source) -> Iterator[Dialogue]:
    return dialogues(source, [(1, _messages(source))])


def _messages(source: Source) -> Iterator[Message]:
    rows = (row for row in source.filled_lines() if not _ADDED_HEADER.fullmatch(row[1]))
    for number, (time, author, _, text) in source.parsed(
        rows, lambda row: _cells(source.checked(row))
    ):
        details = Details(
            author.strip() or None, None, time_if_clear(time, source.report), record=number
        )
        yield Message(text.strip(), nick(author), details)


def _cells(line: str) -> list[str]:
    # Nothing is quoted, so a quote is text, and so is any tab after the third.
    cells = line.split("\t", 3)
    if len(cells) < 4:
        raise BadRecord(
            f"the row has {len(cells)} of the 4 tab-separated cells time, from, to, text"
        )
    return cells


FORMAT = Format(read, _recognizes, UBUNTU)
