"""The first look at the inputs: which files there are to read, and in what format."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from typing import BinaryIO

from coarsen.core.errors import CoarsenError
from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.settings import Settings
from coarsen.core.terminal import shown
from coarsen.readers.containers import parquet_rows
from coarsen.readers.containers.csv_headers import HEAD_LINES
from coarsen.readers.formats import lines
from coarsen.readers.formats.table import CORPUS_OF_FORMAT, format_of, why_unknown
from coarsen.readers.selection import DATA_SUFFIXES, data_files
from coarsen.readers.source import BadRecord, Source
from coarsen.storage.files import InputFile, named_file
from coarsen.storage.folders import files_in, is_folder
from coarsen.storage.streams import decompressed, peeked

_ARCHIVE = re.compile(rb"(?P<zip>PK\x03\x04)|.{257}ustar(?:\0|  \0)", re.DOTALL)
_SIGNATURE_BYTES = 265


class Survey:
    def __init__(self, options: Settings, report: Report) -> None:
        self._options, self._report = options, report
        self._is_named = options.format is not None

    def files_at(self, path: str) -> tuple[list[InputFile], list[InputFile]]:
        """The files at a path, and the files to read. They differ for an archive."""
        if is_folder(path):
            found = data_files(
                files_in(path, self._report), self._report, bare_names=self._is_named
            )
            files = self._collection(shown(path), found)
            return files, files
        file = named_file(path)
        return [file], self._contents(file, may_be_archive=True)

    def _collection(self, label: str, found: list[InputFile]) -> list[InputFile]:
        """The files to read in a folder or an archive."""
        if not found:
            raise CoarsenError(
                f"{label} holds no file that ends in {', '.join(DATA_SUFFIXES)}. "
                "Save the data in such a file, or name the files one by one."
            )
        files = [file for file in found if self._contents(file, may_be_archive=False)]
        if all(file.format == "lines" for file in files):
            return files
        # Among tables or tweets, a text file without markers is somebody's notes.
        for file in files:
            if not _has_form(file):
                self._report.leave_out(STRAY_FILES, file.label)
        return list(filter(_has_form, files))

    def _contents(self, file: InputFile, *, may_be_archive: bool) -> list[InputFile]:
        """Set the file's format and corpus. A file that --skip-bad passes over holds nothing."""
        with file.opened() as stored:
            start, stream = peeked(decompressed(stored), _SIGNATURE_BYTES)
            if may_be_archive and (archive := _ARCHIVE.match(start)):
                return self._members(file, stream, is_zip=bool(archive["zip"]))
            if start.startswith(parquet_rows.SIGNATURE):
                file.format = self._options.format or "messages"
                return [file]
            source = Source(stream, file.name, file.label, self._options, self._report)
            return [file] if self._identify(file, source) else []

    def _members(self, archive: InputFile, stream: BinaryIO, *, is_zip: bool) -> list[InputFile]:
        from coarsen.storage.archives import members

        found = members(archive, stream, self._report, is_zip=is_zip)
        found = data_files(found, self._report, bare_names=self._is_named)
        if files := self._collection(archive.label, found):
            archive.format, archive.corpus = files[0].format, files[0].corpus
        return files

    def _identify(self, file: InputFile, source: Source) -> bool:
        head = islice(source.filled_lines(), HEAD_LINES)
        if (first := next(head, None)) is None:
            file.format = self._options.format or "lines"
            return True
        try:
            file.format = self._options.format or _detect(file, source, first[1], head)
        except BadRecord as fault:
            source.reject(f"line {first[0]}", fault)
            self._report.leave_out("whole files of no known format", file.label)
            return False
        is_text = file.format == "lines"
        file.corpus = lines.corpus_of(first[1]) if is_text else CORPUS_OF_FORMAT.get(file.format)
        return True


def _has_form(file: InputFile) -> bool:
    return file.format != "lines" or file.corpus is not None


def _detect(file: InputFile, source: Source, first: str, rest: Iterable[tuple[int, str]]) -> str:
    """The format of a file that has this first line."""
    if file.suffix == ".txt" or file.location == "-":
        with suppress(BadRecord):
            if likely := format_of(first):
                source.report.notes.append(
                    f"{file.label} was read as one dialogue a line, but it looks like {likely}. "
                    f"If it is, pass --format {likely}."
                )
        return "lines"
    head = []
    for line in chain([first], (line for _, line in rest)):
        if found := format_of(line):
            return found
        head.append(line)
    if file.suffix not in DATA_SUFFIXES:
        return "lines"
    source.checked(first)
    raise why_unknown(head)
