"""Any chat data set: JSONL or Parquet whose records have a `messages` list."""

from collections.abc import Iterator
from dataclasses import replace

from coarsen.core.dialogue import Dialogue
from coarsen.core.report import Report
from coarsen.readers.containers import json_lines, parquet_rows
from coarsen.readers.containers.json_lines import Object, object_list, text_field
from coarsen.readers.conversations import Message, dialogues
from coarsen.readers.source import BadRecord, Source
from coarsen.storage.streams import peeked


def recognizes(record: Object) -> bool:
    return "messages" in record


def read(source: Source) -> Iterator[Dialogue]:
    start, stream = peeked(source.stream, len(parquet_rows.SIGNATURE))
    source = replace(source, stream=stream)
    if start == parquet_rows.SIGNATURE:
        records, unit = parquet_rows.objects(source, "messages"), "row"
    else:
        records, unit = json_lines.objects(source), "line"
    conversations = source.parsed(records, lambda record: _messages(record, source.report), unit)
    return dialogues(source, conversations, unit)


def _messages(record: Object, report: Report) -> list[Message]:
    if record.get("messages") is None:
        raise BadRecord("it has no 'messages' list")
    return [(_author(item), _text(item, report)) for item in object_list(record, "messages")]


def _author(message: Object) -> str | int | float:
    # Parquet gives every message the fields of all, so a null field counts as absent.
    author = message.get("speaker" if message.get("role") is None else "role")
    if not isinstance(author, str | int | float):
        raise BadRecord("a message has no 'role' or 'speaker' that is text or a number")
    return author


def _text(message: Object, report: Report) -> str:
    if not message.keys() & {"content", "text", "tool_calls"}:
        raise BadRecord("a message has no 'content' or 'text'")
    key = "text" if message.get("content") is None else "content"
    if not isinstance(message.get(key), list):
        return text_field(message, key)
    parts = object_list(message, key)
    texts = [text_field(part, "text") for part in parts if part.get("text") is not None]
    report.leave_out("message parts that are not text", count=len(parts) - len(texts))
    return "\n".join(texts)
