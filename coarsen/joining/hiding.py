"""Remember by hashes what `--mask` has hidden, so that an append knows it when it comes again.

An id, a sender or a whole text becomes a *stand-in*: its hash. For each placeholder, the column
`hidden` has a *trace* of what stood there: for a name the hash and the case of each word, and for
any other value one hash. An append hashes the words that it has read, and so restores those of the
old values that it has met again. No other can be restored, and none needs to be.

Every hash is keyed by a secret that is not in the data set, so no guess can be tested against it.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from hashlib import blake2b
from itertools import pairwise
from json.encoder import encode_basestring_ascii as _quote
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import regex

from coarsen.core.corpora import MASKS, PLACEHOLDER_PATTERN
from coarsen.core.messages import Holds, Messages, column_named

PLACEHOLDER = re.compile(PLACEHOLDER_PATTERN)
_AROUND_PLACEHOLDERS = re.compile(f"({PLACEHOLDER_PATTERN})")
"""Splits a text into what comes first and then, for each: itself, its kind, and what follows."""
STAND_IN = "\0"
"""Opens a stand-in. No id holds it."""
_NAME = MASKS["names"]
_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+|\p{So}")
_NAME_WORD = regex.compile(rf"\d+(?:[ ().-]{{1,2}}\d+)+|{_WORD.pattern}")
"""A phone number that serves as a name is hashed whole, since its groups are easy to guess."""
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")
_TRACED_WORD = re.compile(r"\x01(.)(.{8})((?:\x03..{8})*)")
_TRACED_VALUE = "\x02"
_MARKS = re.compile(r"[\x01-\x03]")
_LETTERS, _DIGITS = (
    str.maketrans("0123456789abcdef", each) for each in ("aeioubdfgklmnprt", "0123456789012345")
)


def conceal(value: str, key: bytes) -> str:
    """Return a value's stand-in."""
    if value.startswith(STAND_IN):
        return value
    return STAND_IN + blake2b(value.encode(), digest_size=12, key=key).hexdigest()


def conceal_all(values: pa.Array, key: bytes) -> pa.Array:
    distinct = values.dictionary_encode()
    stand_ins = pa.array(
        [conceal(each, key) for each in distinct.dictionary.to_pylist()], pa.string()
    )
    return stand_ins.take(distinct.indices)


def reveal(stand_ins: pa.Array, known: pa.Array, key: bytes) -> pa.Array:
    """Return for each stand-in the one of the known values that it stands for, or else null."""
    return known.take(pc.index_in(stand_ins, value_set=conceal_all(known, key), skip_nulls=True))


def is_stand_in(values: pa.Array) -> pa.Array:
    return pc.starts_with(values, STAND_IN).fill_null(False)


def list_masked_columns(messages: Messages) -> list[str]:
    """Return the columns that may hold placeholders, in the order in which those are numbered."""
    columns = {name: column_named(name) for name in sorted(messages.names)}
    names = [
        name
        for name, column in columns.items()
        if column.since and column.holds in (Holds.TEXT, Holds.JSON, Holds.PERSON)
    ]
    return sorted(names, key=lambda name: (name != "author", name != "text"))


@lru_cache(maxsize=1 << 16)
def _hash(word: str, key: bytes) -> str:
    """It is short, since it need only tell apart the words of one dialogue."""
    return blake2b(word.casefold().encode(), digest_size=4, key=key).hexdigest()


@lru_cache(maxsize=1 << 14)
def _trace_word(word: str, key: bytes, mark: str = "\x01") -> str:
    case = "d" if word[0].isdigit() else "l" if word.islower() else "u" if word.isupper() else "t"
    parts = _HUMP.split(word)
    inner = [_trace_word(part, key, "\x03") for part in parts] if parts[1:] else []
    return f"{mark}{case}{_hash(word, key)}{''.join(inner)}"


@lru_cache(maxsize=1 << 14)
def trace(value: str, key: bytes, placeholder: str = _NAME) -> str:
    """Return what is kept of a value that this placeholder hides."""
    if placeholder.startswith(_NAME[:-1]):
        return str(_NAME_WORD.sub(lambda word: _trace_word(word[0], key), _MARKS.sub("", value)))
    words = _WORD.findall(value)
    return f"{_TRACED_VALUE}{_hash(' '.join(words), key)}{len(words)}"


def identify_author(author: str | None, hidden: str | None, key: bytes) -> tuple[str, ...]:
    """Return what is the same for a name in any case, whether it has been masked or not."""
    traced = (json.loads(hidden).get("author") if hidden else None) or [trace(author or "", key)]
    return tuple(_TRACED_WORD.sub(r"\2", each) for each in traced)


class Span(NamedTuple):
    """Where a value stands in a text, and the placeholder that hides it."""

    start: int
    end: int
    placeholder: str


def find_hidden(before: str, after: str) -> list[Span]:
    """Return the place in a text of each placeholder that it has after masking."""
    return list(map(Span._make, _align(before, after)))


def _align(before: str, after: str) -> Iterator[tuple[int, int, str]]:
    pieces = _AROUND_PLACEHOLDERS.split(after)
    at = len(pieces[0])
    for index in range(1, len(pieces), 3):
        placeholder, between = pieces[index], pieces[index + 2]
        if before.startswith(placeholder, at) and before.startswith(placeholder + between, at):
            end = at + len(placeholder)
        elif index + 3 < len(pieces):
            end = max(before.find(between, at + 1), at)
        else:
            end = max(len(before) - len(between), at)
        yield at, end, placeholder
        at = end + len(between)


