"""The shapes in which records hold a list of messages, and in which a message holds its text."""

from typing import Any

from coarsen.core.terminal import quoted
from coarsen.readers.containers.csv_headers import Names
from coarsen.readers.containers.json_lines import Object, whole_characters
from coarsen.readers.paths import MISSING, find, unpack
from coarsen.readers.source import BadRecord, Source


def list_of_messages(value: Any, name: str) -> list[Object]:
    """From a list of objects, of their JSON or of plain texts, or from an object of lists."""
    if value is None:
        raise BadRecord(f"it has no '{name}' list")
    value = unpack(value)
    if isinstance(value, dict):
        columns = {key: each for key, each in value.items() if isinstance(each, list)}
        if len(set(map(len, columns.values()))) != 1:
            raise BadRecord(f"'{name}' is neither a list nor an object of lists of one length")
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if not isinstance(value, list):
        raise BadRecord(f"'{name}' is not a list, nor a list written as JSON")
    return [item if isinstance(item, dict) else _as_message(item, name) for item in value]


def _as_message(item: object, name: str) -> Object:
    if not isinstance(item, str | bytes):
        raise BadRecord(f"'{name}' is not a list of objects")
    unpacked = unpack(item)
    return unpacked if isinstance(unpacked, dict) else {"text": item}


def text_of(value: Any, message: Object, paths: Names, source: Source) -> str:
    """A message's text, from the `value` that it has at one of these paths."""
    if isinstance(value, str):
        return whole_characters(value)
    if isinstance(value, list):
        return _join_parts(value, source)
    if isinstance(value, bytes):
        return source.checked(value.decode(source.options.encoding, "surrogateescape"))
    if value is not None and value == value:  # NaN is how pandas spells nothing.
        name = next(path for path in paths if find(message, path) not in (None, MISSING))
        raise BadRecord(f"'{name}' is not text but {quoted(value)}")
    # Parquet gives every message the fields of all, so a null field is an empty message.
    if all(find(message, path) is MISSING for path in (*paths, "tool_calls", "function_call")):
        names = " or ".join(map(repr, paths))
        raise BadRecord(f"a message has no {names}", "Name its text with --field text=PATH")
    return ""


def _join_parts(parts: list[Any], source: Source) -> str:
    """The text parts of a message that may also hold images and the like."""
    found = (part.get("text") if isinstance(part, dict) else part for part in map(unpack, parts))
    texts = [whole_characters(text) for text in found if isinstance(text, str)]
    source.report.leave_out("message parts that are not text", count=len(parts) - len(texts))
    return "\n".join(texts)
