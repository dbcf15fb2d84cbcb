"""The first look at the inputs: which files there are to read, and in what format."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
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
from coarsen.readers.selection import DATA_SUFFIXES, LOG_SUFFIXES, data_files, has_data_name
from coarsen.readers.source import BadRecord, Container, excuse
from coarsen.readers.tasks import Content, is_shared

FILES_WORTH_WORKERS = 2_000
"""Fewer are done before a worker has started."""
_FILES_IN_A_TASK = 250

Result = TypeVar("Result")


def map_files(
    function: Callable[[InputFile], Result], files: Sequence[InputFile], workers: int
) -> list[Result]:
    """What the function gives for each file, in order."""
    if workers == 1 or len(files) < FILES_WORTH_WORKERS or not all(map(is_shared, files)):
        return _map(function, files)
    runs = [files[at : at + _FILES_IN_A_TASK] for at in range(0, len(files), _FILES_IN_A_TASK)]
    with executor(min(workers, len(runs))) as pool:
        done = ordered_map(pool, partial(_map, function), runs, ahead=2 * workers)
        return [result for results in done for result in results]


def _map(function: Callable[[InputFile], Result], files: Sequence[InputFile]) -> list[Result]:
    return list(map(function, files))


class _Unknown(NamedTuple):
    """A table or a JSON file that --skip-bad passes over."""

    record: int
    message: str


class _Look(NamedTuple):
    container: Container
    is_compressed: bool
    finding: Finding | _Unknown | None
    """None for what is not data after all: an archive, or a log that is not a channel's."""


class Survey:
    def __init__(self, options: Settings, report: Report, workers: int) -> None:
        self._options, self._report, self._workers = options, report, workers
        self._is_named = options.format is not None
        self._misfits: dict[str, list[str]] = defaultdict(list)
        self._replays: dict[str, Pipe] = {}
        self.has_loose_files = False

    def files_at(self, path: str) -> tuple[list[InputFile], list[Content]]:
        """The files at a path, and what there is to read. They differ for an archive."""
        if not is_folder(path):
            file = named_file(path)
            return [file], self.contents_of(file)
        found = data_files(files_in(path, self._report), self._report, bare_names=self._is_named)
        contents = self._collection(label_of(path), found)
        return [content.file for content in contents], contents

    def contents_of(self, file: InputFile) -> list[Content]:
        head = Head(self.replayable(file), self._options)
        if head.archive:
            return self._members(file, head)
        self.has_loose_files = True
        return self._note_misfits(self._take(file, _look_at(head)))

    def replayable(self, file: InputFile) -> InputFile:
        """The file or, for a pipe, a copy whose start can be read again and again."""
        if file.size is not None or is_url(file.location):
            return file
        if file.location not in self._replays:
            self._replays[file.location] = Pipe(file.open(), keeps_all=True)
        return replace(file, open=self._replays[file.location].open)

    def notes(self) -> list[str]:
        """On the text files that look like something else: one for all that look alike."""
        return [
            f"{first}{f' (and {len(others):,} more)' if others else ''} was read as one dialogue "
            f"a line, but it looks like {looks_like}."
            for looks_like, (first, *others) in self._misfits.items()
        ]

    def _members(self, archive: InputFile, head: Head) -> list[Content]:
        from coarsen.files.archives import members

        is_data = partial(has_data_name, bare_names=self._is_named)
        is_zip = bool(head.archive and head.archive["zip"])
        with head.file.opened() as stored:
            found = members(archive, decompressed(stored), self._report, is_data, is_zip=is_zip)
        found = data_files(found, self._report, bare_names=self._is_named)
        if contents := self._collection(archive.label, found):
            archive.format, archive.corpus = contents[0].file.format, contents[0].file.corpus
        total = sum(content.share for content in contents) or 1
        return [each._replace(share=each.share * (archive.size or 0) // total) for each in contents]

    def _collection(self, label: str, found: list[InputFile]) -> list[Content]:
        """What there is to read in a folder or an archive."""
        if not found:
            raise CoarsenError(
                f"{label} holds no file that ends in {', '.join(DATA_SUFFIXES + LOG_SUFFIXES)}. "
                "Save the data in such a file, or name the files one by one."
            )
        look = partial(_look_at_member, self._options)
        looks = map_files(look, list(map(self.replayable, found)), self._workers)
        contents = [each for pair in zip(found, looks, strict=True) for each in self._take(*pair)]
        # Among tables or tweets, a text file without markers is somebody's notes.
        is_plain = all(content.file.format == "lines" for content in contents)
        taken = []
        for content in contents:
            if is_plain or content.file.format != "lines" or content.file.corpus:
                taken.append(content)
            else:
                self._report.leave_out(STRAY_FILES, content.file.label)
        return self._note_misfits(taken)

    def _take(self, file: InputFile, look: _Look) -> list[Content]:
        """Set the file's format and corpus. A file that --skip-bad passes over holds nothing."""
        if (finding := look.finding) is None:
            self._report.leave_out(STRAY_FILES, file.label)
            return []
        if isinstance(finding, _Unknown):
            self._report.drop(BAD_RECORDS, file.name, finding.record, finding.message)
            self._report.leave_out("whole files of no known format", file.label)
            return []
        file.format, file.corpus = finding.format, finding.corpus
        share = file.size or 0
        return [Content(file, look.container, look.is_compressed, share, finding.looks_like)]

    def _note_misfits(self, contents: list[Content]) -> list[Content]:
        for content in contents:
            if content.looks_like:
                self._misfits[content.looks_like].append(content.file.label)
        return contents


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
    is_text = isinstance(look.finding, Finding) and format_named(look.finding.format).is_text
    return look if is_text or file.suffix not in LOG_SUFFIXES else look._replace(finding=None)
