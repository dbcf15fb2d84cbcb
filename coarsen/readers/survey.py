"""The first look at the inputs: which files there are to read, and in what format."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from posixpath import dirname, join, normpath
from typing import NamedTuple, TypeVar

from coarsen.core.errors import CoarsenError
from coarsen.core.processes import executor, ordered_map
from coarsen.core.report import BAD_RECORDS, STRAY_FILES, Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile, files_in, is_folder, label_of, named_file
from coarsen.files.streams import Pipe, decompressed
from coarsen.files.urls import is_url
from coarsen.readers.formats.registry import format_named
from coarsen.readers.head import Head
from coarsen.readers.recognition import Finding, recognize
from coarsen.readers.selection import (
    DATA_SUFFIXES,
    data_files,
    has_data_name,
    is_own_file,
    list_suffixes,
)
from coarsen.readers.source import BadRecord, Container, excuse
from coarsen.readers.tasks import Content, is_shared

FILES_WORTH_WORKERS = 2_000
"""Fewer are done before a worker has started."""
_FILES_IN_A_TASK = 250

Result = TypeVar("Result")


def map_files(
    function: Callable[[InputFile], Result], files: Sequence[InputFile], workers: int
) -> list[Result]:
    """Return what the function gives for each file, in order."""
    if workers == 1 or len(files) < FILES_WORTH_WORKERS or not all(map(is_shared, files)):
        return _map(function, files)
    runs = [files[at : at + _FILES_IN_A_TASK] for at in range(0, len(files), _FILES_IN_A_TASK)]
    with executor(min(workers, len(runs))) as pool:
        done = ordered_map(pool, partial(_map, function), runs, ahead=2 * workers)
        return [result for results in done for result in results]


def _map(function: Callable[[InputFile], Result], files: Sequence[InputFile]) -> list[Result]:
    return list(map(function, files))


class _Unknown(NamedTuple):
    """A file of no known format, which --skip-bad passes over."""

    record: int
    message: str


class _Look(NamedTuple):
    container: Container
    is_compressed: bool
    finding: Finding | _Unknown | None
    """None for what is not data after all: an archive, or a log that is not a channel's."""

    @property
    def is_unmarked(self) -> bool:
        """Whether it is plain text without a corpus's markers."""
        return isinstance(self.finding, Finding) and self.finding[:2] == ("lines", None)


