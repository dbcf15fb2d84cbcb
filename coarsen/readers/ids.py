"""Ids as APIs, pandas and spreadsheets write them."""

import re

from coarsen.readers.report import quoted
from coarsen.readers.source import BadRecord

_ABSENT = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n", "-"})
_WHOLE_FLOAT = re.compile(r"([0-9]+)[.,]00?")
_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+e\+?|e\+)[0-9]+", re.IGNORECASE)
_FORMATTED_NUMBER = re.compile(r"[0-9]+(?:[.,'’\s][0-9]+)+")
_EXACT_FLOATS = 2**53
_LONGEST = 200


def optional_id(value: object, name: str) -> str | None:
    """One spelling for an id, so that `3`, `"3"` and `3.0` are the same. None if it is absent."""
    text = str(value).strip()
    if isinstance(value, bool | list | dict) or len(text) > _LONGEST or not text.isprintable():
        raise BadRecord(f"{name} {quoted(value)} is not an id")
    if text.isdigit():
        return text
    if text.lower() in _ABSENT:
        return None
    whole = _WHOLE_FLOAT.fullmatch(text)
    if whole and int(whole[1]) < _EXACT_FLOATS:
        return whole[1]
    if whole or _SCIENTIFIC.fullmatch(text):
        raise BadRecord(
            f"{name} {text} has been rounded, as a spreadsheet or pandas does to a long number",
            "Export the original again with its ids as text",
        )
    if _FORMATTED_NUMBER.fullmatch(text):
        raise BadRecord(f"{name} {text} has been formatted as a number", "Write its digits alone")
    return text


def required_id(value: object, name: str) -> str:
    if (text := optional_id(value, name)) is None:
        raise BadRecord(f"it has no {name}")
    return text
