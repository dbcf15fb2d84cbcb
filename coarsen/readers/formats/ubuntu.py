"""Read the Ubuntu Dialogue Corpus: its raw archive, and the ranking files of version 2."""

import re
from collections.abc import Iterable

from coarsen.core.corpora import END_OF_TURN, END_OF_UTTERANCE, UBUNTU
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import KEPT, Row
from coarsen.core.terminal import quoted
from coarsen.readers.containers.csv_files import needing
from coarsen.readers.containers.json_files import Object, text_field
from coarsen.readers.dialogues import within_limit
from coarsen.readers.fields import as_text
from coarsen.readers.format import ANY, Format, Found
from coarsen.readers.formats.lines import UBUNTU_MARKER
from coarsen.readers.head import Head
from coarsen.readers.ids import nick
from coarsen.readers.records import read_objects
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.times import time_if_clear

_DATED_ROW = re.compile(r" *\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}[^\t]*(?:\t[^\t]*){3}")
_ADDED_HEADER = re.compile(r"\w+\tfrom\tto\ttext\s*", re.IGNORECASE)


def _is_raw(head: Head) -> bool:
    """Under a header of its own, a table that starts with times is somebody else's."""
    rows = (line for line in head.lines if line.count("\t") >= 3 and line.strip("\t\r\n"))
    first = next((row for row in rows if not _ADDED_HEADER.fullmatch(row)), "")
    return bool(_DATED_ROW.match(first))


def _read_raw(source: Source) -> Found:
    """Read a file of the raw archive: one dialogue, as rows of time, from, to and text."""
    lines = (line for line in source.filled_lines() if not _ADDED_HEADER.fullmatch(line[1]))
    cells = source.parsed(lines, lambda line: _split_raw(source.checked(line)))
    rows = (
        {
            "text": text.strip(),
            "sender": nick(author),
            "author": author.strip() or None,
            "time": time_if_clear(time, source.report),
            "own_record": number,
        }
        for number, (time, author, _, text) in cells
    )
    return within_limit(source, 1, rows)


def _split_raw(line: str) -> list[str]:
    # Nothing is quoted, so a quote is text, and so is any tab after the third.
    cells = line.split("\t", 3)
    if len(cells) < 4:
        raise BadRecord(
            f"the row has {len(cells)} of the 4 tab-separated cells time, from, to, text"
        )
    return cells


RAW = Format(_read_raw, _is_raw, UBUNTU)


FALSE_RESPONSES = "responses with label 0"
LABEL = re.compile(r"\s*([01])(?:[.,]0+)?(?:[eE]\+?0+)?\s*")

_TRUTH = "Ground Truth Utterance"
_WANTED = needing("Context", ("Utterance", _TRUTH), ("Label", _TRUTH))


def _read_v2(source: Source) -> Found:
    """Read a ranking file, whose rows have a context and candidate responses."""
    paths = tuple(path for _, path in source.options.kept)
    for number, row in read_objects(source, _WANTED._replace(optional=paths)):
        if row.keys() >= {"Utterance", "Label", _TRUTH}:
            raise CoarsenError(
                f"{source.label}: the header is ambiguous: it has both (Utterance, Label) "
                f"and {_TRUTH}. Remove one."
            )
        try:
            cells = _cells(row)
        except BadRecord as fault:
            source.reject(number, fault)
            continue
        if len(cells) == 1:
            source.drop(FALSE_RESPONSES, number)
        kept = {KEPT + name: as_text(row.get(path)) for name, path in source.options.kept}
        yield from within_limit(source, number, (turn | kept for turn in turns_of(cells)))


def _cells(row: Object) -> list[str]:
    """The context and, if it is the true one, the response."""
    context = text_field(row, "Context")
    if _TRUTH in row:
        return [context, text_field(row, _TRUTH)]
    if not (label := LABEL.fullmatch(str(row.get("Label")))):
        raise BadRecord(f"the label {quoted(row.get('Label'))} is neither 0 nor 1")
    return [context, text_field(row, "Utterance")] if label[1] == "1" else [context]


def turns_of(cells: Iterable[str]) -> list[Row]:
    """Each cell starts a turn, and may hold markers. An empty one is one empty message."""
    messages: list[Row] = []
    for cell in cells:
        parts, before, is_new_turn = UBUNTU_MARKER.split(cell), len(messages), True
        for text, marker in zip(map(str.strip, parts[::2]), [*parts[1::2], ""], strict=True):
            is_empty_cell = not marker and len(messages) == before
            if text or marker == END_OF_UTTERANCE or is_empty_cell:
                was_first = bool(messages) and messages[-1]["sender"] == "a"
                messages.append({"text": text, "sender": "ab"[was_first == is_new_turn]})
                is_new_turn = False
            is_new_turn |= marker == END_OF_TURN
    return messages


V2 = Format(
    _read_v2,
    lambda head: head.has(_WANTED),
    UBUNTU,
    containers=ANY,
    has_fields=True,
    columns=_WANTED,
)
