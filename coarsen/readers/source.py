"""One open input, or a range of one: its numbered lines, and what happens to a bad record."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, BinaryIO, NamedTuple, TypeVar

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.report import BAD_RECORDS, Report
from coarsen.core.settings import Settings
from coarsen.files.streams import READ_ERRORS, borrowed, seekable, unreadable

MAX_RECORD = 16_000_000
"""Characters. The largest real record is a page of 500 tweets, at about 5,000 each."""

MAX_RECORD_BYTES = 4 * MAX_RECORD
"""A character takes four bytes at most, so a longer record is over the limit."""
BATCH_RECORDS, _BATCH_CHARACTERS = 20_000, 4_000_000

_UTF16_MARKS = ("\udcff\udcfe", "\udcfe\udcff")

Record = TypeVar("Record")
Parsed = TypeVar("Parsed")


class Container(Enum):
    """How a file holds its records, whatever they mean. Plain text and CSV are TEXT."""

    BLANK = ("a blank file", "line")
    TEXT = ("text", "line")
    JSON_LINES = ("JSON lines", "line")
    JSON = ("JSON", "record")
    PARQUET = ("a Parquet file", "row")
    ARROW = ("an Arrow file", "row")
    XLSX = ("a spreadsheet", "row")

    def __init__(self, label: str, unit: str) -> None:
        self.label, self.unit = label, unit

    @property
    def is_binary(self) -> bool:
        return self.unit == "row"

    @property
    def is_json(self) -> bool:
        """Whether it is read as JSON. A blank file is, and holds no record."""
        return self in (Container.JSON, Container.JSON_LINES, Container.BLANK)


class Span(NamedTuple):
    """A range of a file that holds whole records."""

    first: int
    """The number of its first line, record or row."""
    length: int
    """Bytes of text, or rows of Parquet."""
    offset: int = 0
    """The byte at which a range of text starts."""
    header: Any = None
    """That of a CSV file, where it stands before the range."""
    content: bytes | None = None
    """The range itself, if a worker cannot get it from the file."""
    is_day_first: bool | None = None
    """What the whole file shows of dates such as 3/4/2026."""


class BadRecord(Exception):
    """What is wrong with one record. `Source.reject` adds the place."""

    def __init__(self, cause: str, remedy: str = "Mend it") -> None:
        super().__init__(f"{cause}. {remedy}")
        self.cause, self.remedy = cause, remedy


TOO_LARGE = BadRecord(f"the record is over the limit of {MAX_RECORD:,} characters", "Split it")


def _without_mark(line: str, number: int) -> str:
    """Remove the byte-order mark that opens this line.

    Files that were joined with cat have one on later lines too. Real messages also start with one,
    so there it goes only if it hides a marker, object or blank.
    """
    is_mark = number == 1 or line[1:2] in "<{\r\n"
    return line[1:] if is_mark and len(line) <= MAX_RECORD else line


def _is_text(text: str) -> bool:
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError:
        return False
    # UTF-16 without its mark decodes as UTF-8, with a NUL for every other character.
    return "\0" not in text or 3 * text.count("\0") <= len(text)


def check_size(characters: int) -> None:
    if characters > MAX_RECORD:
        raise BadRecord(TOO_LARGE.cause, TOO_LARGE.remedy)


@dataclass
class Source:
    stream: BinaryIO
    name: str
    """The name that its dialogues carry."""
    label: str
    """The name that messages use."""
    options: Settings
    report: Report
    container: Container = Container.TEXT
    span: Span | None = None
    is_day_first: Callable[[], bool | None] = lambda: None
    """Says what the whole file shows of dates such as 3/4/2026. It may have to read the file."""
    batch_records: int = BATCH_RECORDS
    context: Any = None
    """What its format has learned from the files around it."""
    characters: int = 0
    """How much of it has been parsed."""
    _held: list[tuple[int, str]] | None = None

    @property
    def first(self) -> int:
        """The number of its first line, record or row."""
        return self.span.first if self.span else 1

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line with its number and newline. An overlong one is cut past the limit."""
        # Escaped, bad bytes spoil only their own line.
        text = io.TextIOWrapper(self.stream, self.options.encoding, "surrogateescape", newline="\n")
        number = self.first
        try:
            while line := text.readline(MAX_RECORD + 1):
                if number == 1:
                    self._check_start(line)
                yield number, _without_mark(line, number) if line[0] == "\ufeff" else line
                while line and not line.endswith("\n"):
                    line = text.readline(1 << 16)
                number += 1
        except UnicodeError as error:
            raise CoarsenError(
                f"{self.label}, line {number}: not {self.options.encoding} text ({error}). "
                "Name its encoding with --encoding, such as utf-8 or utf-16-le."
            ) from error
        except READ_ERRORS as error:
            raise unreadable(f"{self.label}, line {number}", error) from error
        finally:
            text.close()

    def _check_start(self, line: str) -> None:
        """Refuse what spoils every line, which --skip-bad could only half pass."""
        if line.startswith(_UTF16_MARKS):
            raise CoarsenError(
                f"{self.label}, line 1: not {self.options.encoding} text. "
                "Name its encoding with --encoding, most likely utf-16."
            )
        if line.endswith("\r") and line.count("\r") > 1:
            raise CoarsenError(
                f"{self.label}, line 1: its lines end in carriage returns alone. "
                "Save it with newlines, or convert it with: tr '\\r' '\\n'"
            )

    def checked(self, text: str) -> str:
        """Return the text of a record, or raise if it is too long or was not decoded."""
        self.characters += len(text)
        check_size(len(text))
        if not _is_text(text):
            raise BadRecord(
                f"not {self.options.encoding} text",
                "Name its encoding with --encoding, such as cp1252 or utf-16",
            )
        return text

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        return ((number, line) for number, line in self.lines() if not is_blank(line))

    def parsed(
        self, records: Iterable[tuple[int, Record]], parse: Callable[[Record], Parsed]
    ) -> Iterator[tuple[int, Parsed]]:
        """Yield what `parse` makes of each record, and reject those that it refuses."""
        for number, record in records:
            try:
                yield number, parse(record)
            except BadRecord as fault:
                self.reject(number, fault)

    def reject(self, number: int, fault: BadRecord, last: int | None = None) -> None:
        """Stop the run or, under --skip-bad, drop the record, which may reach to line `last`."""
        unit = self.container.unit
        place = f"{unit} {number}" if last in (None, number) else f"{unit}s {number} to {last}"
        message = excuse(f"{self.label}, {place}", fault, self.options)
        if self._held is None:
            self.report.drop(BAD_RECORDS, self.name, number, message)
        else:
            self._held.append((number, message))

    @contextmanager
    def rejecting_in_order(self) -> Iterator[None]:
        """Report the block's bad records by their numbers, whichever step found them first."""
        self._held = held = list[tuple[int, str]]()
        yield
        self._held = None
        for number, message in sorted(held):
            self.report.drop(BAD_RECORDS, self.name, number, message)

    def batched(self, records: Iterable[Record]) -> Iterator[list[Record]]:
        """Group records as they are parsed. Those before a fault come first, and may hold one."""
        run: list[Record] = []
        end = self.characters + _BATCH_CHARACTERS
        try:
            for record in records:
                run.append(record)
                if len(run) == self.batch_records or self.characters >= end:
                    yield run
                    run, end = [], self.characters + _BATCH_CHARACTERS
        except CoarsenError:
            yield from filter(None, [run])
            raise
        yield from filter(None, [run])

    @contextmanager
    def twice(self) -> Iterator[tuple["Source", Callable[[], "Source"]]]:
        """Give a first reading that passes bad records and counts nothing, and a way to restart."""

        def restart() -> Source:
            file.seek(0)
            return replace(self, stream=borrowed(file))

        with seekable(self.stream) as file:
            lenient = replace(self.options, skip_bad=True)
            yield replace(restart(), options=lenient, report=Report()), restart

    def blocks(self, size: int) -> Iterator[bytes]:
        """Yield the bytes in blocks of about this size. A fault comes after what was read."""
        block = bytearray()
        try:
            while chunk := self.stream.read1(size):  # type: ignore[attr-defined]
                block += chunk
                if len(block) >= size:
                    yield bytes(block)
                    block.clear()
        except READ_ERRORS:
            yield bytes(block)
            raise
        yield bytes(block)

    def cut(
        self, size: int, find_end: Callable[[bytes], int] = lambda text: text.rfind(b"\n") + 1
    ) -> Iterator[Span]:
        """Cut into ranges of whole lines, undecoded. `find_end` says where whole records end."""
        first, offset, rest, skipped = 1, 0, b"", 0
        try:
            for block in self.blocks(size):
                if len(rest) > MAX_RECORD_BYTES:  # Its start is enough for it to be refused.
                    kept = block[block.find(b"\n") :] if b"\n" in block else b""
                    block, skipped = kept, skipped + len(block) - len(kept)
                if block and (end := find_end(rest := rest + block)):
                    yield Span(first, end + skipped, offset, content=rest[:end])
                    first += int(np.count_nonzero(np.frombuffer(rest, np.uint8, end) == ord("\n")))
                    offset, rest, skipped = offset + end + skipped, rest[end:], 0
        except READ_ERRORS as error:
            raise unreadable(f"{self.label}, line {first}", error) from error
        if rest:
            yield Span(first, len(rest) + skipped, offset, content=rest)

    def drop(self, reason: str, number: int) -> None:
        self.report.drop(reason, self.name, number)


def excuse(place: str, fault: BadRecord, options: Settings) -> str:
    """Stop the run at a bad record or, under --skip-bad, give the report's line for it."""
    if not options.skip_bad:
        raise CoarsenError(f"{place}: {fault}, or pass --skip-bad to leave it out.")
    return f"{place}: {fault}."


def is_blank(line: str) -> bool:
    # What was cut from an overlong line may have been more than white space.
    return len(line) <= MAX_RECORD and not line.strip()
