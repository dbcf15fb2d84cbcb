"""Find a field of a record, by its name or a dotted path such as `user.name`, and spell it."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from decimal import Decimal
from operator import methodcaller
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.letters import SPACES
from coarsen.readers.containers.csv_files import Names
from coarsen.readers.containers.json_files import Object, load, whole_characters
from coarsen.readers.source import BadRecord

Getter: TypeAlias = Callable[[Object], Any]

MISSING = object()


def getter(paths: Names) -> Getter:
    """Make a function that returns a record's first value at these paths that is not null."""
    if len(paths) == 1 and "." not in paths[0]:
        return methodcaller("get", paths[0])
    steps = [(path, "." in path) for path in paths]

    def get(record: Object) -> Any:
        for path, is_dotted in steps:
            value = find(record, path) if is_dotted else record.get(path)
            if value is not None and value is not MISSING:
                return value
        return None

    return get


def find(value: Any, path: str) -> Any:
    """Return the value at a path, or MISSING. A key may hold dots, and a cell may hold JSON."""
    value = unpack(value)
    if isinstance(value, list):
        value = {str(place): item for place, item in enumerate(value)}
    if not isinstance(value, dict):
        return None if value in (None, "") else MISSING
    for key in columns_of([path]):
        if key in value:
            return value[key] if key == path else find(value[key], path[len(key) + 1 :])
    return MISSING


def columns_of(paths: Iterable[str]) -> Names:
    """Return the columns in which these paths may start: `a.b.c`, `a.b` and `a`."""
    split = (path.split(".") for path in paths)
    return tuple(".".join(parts[:end]) for parts in split for end in range(len(parts), 0, -1))


def unpack(value: Any) -> Any:
    """Return the object or list that a text spells in JSON. Any other value stays as it is."""
    if not isinstance(value, str | bytes):
        return value
    with suppress(BadRecord, UnicodeError):
        text = value.decode() if isinstance(value, bytes) else value
        if text.lstrip().startswith(("{", "[")):
            return load(text)
    return value


def as_text(value: Any) -> str | None:
    """Spell a value as it is stored: text stripped, a list or an object as JSON, or None."""
    if isinstance(value, str):
        return whole_characters(value).strip() or None
    if value is None or value != value:  # NaN is how pandas spells nothing.
        return None
    if isinstance(value, date | Decimal | bytes):
        return str(_plain(value))
    return whole_characters(json.dumps(value, ensure_ascii=False, default=_plain))


def _plain(value: object) -> object:
    if isinstance(value, Decimal):  # As JSON lines would have given it.
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.isoformat() if isinstance(value, date) else str(value)


def list_of_messages(value: Any, name: str) -> list[Object]:
    """Read a list of objects, of their JSON or of plain texts, or an object of lists."""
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


def strip_texts(values: pa.Array) -> pa.Array:
    """Strip white space as `str.strip` does."""
    return pc.utf8_trim(values, SPACES)


def as_texts(values: pa.Array) -> pa.Array:
    """Do what `as_text` does for a whole array of texts or whole numbers. The rest is null."""
    return where_matching(strip_texts(spelled(values)), ".")


def spelled(values: pa.Array) -> pa.Array:
    """Return texts and whole numbers as texts, and null for values of any other type."""
    is_spelled = values.type == pa.string() or pa.types.is_integer(values.type)
    return values.cast(pa.string()) if is_spelled else pa.nulls(len(values), pa.string())


def where_matching(texts: pa.Array, pattern: str) -> pa.Array:
    """Return the texts in which a pattern is found, and null for the others."""
    return pc.if_else(pc.match_substring_regex(texts, pattern), texts, pa.scalar(None, pa.string()))


def without_nulls(value: Any) -> Any:
    """Drop the null fields that Parquet gives an object because some other object has them."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value
