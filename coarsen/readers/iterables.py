"""Read dialogues from Python as if they were JSON lines that come through a pipe."""

import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from itertools import chain, islice
from typing import Any
from uuid import UUID

from coarsen.core.errors import CoarsenError
from coarsen.core.terminal import quoted
from coarsen.files.inputs import InputFile
from coarsen.files.streams import Pipe, Pulled

NAME = "dialogues"


def paths_or_file(given: Any) -> Any:
    """Wrap an iterable of dialogues as an `InputFile`, or return the paths that were given."""
    if _is_path(given) or not isinstance(given, Iterable):
        return given
    if isinstance(given, Mapping):
        raise CoarsenError(
            f"The input is a mapping with the keys {quoted(list(given))}. Give a list of "
            "dialogues, or give each split's as train=, validation= and test=."
        )
    items = iter(given)
    first = list(islice(items, 1))
    if not first or _is_path(first[0]) or not isinstance(first[0], Iterable):
        return chain(first, items)
    stream = io.BufferedReader(Pulled(_Lines(chain(first, items)).read), 1 << 16)
    return InputFile(NAME, NAME, None, Pipe(stream).open)


def is_iterable(file: InputFile) -> bool:
    return file.size is None and file.location == NAME


def _is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


class _Lines:
    def __init__(self, items: Iterator[Any]) -> None:
        self._numbered, self._line = enumerate(items, 1), io.BytesIO()

    def read(self, size: int) -> bytes:
        if chunk := self._line.read(size):
            return chunk
        if numbered := next(self._numbered, None):
            self._line = io.BytesIO(_as_line(*numbered))
        return self._line.read(size)


def _as_line(number: int, item: Any) -> bytes:
    """Write a dialogue as a JSON line. A mapping is a whole record, as a Hugging Face row is."""
    is_record = isinstance(item, Mapping) and not _is_object_of_lists(item)
    try:
        return (
            json.dumps(item if is_record else {"messages": item}, default=_plain).encode() + b"\n"
        )
    except (TypeError, ValueError, RecursionError) as error:
        raise CoarsenError(
            f"Dialogue {number:,} cannot be read ({error}). Give a list of dictionaries of text "
            "and numbers."
        ) from error


def _is_object_of_lists(item: Mapping[str, Any]) -> bool:
    return isinstance(item.get("role", item.get("speaker")), list)


def _plain(value: Any) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal | UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # What NumPy, pandas and Arrow hold.
        return value.tolist()
    if isinstance(value, Iterator):
        return list(value)
    raise TypeError(f"it holds a {type(value).__name__}")
