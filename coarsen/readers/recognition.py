"""Which format a file has, from the first look at it."""

from typing import NamedTuple

from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.readers.formats import lines
from coarsen.readers.formats.table import FORMATS, format_named
from coarsen.readers.head import Head
from coarsen.readers.iterables import is_iterable
from coarsen.readers.selection import DATA_SUFFIXES
from coarsen.readers.source import Container
from coarsen.readers.unknown import describe_marked_text, describe_text, why_unknown


class Finding(NamedTuple):
    format: str
    corpus: Corpus | None
    """The one that its format or its markers imply."""
    looks_like: str | None = None
    """For a file that is read as lines, what it seems to be instead, and what to do about it."""


def recognize(head: Head) -> Finding:
    """Raises BadRecord for a table or a JSON file of no known layout."""
    if name := head.options.format:
        _check_container(head, name)
        return _found(head, name)
    if head.container is Container.BLANK:
        return Finding("lines", None)
    is_text = head.file.suffix == ".txt" or head.file.location == "-"
    if is_text and not head.container.is_binary and not head.options.field:
        return _recognize_text(head)
    if name := _first_that_fits(head):
        return _found(head, name)
    is_structured = head.container.is_binary or head.assignment or is_iterable(head.file)
    if not is_structured and (is_text or head.file.suffix not in DATA_SUFFIXES):
        return _as_lines(head, None)
    raise why_unknown(head)


def _recognize_text(head: Head) -> Finding:
    if lines.ends_with_marker(head.lines[0]) and "\t" not in head.lines[0]:
        return _found(head, "lines")._replace(looks_like=describe_marked_text(head))
    name = _first_that_fits(head)
    return _found(head, name) if name and format_named(name).is_text else _as_lines(head, name)


def _as_lines(head: Head, likely: str | None) -> Finding:
    looks_like = f"{likely}. If it is, pass --format {likely}" if likely else describe_text(head)
    return _found(head, "lines")._replace(looks_like=looks_like)


def _first_that_fits(head: Head) -> str | None:
    for name in FORMATS:
        format = format_named(name)
        is_steered = bool(format.layout or format.is_text or not head.options.field)
        if is_steered and head.container in format.containers and format.recognizes(head):
            return name
    return None


def _found(head: Head, name: str) -> Finding:
    corpus = lines.corpus_of_file(head.lines) if name == "lines" else format_named(name).corpus
    return Finding(name, corpus)


def _check_container(head: Head, name: str) -> None:
    if head.container.is_binary and head.container not in format_named(name).containers:
        raise CoarsenError(
            f"{head.file.label} is {head.container.label}, which the format {name} never is. "
            "Leave --format out."
        )