def trace_hidden(before: Messages, after: Messages, key: bytes) -> list[str | None]:
    """Return the column `hidden` for rows before and after masking. Old traces are kept."""
    old, entries = before.values("hidden"), []
    for name in list_masked_columns(before):
        # Authors repeat, and so do the messages that several chains share.
        spell = cache(partial(_trace_cell, name, key))
        entries.append(map(spell, before.values(name), after.values(name), old))
    rows = (",".join(filter(None, row)) for row in zip(*entries, strict=True))
    return ["{" + row + "}" if row else None for row in rows]


def _trace_cell(name: str, key: bytes, raw: str, masked: str | None, hidden: str | None) -> str:
    """Return one column's entry in the JSON of `hidden`, or nothing if the cell hides nothing."""
    old: list[str] = json.loads(hidden).get(name, []) if hidden else []
    traces = []
    if name == "author" and masked is None:  # It went whole, now or earlier.
        traces = [trace(raw, key)] if raw else old
    elif masked and "<" in masked:
        earlier = iter(old)
        for start, end, placeholder in _align(raw, masked):
            value = raw[start:end]
            inner = "<" in value and [next(earlier, "") for _ in PLACEHOLDER.finditer(value)]
            traces.append(inner[0] if inner else trace(value, key, placeholder))
    return f"{_quote(name)}:[{','.join(map(_quote, traces))}]" if traces else ""


def list_words(text: str) -> list[str]:
    """Return all in a text that may be a word of a name, such as `Ann` in `AnnLee_2`."""
    words = dict.fromkeys([*_WORD.findall(text), *_NAME_WORD.findall(text)])
    parts = [part for word in words for part in _HUMP.split(word)]
    for word in filter(_UNSPACED.search, words):
        parts += (word[at : at + size] for size in (2, 3, 4) for at in range(len(word)))
    return [*parts, *words]


class _Met:
    """The words of some texts, by their hashes."""

    def __init__(self, texts: Iterable[str], key: bytes) -> None:
        self._key = key
        self._text = PLACEHOLDER.sub("\n", "\n".join(texts))
        self._words = {_hash(word, key): word for word in list_words(self._text)}
        self._values: dict[int, dict[str, str]] = {}

    def restore(self, traced: str) -> str | None:
        """Return the value of a trace. A name gets an invented word for each that is unknown."""
        if not traced.startswith(_TRACED_VALUE):
            return _TRACED_WORD.sub(lambda word: self._restore_word(*word.groups()), traced) or None
        key, size = traced[1:9], int(traced[9:])
        if size not in self._values:
            self._values[size] = self._index_runs(size)
        return self._values[size].get(key)

    def _restore_word(self, case: str, key: str, inner: str = "") -> str:
        parts = [(part[0], part[1:]) for part in inner.split("\x03")[1:]]
        if key not in self._words and any(part in self._words for _, part in parts):
            return "".join(self._restore_word(*part) for part in parts)
        word = self._words.get(key) or key.translate(_DIGITS if case == "d" else _LETTERS)
        if parts and key in self._words:
            return word
        return word.lower() if case == "l" else word.upper() if case == "u" else word.title()

    def _index_runs(self, size: int) -> dict[str, str]:
        words, text = list(_WORD.finditer(self._text)), self._text
        runs = (words[at : at + size] for at in range(len(words) - size + 1) if size)
        return {
            _hash(" ".join(word[0] for word in run), self._key): text[
                start - has_sign : run[-1].end()
            ]
            for run in runs
            for start in [run[0].start()]
            for has_sign in [text[start - 1 : start] in ("+", "(")]
        }


def restore(
    messages: Messages, offsets: Sequence[int], key: bytes
) -> tuple[Messages, dict[tuple[str, int], list[Span]]]:
    """Put back the hidden values that a run of rows holds elsewhere, and invent the other names.

    Return also their places, by column and row. The restored rows must never be stored.
    """
    columns = {name: messages.values(name) for name in list_masked_columns(messages)}
    hidden, mentions, places = messages.values("hidden"), messages.values("mentions"), {}
    for start, stop in pairwise(offsets):
        if not any(hidden[start:stop]):
            continue
        cells = [cell for values in columns.values() for cell in values[start:stop] if cell]
        met = _Met([*cells, *(name for each in mentions[start:stop] for name in each or ())], key)
        for row in filter(hidden.__getitem__, range(start, stop)):
            for name, traces in json.loads(hidden[row]).items():
                cells = columns.setdefault(name, [None] * len(hidden))
                # A masked author is null. An addressee may be none since it was linked again.
                masked = cells[row] or _NAME * (name == "author")
                text, spans = _put_back(masked, map(met.restore, traces))
                if spans:
                    cells[row], places[name, row] = text, spans
    return messages.with_columns(columns), places


def _put_back(masked: str, values: Iterator[str | None]) -> tuple[str, list[Span]]:
    text, spans, done = "", [], 0
    for found in PLACEHOLDER.finditer(masked):
        start = len(text := text + masked[done : found.start()])
        text, done = text + (next(values, None) or found[0]), found.end()
        spans.append(Span(start, len(text), found[0]))
    return text + masked[done:], spans
