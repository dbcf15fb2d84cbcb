"""Read tasks: the shares of the input that the driver hands to the workers.

A task is several small files, or a range of a large one. A worker opens a stored file itself. From
a pipe, an archive or a compressed file, the driver hands it the range's bytes, still unparsed.
"""

import codecs
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from hashlib import sha256
from itertools import chain, groupby
from typing import Any, BinaryIO, NamedTuple, Protocol

import msgspec
import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ROW_BYTES, Messages, Row
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.files.streams import Pipe, Spooled, decompressed, limited
from coarsen.readers.containers.arrow_files import cut_parquet
from coarsen.readers.containers.csv_files import cut_between_rows
from coarsen.readers.containers.json_files import cut_document
from coarsen.readers.dialogues import as_dialogues
from coarsen.readers.format import Found, Joining
from coarsen.readers.source import Container, Source, Span
from coarsen.readers.tables import format_for, settle_date_order

# In these, a newline, a quote or a bracket is one byte that is part of no other character.
_PLAIN_ENCODINGS = ("ascii", "cp125", "iso8859", "koi8")
_ROWS_BYTES = 1_000_000
"""Rows are made into a batch when they hold this much text."""


class Content(NamedTuple):
    """A file to read, with what the first look at it has shown."""

    file: InputFile
    container: Container
    is_compressed: bool
    share: int
    """The bytes of input that it stands for. An archive is smaller than its members."""
    context: Any = None
    """What its format has learned from the files around it."""


class ReadTask(Protocol):
    """It can be pickled, and reading it takes a bounded amount of memory."""

    @property
    def size(self) -> int:
        """The bytes of input that it stands for, to show progress."""

    @property
    def name(self) -> str:
        """Given the same input files and settings, tasks of one name read the same messages."""

    def read(self, report: Report) -> Iterable[Messages]: ...


@dataclass(frozen=True)
class ReadFiles:
    """Whole files, or a range of one file."""

    contents: list[Content]
    span: Span | None
    size: int
    options: Settings
    names_empty_files: bool

    @property
    def name(self) -> str:
        names = [content.file.name for content in self.contents]
        return sha256(msgspec.msgpack.encode((names, self.span and self.span[:2]))).hexdigest()

    def read(self, report: Report) -> Iterator[Messages]:
        """Yield the dialogues or, where the format's records are to be joined, single messages."""
        found = chain.from_iterable(self._read_file(each, report) for each in self.contents)
        joining = format_for(self.contents[0].file.format, self.options).joining
        for is_batch, run in groupby(found, lambda each: isinstance(each, Messages)):
            if is_batch:
                yield from run  # type: ignore[misc]
            elif joining is Joining.NONE:
                yield from (as_dialogues(each, self.options, report) for each in as_batches(run))  # type: ignore[arg-type]
            else:
                yield from (each.without("dialogue_id") for each in as_batches(run))  # type: ignore[arg-type]

    def _read_file(self, content: Content, report: Report) -> Found:
        file, span = content.file, self.span
        format, is_empty = format_for(file.format, self.options), True
        with file.opened() if not span or span.content is None else io.BytesIO() as stored:
            stream = self._stream_of(content, stored)
            source = Source(
                stream, file.name, file.label, self.options, report, content.container, span
            )
            if span:
                source.is_day_first = lambda: span.is_day_first
            elif file.size is not None:
                source.is_day_first = cache(partial(_settle_dates, content, self.options))
            source.context = content.context
            for found in format.read(source):
                is_empty = is_empty and not _has_text(found)
                yield found
        # No one task sees the whole of a file that is cut, and the report must not show that.
        if format.can_be_cut:
            is_empty = content.container is Container.BLANK or (
                is_empty and not span and format.joining is not Joining.NONE
            )
        if is_empty and self.names_empty_files:
            report.leave_out("files with no dialogue", file.label)

    def _stream_of(self, content: Content, stored: BinaryIO) -> BinaryIO:
        if not (span := self.span) or content.container is Container.PARQUET:
            return decompressed(stored) if content.is_compressed else stored
        if span.content is not None:
            return io.BytesIO(span.content)
        stored.seek(span.offset)
        return limited(stored.read, span.length)


