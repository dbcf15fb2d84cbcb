"""The first look at a file: its container, and its first lines, records or columns."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice

import ijson

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.files.streams import decompressed, is_compressed, limited, peeked
from coarsen.readers.containers import arrow_files, json_files, xlsx_files
from coarsen.readers.containers.csv_files import HEAD_LINES, Wanted, key_of, readings
from coarsen.readers.containers.json_files import Object
from coarsen.readers.source import BadRecord, Container, Source

_START_BYTES = 512
_ARCHIVE = re.compile(rb"(?P<zip>PK\x03\x04)|.{257}ustar(?:\0|  \0)", re.DOTALL)
_XLSX = re.compile(rb".{30}(?:xl/|\[Content_Types\]\.xml|_rels/\.rels|docProps/)", re.DOTALL)
_DOCUMENT = re.compile(r'\s*(?:\[\s*(?:\{|\]\s*\Z)|\{ *\r?\n\s*")')
_OTHER_ARRAY = re.compile(r'\s*\[\s*["\[]')
_OPEN_LINE = re.compile(r'\s*\{\s*".*[\[{,]\s*')
_TABLES = (".csv", ".tsv")
UNREAD_KINDS = {
    **dict.fromkeys(
        (".xls", ".doc", ".pdf", ".rtf"), "an office document. Save it as .xlsx, .csv or .txt"
    ),
    **dict.fromkeys((".ass", ".ssa"), "subtitles of another kind. Convert it to SRT"),
    **dict.fromkeys((".yml", ".yaml"), "YAML. Convert it to JSON"),
}
_OPENING_BYTES = 1 << 16


class Head:
    """The start of a file, which must be one that can be opened several times."""

    def __init__(self, file: InputFile, options: Settings) -> None:
        self.file, self.options = file, options
        self.lines: list[str] = []
        """The first lines that are not blank. Of a JSON document, only its start."""
        self.numbers = [1]
        """Those lines' numbers in the file."""
        with file.opened() as stored:
            stored_start, stream = peeked(stored, _START_BYTES)
            self.is_compressed = is_compressed(stored_start)
            start = stored_start
            if self.is_compressed:
                start, stream = peeked(decompressed(stream), _START_BYTES)
            self.archive = _ARCHIVE.match(start)
            self.container = self._look(start, Source(stream, "", file.label, options, Report()))

    def _look(self, start: bytes, source: Source) -> Container:
        if start.startswith(arrow_files.PARQUET_SIGNATURE):
            return Container.PARQUET
        if start.startswith(arrow_files.ARROW_SIGNATURES):
            return Container.ARROW
        if (
            self.archive
            and self.archive["zip"]
            and (self.file.suffix == ".xlsx" or _XLSX.match(start))
            and self.file.suffix not in (".docx", ".pptx")
        ):
            self.archive = None
            return Container.XLSX
        if self.archive:
            return Container.TEXT
        text = start.decode(self.options.encoding, "replace").removeprefix("\ufeff")
        self.assignment = json_files.ASSIGNMENT.match(text)
        is_array = self.file.suffix == ".json" and _OTHER_ARRAY.match(text)
        if self.assignment or is_array or _DOCUMENT.match(text):
            self.lines = text.splitlines()  # The whole of it may be one line.
            return Container.JSON
        if not (numbered := list(islice(source.filled_lines(), HEAD_LINES))):
            return Container.BLANK
        self.numbers, self.lines = [n for n, _ in numbered], [line for _, line in numbered]
        if _OPEN_LINE.fullmatch(self.lines[0]) and not self._goes_on_as_lines():
            return Container.JSON
        # A table's cell may hold lines of JSON, and the first line of JSON may be torn.
        telling = self.lines[:1] if self.file.suffix in _TABLES else self.lines
        is_json = any(line.lstrip().startswith("{") for line in telling)
        return Container.JSON_LINES if is_json else Container.TEXT

    def _goes_on_as_lines(self) -> bool:
        """Whether the open first line is only a torn one among JSON lines."""
        if len(self.lines) > 1 and not "".join(self.lines[2:3]).lstrip().startswith(
            ("]", "}", ",")
        ):
            with suppress(BadRecord):
                json_files.parse(self.lines[1])
                return True
        return False

    assignment: re.Match[str] | None = None
    """The JavaScript before a Twitter archive's array."""

    @contextmanager
    def source(self) -> Iterator[Source]:
        """Open the file from its start, for a look that passes bad records and counts nothing."""
        options = replace(self.options, skip_bad=True)
        with self.file.opened() as stored:
            file = self.file
            yield Source(decompressed(stored), "", file.label, options, Report(), self.container)

    @cached_property
    def records(self) -> list[Object]:
        """The first records, if it is JSON. `fault` says why there may be none."""
        records: list[Object] = []
        if self.container is Container.JSON_LINES:
            for line in self.lines:
                with suppress(BadRecord):
                    records.append(json_files.parse(line))
        elif self.container is Container.JSON:
            try:
                with self.source() as source:
                    for _, record in islice(json_files.read_objects(source), HEAD_LINES):
                        records.append(record)
            except CoarsenError as error:
                self.fault = error
        return records

    fault: CoarsenError | None = None

    @cached_property
    def opening(self) -> Object:
        """The first JSON object as far as the file's start shows it, however large it is."""
        if self.container not in (Container.JSON, Container.JSON_LINES):
            return {}
        is_small = not self.is_compressed and (self.file.size or _OPENING_BYTES) < _OPENING_BYTES
        if (is_small or self.container is Container.JSON_LINES) and self.records:
            return self.records[0]
        builder = ijson.ObjectBuilder()
        with self.source() as source, suppress(ijson.JSONError, BadRecord, UnicodeError):
            feed = json_files.Feed(
                replace(source, stream=limited(source.stream.read, _OPENING_BYTES))
            )
            for event, value in ijson.basic_parse(feed):
                builder.event(event, value)
        return value if isinstance(value := getattr(builder, "value", None), dict) else {}

    @property
    def is_named_as_text(self) -> bool:
        """Whether its ending allows plain text, and no --field says that it is a table."""
        others = (*_TABLES, ".json", ".jsonl", *UNREAD_KINDS)
        return not (self.options.field or self.file.suffix in others)

    @cached_property
    def rows(self) -> list[list[str]]:
        """Each list of names that may be its columns or keys."""
        if self.container is Container.TEXT:
            return [cells for line in self.lines for _, cells in readings(line)]
        if not self.container.is_binary:
            return [list(record) for record in self.records]
        with self.source() as source:
            if self.container is Container.XLSX:
                return xlsx_files.first_rows(source)
            return [arrow_files.column_names(source)]

    @cached_property
    def _keys(self) -> list[set[str]]:
        return [set(map(self._key_of, names)) for names in self.rows]

    def _key_of(self, name: str) -> str:
        return key_of(name) if self.container in (Container.TEXT, Container.XLSX) else name

    def lacking(self, wanted: Wanted) -> list[str]:
        """Return the needed columns that are missing from the row that has the most of them."""
        keyed = [(name, self._key_of(name)) for name in wanted.names]
        found = ([name for name, key in keyed if key in keys] for keys in self._keys)
        return min(map(wanted.lacking, found), key=len, default=wanted.lacking(()))

    def has(self, wanted: Wanted) -> bool:
        return not self.lacking(wanted)
