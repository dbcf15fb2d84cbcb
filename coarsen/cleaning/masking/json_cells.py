"""Take the strings and numbers out of JSON and put masked ones back. All else stays byte for byte.

The strings are searched as they are meant, without their escapes and with their keys. One that is
JSON itself, as a call's `arguments` are, is opened in turn.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

KEY = "\0key"
"""The label of a key's own text."""
ID = "\0id"
"""The label of a message's or a call's id. Only the rest of its dialogue shows a private one."""
_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+")(?P<colon>\s*:)?|[\[\]{}]|-?\d[\d.eE+-]{2,}')
_NEEDS_ITS_PARENT = ("name", "id", "number")
_IDENTIFIER = re.compile(r"[a-z_$@][A-Za-z_]*\d?")
_STRUCTURE = re.compile(r"(?:function|tools?|tool_calls)\.name|type|required|\$ref|format")
"""Masking these would break a call or a tool's schema."""


class Leaf(NamedTuple):
    start: int
    end: int
    text: str
    label: str
    inner: "tuple[Leaf, ...] | None"


@lru_cache(maxsize=256)  # A data set's dialogues tend to share their tools.
def open_json(text: str, label: str) -> tuple[Leaf, ...] | None:
    """Return the values of a JSON object or array, or None if the text is something else."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return None
    return tuple(_walk(text, label))


def _walk(text: str, key: str) -> Iterator[Leaf]:
    parents: list[str] = []
    for token in _TOKEN.finditer(text):
        if token[0] in "[{":
            parents.append(key)
        elif token[0] in "]}":
            key = parents.pop()
        elif token["colon"]:
            key = _decode(token["string"])
            if not _IDENTIFIER.fullmatch(key) and parents[-1] != "properties":
                yield Leaf(*token.span("string"), key, KEY, None)
        else:
            label = f"{parents[-1]}.{key}" if key in _NEEDS_ITS_PARENT else key
            label = ID if label == "tool_calls.id" else label
            value = _decode(token[0]) if token["string"] else token[0]
            if value and not (_STRUCTURE.fullmatch(label) and re.fullmatch(r"[\w.:/#$-]+", value)):
                yield Leaf(
                    *token.span(), value, label, open_json(value, key) if value[0] in "{[" else None
                )


def _decode(string: str) -> str:
    if "\\" not in string:
        return string[1:-1]
    # JSON can spell half a character, which Arrow cannot hold.
    return str(json.loads(string)).encode(errors="replace").decode()


def flatten(leaves: tuple[Leaf, ...]) -> Iterator[Leaf]:
    for leaf in leaves:
        yield from [leaf] if leaf.inner is None else flatten(leaf.inner)


def close_json(text: str, leaves: tuple[Leaf, ...], masked: Iterator[str]) -> str:
    """Return the JSON with the next of `masked` for each value, in the order of `flatten`."""
    parts: list[str] = []
    done = 0
    for leaf in leaves:
        new = next(masked) if leaf.inner is None else close_json(leaf.text, leaf.inner, masked)
        if new != leaf.text:
            parts += text[done : leaf.start], json.dumps(new, ensure_ascii=text.isascii())
            done = leaf.end
    return "".join(parts) + text[done:]