@dataclass(frozen=True)
class ReadAlready:
    """What the driver has read or counted itself."""

    messages: Messages | None
    size: int
    left_out: Report
    """What was left out on the way. It travels along, so that the report stays in order."""

    @property
    def name(self) -> str:
        return sha256(self.messages.to_bytes() if self.messages else b"").hexdigest()

    def read(self, report: Report) -> list[Messages]:
        report.add(self.left_out)
        report.drops += self.left_out.drops
        return [self.messages] if self.messages else []


@dataclass(frozen=True)
class ReadFailed:
    """A fault that the driver met. It waits its turn, since a worker may meet an earlier one."""

    error: CoarsenError
    size: int = 0
    name: str = "failed"

    def read(self, report: Report) -> list[Messages]:
        raise self.error


def as_batches(lists: Iterable[list[Row]]) -> Iterator[Messages]:
    """Make batches of lists of rows, with each list's number as `dialogue_id`."""
    run: list[list[Row]] = []
    size = 0
    for rows in chain(filter(None, lists), [[]]):
        run.append(rows)
        size += sum([len(row.get("text", "")) + ROW_BYTES for row in rows])
        if size >= _ROWS_BYTES or (size and not rows):
            numbers = np.arange(len(run)).repeat(list(map(len, run)))
            batch = Messages.from_rows(list(chain.from_iterable(run)))
            yield batch.with_columns({"dialogue_id": numbers})
            run, size = [], 0


def is_shared(file: InputFile) -> bool:
    """Whether a worker can open it: it is neither a pipe nor a member of an archive."""
    return file.size is not None and not isinstance(file.open, Spooled)


def can_be_cut(content: Content, options: Settings, *, is_open_to_workers: bool) -> bool:
    if not format_for(content.file.format, options).can_be_cut:
        return False
    if content.container is Container.PARQUET:
        return is_open_to_workers and not content.is_compressed
    encoding = codecs.lookup(options.encoding).name
    is_plain = encoding == "utf-8" or encoding.startswith(_PLAIN_ENCODINGS)
    return is_plain and content.container not in (Container.ARROW, Container.XLSX, Container.BLANK)


def cut(
    content: Content, options: Settings, size: int, *, is_open_to_workers: bool
) -> Iterator[tuple[Span, int]]:
    """Yield ranges of about `size` bytes of text, each with its share of the stored bytes."""
    file, container = content.file, content.container
    format = format_for(file.format, options)
    if file.size is None and format.layout and format.joining is not Joining.NONE:
        file = replace(file, open=Pipe(file.open(), keeps_all=True).open)
    can_reopen = file.size is not None or file is not content.file
    is_day_first = _settle_dates(content._replace(file=file), options) if can_reopen else None
    with file.opened() as stored:
        stream = decompressed(stored) if content.is_compressed else stored
        source = Source(stream, file.name, file.label, options, Report(), container)
        if container is Container.PARQUET:
            ranges = [
                span._replace(is_day_first=is_day_first) for span in cut_parquet(source, size)
            ]
            rows = sum(span.length for span in ranges)
            yield from ((span, content.share * span.length // rows) for span in ranges)
            return
        spans, is_in_file = source.cut(size), is_open_to_workers and not content.is_compressed
        if format.has_fields and container is Container.JSON:
            spans, is_in_file = cut_document(source, size), False
        elif format.has_fields and container is Container.TEXT:
            wanted = format.layout.wanted(options) if format.layout else format.columns
            spans = cut_between_rows(source, wanted, size)
        told = 0
        for span in spans:
            share = span.length
            if file.size and content.is_compressed:
                done = content.share * stored.tell() // file.size if stored.seekable() else told
                share, told = done - told, done
            yield (
                span._replace(
                    content=None if is_in_file else span.content, is_day_first=is_day_first
                ),
                share,
            )


def _settle_dates(content: Content, options: Settings) -> bool | None:
    """Look through a table for whether its dates have the day first."""
    file, layout = content.file, format_for(content.file.format, options).layout
    if not layout or not layout.time or options.time_format:
        return None
    with file.opened() as stored:
        lenient = replace(options, skip_bad=True)
        source = Source(
            decompressed(stored), file.name, file.label, lenient, Report(), content.container
        )
        return settle_date_order(layout, source)


def _has_text(found: Messages | list[Row]) -> bool:
    return found.has("text") if isinstance(found, Messages) else any("text" in row for row in found)
