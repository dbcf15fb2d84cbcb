"""A file of the raw Ubuntu archive: one dialogue, as rows of time, from, to and text."""

import re
from collections.abc import Iterator

from coarsen.core.dialogue import Dialogue
from coarsen.readers.conversations import Message, dialogues
from coarsen.readers.ids import nick
from coarsen.readers.source import BadRecord, Source

_DATED_ROW = re.compile(r" *\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}[^\t]*(?:\t[^\t]*){3}")
_ADDED_HEADER = re.compile(r"\w+\tfrom\tto\ttext\s*", re.IGNORECASE)


def recognizes(line: str) -> bool:
    return bool(_DATED_ROW.match(line))


def read(source: Source) -> Iterator[Dialogue]:
    rows = (row for row in source.filled_lines() if not _ADDED_HEADER.fullmatch(row[1]))
    messages = source.parsed(rows, lambda line: _message(source.checked(line)))
    return dialogues(source, [(1, (message for _, message in messages))])


def _message(line: str) -> Message:
    # Nothing is quoted, so a quote is text, and so is any tab after the third.
    cells = line.split("\t", 3)
    if len(cells) < 4:
        raise BadRecord(
            f"the row has {len(cells)} of the 4 tab-separated cells time, from, to, text"
        )
    return nick(cells[1]), cells[3]
