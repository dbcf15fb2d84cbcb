"""One JSON object a line, and the checks on its fields."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeAlias, TypeVar

from coarsen.readers.source import BadRecord, Source

MAX_NESTING = 100
"""Levels. A flattened tweet, the deepest real record, has about ten."""

Object: TypeAlias = dict[str, Any]
Value = TypeVar("Value")

_DECODER = json.JSONDecoder(strict=False)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "text"}


def objects(source: Source) -> Iterator[tuple[int, Object]]:
    return source.parsed(source.filled_lines(), lambda line: parse(source.checked(line)))


def parse(line: str) -> Object:
    return as_object(load(line))


def load(text: str) -> Any:
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise BadRecord(f"not JSON at character {error.pos + 1}") from error
    except ValueError as error:
        raise BadRecord("a number has thousands of digits") from error
    except RecursionError as error:
        raise _too_deep() from error
    if text.count("{") + text.count("[") > MAX_NESTING:
        check_depth(value)
    return value


def as_object(value: object) -> Object:
    if not isinstance(value, dict):
        raise BadRecord("not a JSON object", 'Put it in one, as in {"messages": [...]}')
    return value


def check_depth(value: object) -> None:
    if _depth(value) > MAX_NESTING:
        raise _too_deep()


def _too_deep() -> BadRecord:
    return BadRecord(f"JSON is nested over the limit of {MAX_NESTING} levels", "Flatten it")


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while containers := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [
            item for of in containers for item in (of.values() if isinstance(of, dict) else of)
        ]
    return depth


def field(record: Object, key: str, kind: type[Value]) -> Value:
    """A field of this type. One that is absent or null is empty."""
    value = record.get(key)
    if value is None:
        return kind()
    if not isinstance(value, kind):
        raise BadRecord(f"'{key}' is not {_KINDS[kind]}")
    return value


def object_list(record: Object, key: str) -> list[Object]:
    items = field(record, key, list)
    if not all(isinstance(item, dict) for item in items):
        raise BadRecord(f"'{key}' is not a list of objects")
    return items


def text_field(record: Object, key: str) -> str:
    return whole_characters(field(record, key, str))


def whole_characters(text: str) -> str:
    """JSON can spell half of a character, as in a cut emoji. No output could hold that."""
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)
