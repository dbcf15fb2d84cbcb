"""Arrow's JSON type, in which Hugging Face stores a field whose values are of several types."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from coarsen.readers.containers.json_lines import load
from coarsen.readers.source import BadRecord

Decoder: TypeAlias = Callable[[Any], Any]

_JSON = "arrow.json"


def decoder_of_fields(fields: Any) -> Decoder | None:
    """Decodes the JSON in a row or a struct that has these fields. None if they hold none."""
    decoders = {each.name: decode for each in fields if (decode := _decoder_of(each))}
    if not decoders:
        return None
    return lambda row: row and row | {name: decode(row[name]) for name, decode in decoders.items()}


def _decoder_of(field: Any) -> Decoder | None:
    import pyarrow

    # An older Arrow does not know the type, and gives its name in the metadata.
    kind, named = field.type, (field.metadata or {}).get(b"ARROW:extension:name")
    if getattr(kind, "extension_name", None) == _JSON or named == _JSON.encode():
        return _decode
    if pyarrow.types.is_struct(kind):
        return decoder_of_fields(kind)
    if hasattr(kind, "value_field") and (decode := _decoder_of(kind.value_field)):
        return lambda items: items and list(map(decode, items))
    return None


def _decode(stored: str | bytes | None) -> Any:
    """A text that is itself JSON, such as `42`, is stored without quotes, and must stay text."""
    text = stored.decode() if isinstance(stored, bytes) else stored  # As an older Arrow gives it.
    if text and text.startswith(('"', "[", "null")):
        with suppress(BadRecord):
            value = load(text)
            if not isinstance(value, list) or (value and all(map(_is_part, value))):
                return value
    return text


def _is_part(item: object) -> bool:
    return isinstance(item, dict) and "type" in item
