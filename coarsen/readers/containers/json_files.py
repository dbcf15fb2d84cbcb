"""Read JSON: an object a line, an array of objects, or indented objects one after another."""

import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

import ijson
import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.core.terminal import shown
from coarsen.files.streams import READ_ERRORS, unreadable
from coarsen.readers.source import MAX_RECORD_BYTES, BadRecord, Container, Source, Span, check_size

MAX_NESTING = 100
"""Levels. A flattened tweet, the deepest real record, has about ten."""

Object: TypeAlias = dict[str, Any]
Value = TypeVar("Value")

_DECODER = json.JSONDecoder(strict=False)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "text"}


def read_objects(source: Source) -> Iterator[tuple[int, Object]]:
    """Yield each object after its line's number or, in a document, after its own."""
    if source.container is Container.JSON:
        return source.parsed(_values(source), _checked)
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
    """Return a field, or raise if it is not of this type. One that is absent or null is empty."""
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
    """Replace each half of a character, as in a cut emoji, with U+FFFD.

    JSON can spell such a half, and no output could hold it.
    """
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)


ASSIGNMENT = re.compile(r"\s*window\.YTD\.(?P<name>\w+)\.part\d+\s*=\s*")
"""What a Twitter archive puts before an array, to make it JavaScript."""

_CHUNK = 1 << 16
_QUOTE, _COMMA, _OPENING, _CLOSING = range(1, 5)
_MARKS = {'"': _QUOTE, ",": _COMMA, "[": _OPENING, "{": _OPENING, "]": _CLOSING, "}": _CLOSING}
_KINDS_OF_BYTES = bytes(_MARKS.get(chr(byte), 0) for byte in range(256))
# ijson would misread half of a character, refuse Python's NaN, and crash on an endless number.
_HALVES = re.compile(r"\\(?i:\\|ud[89ab]..\\ud[c-f]..|(?P<half>ud[89a-f]..))")
_NOT_A_NUMBER = re.compile(r'NaN(?<=\w": NaN)(?=[,}\r\n])')
_ENDLESS_NUMBER = re.compile(r"(?:\A|[:,\[])\s*+-?[0-9]{4000}")


def cut_document(source: Source, size: int) -> Iterator[Span]:
    """Cut an array, or a run of objects, into smaller documents. Nothing is decoded or parsed."""
    first, rest = 1, b""
    try:
        for block in source.blocks(size):
            ends, is_in_array = _find_record_ends(rest := rest + block)
            if len(ends):
                end = int(ends[-1])
                is_open = is_in_array and rest[end] == ord(",")
                content = rest[:end] + b"]" if is_open else rest[: end + 1]
                yield Span(first, len(content), content=content)
                first, rest = first + len(ends), b"[" * is_open + rest[end + 1 :]
            elif len(rest) > MAX_RECORD_BYTES:
                break  # Its start is enough for it to be refused.
    except READ_ERRORS as error:
        raise unreadable(f"{source.label}, record {first}", error) from error
    if rest.strip():
        yield Span(first, len(rest), content=rest)


def _find_record_ends(text: bytes) -> tuple[Ints, bool]:
    """Return the place of the comma or bracket that ends each record, and if they are in arrays."""
    unescaped = text.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in text else text
    kinds = np.frombuffer(unescaped.translate(_KINDS_OF_BYTES), np.uint8)
    places = np.flatnonzero(kinds != 0)
    is_quote = kinds[places] == _QUOTE
    places = places[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    marks = kinds[places]
    depths = np.cumsum(np.array([0, 0, 0, 1, -1], np.int8)[marks])
    is_in_array = bool(len(places)) and text[places[0]] == ord("[")
    is_end = ((marks == _CLOSING) & (depths == 0)) | (
        (marks == _COMMA) & (depths == 1) & is_in_array
    )
    return places[is_end], is_in_array


def _checked(value: object) -> Object:
    check_depth(value)
    return as_object(value)


def _values(source: Source) -> Iterator[tuple[int, object]]:
    number = source.first
    with naming_faults(source, lambda: number):
        feed = Feed(source)
        for value in ijson.items(feed, "item" if feed.is_array else "", multiple_values=True):
            yield number, value
            source.characters += feed.size
            number, feed.size = number + 1, 0


@contextmanager
def naming_faults(source: Source, number: Callable[[], int]) -> Iterator[None]:
    """Stop at a fault in a document's syntax. No later record can be found, even by --skip-bad."""
    try:
        yield
    except ijson.JSONError as error:
        cause = shown(str(error).partition("\n")[0].rstrip("."))
        cause = "it ends too early" if "premature EOF" in cause else cause
        message = f"{source.label}, record {number()}: not JSON ({cause}). Mend or copy it again."
        raise CoarsenError(message) from error
    except BadRecord as fault:
        raise CoarsenError(f"{source.label}, record {number()}: {fault}.") from fault
    except UnicodeError as error:
        raise CoarsenError(
            f"{source.label}: not {source.options.encoding} text. "
            "Name its encoding with --encoding, such as cp1252 or utf-16."
        ) from error
    except READ_ERRORS as error:
        raise unreadable(f"{source.label}, record {number()}", error) from error


class Feed:
    """The text as ijson takes it: in UTF-8, and in pieces that end at a comma."""

    def __init__(self, source: Source) -> None:
        self._text = io.TextIOWrapper(source.stream, source.options.encoding, newline="")
        start = self._text.read(_CHUNK).removeprefix("\ufeff")
        self._rest = start[match.end() :] if (match := ASSIGNMENT.match(start)) else start
        self.is_array = self._rest.lstrip().startswith("[")
        self.size = 0
        """The characters read since the last record."""

    def read(self, size: int) -> bytes:
        if not size:  # ijson asks for nothing first, to learn the type.
            return b""
        pieces = [self._rest]
        while "," not in pieces[-1] and (chunk := self._text.read(_CHUNK)):
            check_size(self.size)
            self.size += len(chunk)
            pieces.append(chunk)
        text = "".join(pieces)
        end = text.rfind(",") + 1 or len(text)
        self._rest = text[end:]
        return _mend(text[:end]).encode()


def _mend(text: str) -> str:
    # Such a number fills one of these stretches, which are quicker to test than the pattern.
    may_be_endless = any(text[at : at + 2000].isdigit() for at in range(0, len(text), 2000))
    if may_be_endless and _ENDLESS_NUMBER.search(text):
        raise BadRecord("a number here or soon after has thousands of digits")
    text = _HALVES.sub(lambda match: "\ufffd" if match["half"] else match[0], text)
    return _NOT_A_NUMBER.sub("null", text)
