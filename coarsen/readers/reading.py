"""Read a file of the inputs, or a range of one, in its format."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

from coarsen.core.dialogue import Dialogue
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.files.streams import decompressed, limited
from coarsen.readers.formats.table import format_for
from coarsen.readers.source import Container, Source


class Content(NamedTuple):
    """A file to read, with what the first look at it has shown."""

    file: InputFile
    container: Container
    is_compressed: bool
    share: int
    """The bytes of input that it stands for. An archive is smaller than its members."""
    looks_like: str | None = None


class Span(NamedTuple):
    """A range of a file that holds whole records."""

    first: int
    """The number of its first line or row."""
    length: int
    """Bytes of text, or rows of Parquet."""
    offset: int = 0
    """The byte at which a range of text starts."""


class Reader:
    """Reads one file after another, and knows how far it has come."""

    def __init__(self, options: Settings, report: Report, *, names_empty_files: bool) -> None:
        self.options, self.report = options, report
        self.names_empty_files = names_empty_files
        self._done = self._told = 0
        self._current: tuple[Content, BinaryIO] | None = None

    def read(self, content: Content, span: Span | None = None) -> Iterator[Any]:
        """What the file's format gives: dialogues, or entries that are still to be joined."""
        format, is_empty = format_for(content.file.format, self.options), True
        with self._opened(content, span) as source:
            for item in format.read(source):
                is_empty = is_empty and isinstance(item, Dialogue) and not item.texts
                yield item
        # No one task sees the whole of a file that is cut, and the report must not show that.
        if format.can_be_cut:
            is_empty = content.container is Container.BLANK
        if is_empty and self.names_empty_files:
            self.report.leave_out("files with no dialogue", content.file.label)

    def take_progress(self) -> int:
        """The bytes of input that were read since the last call."""
        position = self._done
        if self._current:
            content, stored = self._current
            if content.file.size and not stored.closed and stored.seekable():
                position += content.share * stored.tell() // content.file.size
        progress, self._told = max(position - self._told, 0), max(position, self._told)
        return progress

    @contextmanager
    def _opened(self, content: Content, span: Span | None) -> Iterator[Source]:
        file = content.file
        with file.opened() as stored:
            self._current = None if content.container.is_binary else (content, stored)
            stream = decompressed(stored) if content.is_compressed else stored
            source = Source(stream, file.name, file.label, self.options, self.report)
            source.container = content.container
            if span and content.container is Container.PARQUET:
                source.first, source.count = span.first, span.length
            elif span:
                stored.seek(span.offset)
                source.first, source.stream = span.first, limited(stored.read, span.length)
            yield source
        self._done, self._current = self._done + content.share, None
