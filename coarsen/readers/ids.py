"""Read ids as APIs, pandas and spreadsheets write them."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import TypeAlias
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.terminal import quoted
from coarsen.readers.containers.json_files import whole_characters
from coarsen.readers.fields import spelled, where_matching
from coarsen.readers.source import BadRecord

ABSENT = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n", "-"})
_FLOAT = re.compile(r"[0-9]+[.,]00?|[0-9](?:[.,][0-9]+e\+?|e\+)[0-9]{1,3}", re.IGNORECASE)
# Digits in groups, or a formula's error such as #REF!
_SPOILED = re.compile(r"[0-9]+(?:[.,'’ ][0-9]+)+|#.*|-?inf")
_FORMULA_ERROR = re.compile(r"#+|#[A-Z/0]+[!?]")
# No word for "absent" has five letters or a digit.
_PLAIN = r"^(?:[\w-]{5,}|[a-zA-Z]*[0-9]+)$"
_EXACT_FLOATS = 2**53
_LONGEST = 200

IdReader: TypeAlias = Callable[[object, str], str | None]
"""From a value and the name of its field to an id, or None if it is absent."""


def optional_id(value: object, name: str) -> str | None:
    """Return an id in one spelling, so that `3`, `"3"` and `3.0` agree, or None if it is absent."""
    if value is None or value == "":
        return None
    text = str(value)
    if text.isascii() and text.isdigit() and len(text) <= _LONGEST:
        return text
    text = normalize("NFKC", text).strip()
    if isinstance(value, bool | list | dict) or len(text) > _LONGEST or not text.isprintable():
        raise BadRecord(f"{name} {quoted(value)} is not an id")
    if text.isdigit():
        return text
    if text.lower() in ABSENT:
        return None
    if _FLOAT.fullmatch(text):
        return _digits(text, name)
    if _SPOILED.fullmatch(text):
        raise BadRecord(f"{name} {quoted(text)} is not an id", "Write its digits alone")
    return text


def plain_ids(values: pa.Array, *, digits_only: bool = False) -> pa.Array:
    """Return the ids and names that every reader here leaves as they are. The others are null."""
    texts = where_matching(spelled(values), "^[0-9]+$" if digits_only else _PLAIN)
    is_short = pc.less_equal(pc.binary_length(texts), _LONGEST)
    return pc.if_else(is_short, texts, pa.scalar(None, pa.string()))


def any_id(value: object, name: str) -> str | None:
    """Read an id as `optional_id` does, but allow such forms as `#12` and `1512085950.000216`."""
    text = normalize("NFKC", str(value)).strip()
    is_free_form = not (_FLOAT.fullmatch(text) or _FORMULA_ERROR.fullmatch(text))
    if isinstance(value, str) and is_free_form and text.lower() not in ABSENT:
        return whole_characters(text)
    return optional_id(value, name)


def required_id(value: object, name: str, read: IdReader = optional_id) -> str:
    if (text := read(value, name)) is None:
        raise BadRecord(f"it has no {name}")
    return text


def _digits(text: str, name: str) -> str:
    """Return the whole number that a float spells, or raise if digits may have been lost."""
    number = Decimal(text.replace(",", "."))
    if int(number.as_tuple().exponent) > 0 or number >= _EXACT_FLOATS or number != int(number):
        raise BadRecord(
            f"{name} {text} has been rounded, as a spreadsheet or pandas does to a long number",
            "Export the original again with its ids as text",
        )
    return str(int(number))


def account(value: object, name: str) -> str | None:
    """Return what tells Twitter's authors apart: an account's number, or its handle."""
    if isinstance(value, str) and not value.lstrip()[:1].isdigit():
        return nick(value) or None
    return optional_id(value, name)


def nick(text: str) -> str:
    """Fold a name's case, since neither IRC nor Twitter tells upper from lower."""
    return normalize("NFKC", text).strip().casefold()