class Survey:
    def __init__(self, options: Settings, report: Report, workers: int) -> None:
        self._options, self._report, self._workers = options, report, workers
        self._is_named = options.format is not None
        self._listed: dict[str, InputFile] = {}
        self._replays: dict[str, Pipe] = {}
        self.has_loose_files = False

    def files_at(self, path: str) -> tuple[list[InputFile], list[Content]]:
        """Return the files at a path, and what there is to read. They differ for an archive."""
        if not is_folder(path):
            file = named_file(path)
            return [file], self.contents_of(file)
        contents = self._collection(label_of(path), files_in(path, self._report))
        return [content.file for content in contents], contents

    def contents_of(self, file: InputFile) -> list[Content]:
        head = Head(self.replayable(file), self._options)
        if head.archive:
            return self._members(file, head)
        self.has_loose_files = True
        return self._take(file, _look_at(head))

    def replayable(self, file: InputFile) -> InputFile:
        """Return the file or, for a pipe, a copy whose start can be read again and again."""
        if file.size is not None or is_url(file.location):
            return file
        if file.location not in self._replays:
            self._replays[file.location] = Pipe(file.open(), keeps_all=True)
        return replace(file, open=self._replays[file.location].open)

    def look_around(self, contents: list[Content]) -> tuple[list[Content], list[InputFile]]:
        """Give each content its context. Also return the stored files that were consulted."""
        consulted: dict[str, InputFile] = {}

        def find(file: InputFile, path: str) -> InputFile | None:
            location = normpath(join(dirname(file.location), path))
            found = self._listed.get(location)
            if not found and is_shared(file) and os.path.isfile(location):  # noqa: PTH113
                found = self._listed[location] = named_file(location)
            if found and is_shared(found):
                found.format, found.corpus = file.format, file.corpus
                consulted[location] = found
            return found and self.replayable(found)

        contents, places = list(contents), defaultdict(list)
        for place, content in enumerate(contents):
            places[content.file.format].append(place)
        for name, own in places.items():
            if look := format_named(name).look_around:
                files = [self.replayable(contents[place].file) for place in own]
                for place, context in zip(own, look(files, find, self._options), strict=True):
                    contents[place] = contents[place]._replace(context=context)
        return contents, list(consulted.values())

    def _members(self, archive: InputFile, head: Head) -> list[Content]:
        from coarsen.files.archives import members

        is_data = partial(has_data_name, bare_names=self._is_named)
        is_zip = bool(head.archive and head.archive["zip"])
        with head.file.opened() as stored:
            found = members(archive, decompressed(stored), self._report, is_data, is_zip=is_zip)
        if contents := self._collection(archive.label, found):
            archive.format, archive.corpus = contents[0].file.format, contents[0].file.corpus
        total = sum(content.share for content in contents) or 1
        return [each._replace(share=each.share * (archive.size or 0) // total) for each in contents]

    def _collection(self, label: str, listed: list[InputFile]) -> list[Content]:
        """Return what there is to read in a folder or an archive."""
        found = data_files(listed, self._report, bare_names=self._is_named)
        if len(found) < len(listed):
            taken = set(map(id, found))
            self._listed |= {normpath(f.location): f for f in listed if id(f) not in taken}
        if not found:
            raise CoarsenError(
                f"{label} holds no file that ends in {', '.join(list_suffixes())}. "
                "Save the data in such a file, or name the files one by one."
            )
        look = partial(_look_at_member, self._options)
        looks = map_files(look, list(map(self.replayable, found)), self._workers)
        # Among tables or tweets, a text file without markers is somebody's notes.
        if any(isinstance(f := each.finding, Finding) and f.format != "lines" for each in looks):
            looks = [look._replace(finding=None) if look.is_unmarked else look for look in looks]
        return [each for pair in zip(found, looks, strict=True) for each in self._take(*pair)]

    def _take(self, file: InputFile, look: _Look) -> list[Content]:
        """Set the file's format and corpus. A file that --skip-bad passes over holds nothing."""
        if (finding := look.finding) is None:
            self._report.leave_out(STRAY_FILES, file.label)
            return []
        if isinstance(finding, Finding) and finding.looks_like:
            refusal = (
                f"{file.label} is not one dialogue a line: it looks like {finding.looks_like}."
            )
            if not self._options.skip_bad:
                raise CoarsenError(f"{refusal} To read it as lines anyway, pass --format lines.")
            finding = _Unknown(1, refusal)
        if isinstance(finding, _Unknown):
            self._report.drop(BAD_RECORDS, file.name, finding.record, finding.message)
            self._report.leave_out("whole files of no known format", file.label)
            return []
        file.format, file.corpus = finding.format, finding.corpus
        return [Content(file, look.container, look.is_compressed, file.size or 0)]


def _look_at(head: Head) -> _Look:
    try:
        return _Look(head.container, head.is_compressed, recognize(head))
    except BadRecord as fault:
        place = f"{head.file.label}, {head.container.unit} {head.numbers[0]}"
        unknown = _Unknown(head.numbers[0], excuse(place, fault, head.options))
        return _Look(head.container, head.is_compressed, unknown)


def _look_at_member(options: Settings, file: InputFile) -> _Look:
    head = Head(file, options)
    if head.archive:
        return _Look(head.container, head.is_compressed, None)
    look = _look_at(head)
    finding = look.finding
    if file.suffix in DATA_SUFFIXES or (options.format and not file.suffix):
        return look
    if not isinstance(finding, Finding):
        return look._replace(finding=None) if file.suffix in list_suffixes() else look
    return look if is_own_file(file, format_named(finding.format)) else look._replace(finding=None)
