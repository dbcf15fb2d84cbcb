"""The ranking files of the Ubuntu Dialogue Corpus v2: a context and candidate responses."""

import re
from collections.abc import Iterator

from coarsen.core.corpora import UBUNTU
from coarsen.core.dialogue import Dialogue
from coarsen.core.report import Report
from coarsen.core.terminal import quoted
from coarsen.readers.containers import csv_rows
from coarsen.readers.conversations import Message, dialogues
from coarsen.readers.formats import lines
from coarsen.readers.source import BadRecord, Source

SHAPES = (("Context", "Utterance", "Label"), ("Context", "Ground Truth Utterance"))
_LABEL = re.compile(r"([01])(?:[.,]0+)?(?:[eE]\+?0+)?")


def read(source: Source) -> Iterator[Dialogue]:
    rows = csv_rows.rows(source, *SHAPES)
    return dialogues(source, source.parsed(rows, lambda row: _messages(row, source.report)))


def _messages(row: list[str], report: Report) -> list[Message]:
    context, response, *label = row
    context_messages = _turns(context, first_speaker=0)
    if label and not _is_true(label[0]):
        report.leave_out("responses with label 0")
        return list(context_messages)
    return [*context_messages, *_turns(response, first_speaker=1 - context_messages[-1][0])]


def _turns(cell: str, first_speaker: int) -> list[tuple[int, str]]:
    """An empty cell is one empty message, so that it is counted."""
    texts, speakers, *_ = lines.parse(cell, UBUNTU)
    messages = [(first_speaker ^ at, text) for at, text in zip(speakers, texts, strict=True)]
    return messages or [(first_speaker, "")]


def _is_true(label: str) -> bool:
    if not (match := _LABEL.fullmatch(label.strip())):
        raise BadRecord(f"the label {quoted(label)} is neither 0 nor 1")
    return match[1] == "1"
