"""All the inputs of one run: their files, each one's format, and their common corpus."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

from coarsen.core.corpora import CHAT, UBUNTU, Corpus, corpus_named
from coarsen.core.dialogue import Dialogue
from coarsen.core.errors import CoarsenError
from coarsen.core.report import BAD_RECORDS, Report
from coarsen.core.settings import Group, Settings, names_in
from coarsen.files.inputs import InputFile, expand, label_of, make_names_distinct
from coarsen.readers.checking import check_options, check_paths
from coarsen.readers.format import Joining
from coarsen.readers.formats.table import FORMATS, format_for
from coarsen.readers.iterables import paths_or_file
from coarsen.readers.reading import Content, Reader
from coarsen.readers.source import Container
from coarsen.readers.split_names import splits_named_in
from coarsen.readers.survey import Survey

_FOR_READING = (*names_in([Group.READING]), "mask")


class Inputs:
    """Files, folders, archives, globs and "-", or an iterable of dialogues.

    `files`, `corpus` and `size` are known at once. `stages.planning` reads the dialogues.
    """

    def __init__(self, paths: Any, options: Settings | None = None) -> None:
        given = options or Settings()
        if given.format not in (None, *FORMATS):
            raise CoarsenError(
                f"There is no format {given.format!r}. Choose from: {', '.join(FORMATS)}."
            )
        # Read tasks carry these settings, and so not the user's functions.
        options = Settings(**{name: getattr(given, name) for name in _FOR_READING})
        self.report = Report()
        self.files: list[InputFile] = []
        self.contents: list[Content] = []
        """What there is to read: the files, with each archive's members in its place."""
        survey = Survey(options, self.report, given.workers or 1)
        default = self._find(paths_or_file(paths), survey)
        self.named_splits = splits_named_in([content.file.name for content in self.contents])
        """The split that each of `contents` is named for."""
        self.has_loose_files = survey.has_loose_files
        """Whether a file was named by itself, and not as part of a folder or an archive."""
        make_names_distinct([content.file for content in self.contents])
        self.report.notes += survey.notes()
        self.corpus = corpus_named(given.corpus) if given.corpus else self._common_corpus(default)
        self.options = replace(options, corpus=self.corpus.name)
        asked = replace(self.options, append=given.append)
        filled = (each for each in self.contents if each.container is not Container.BLANK)
        check_options({content.file.format for content in filled}, asked)
        check_paths((survey.replayable(each.file) for each in self.contents), asked, self.report)

    def _find(self, paths: Any, survey: Survey) -> Corpus:
        """List the files, and give the corpus that they have if none of them implies one."""
        if isinstance(paths, InputFile):
            self.files, self.contents = [paths], survey.contents_of(paths)
            self._label = f"the {paths.name}"
            return CHAT
        first, *others = expanded = expand(paths)
        self._label = label_of(first) + (" or the other inputs" if others else "")
        for path in expanded:
            files, contents = survey.files_at(path)
            self.files += files
            self.contents += contents
        return UBUNTU

    def _common_corpus(self, default: Corpus) -> Corpus:
        files = (content.file for content in reversed(self.contents))
        implied = {file.corpus: file for file in files if file.corpus}
        if implied.pop(CHAT, None):  # Any chat can be read as another corpus.
            default = CHAT
        if len(implied) > 1:
            both = " and ".join(f"{file.label} is {each.name}" for each, file in implied.items())
            raise CoarsenError(
                f"The inputs are of two corpora: {both}. Read each in a run of its own."
            )
        return next(iter(implied), default)

    @property
    def size(self) -> int | None:
        """The stored bytes, unless a pipe hides them."""
        if any(file.size is None for file in self.files):
            return None
        return sum(content.share for content in self.contents)

    @property
    def formats(self) -> set[str]:
        return {content.file.format for content in self.contents}

    def joining(self, format: str) -> Joining:
        return format_for(format, self.options).joining

    def reader(self, report: Report) -> Reader:
        return Reader(self.options, report, names_empty_files=len(self.contents) > 1)

    def __iter__(self) -> Iterator[Dialogue]:
        """The dialogues of inputs in which each record is one, read in this process."""
        if set(map(self.joining, self.formats)) - {Joining.NONE}:
            raise TypeError("these messages must be joined: use stages.planning.read_dialogues")
        reader = self.reader(self.report)
        return (dialogue for content in self.contents for dialogue in reader.read(content))

    def of_split(self, split: str) -> "Inputs":
        """The files that are named for this split. The report stays common to all."""
        part, pairs = copy(self), zip(self.contents, self.named_splits, strict=True)
        part.contents = [content for content, named in pairs if named == split]
        others = {each.file.location for each in self.contents}
        others -= {each.file.location for each in part.contents}
        part.files = [file for file in self.files if file.location not in others]
        return part

    def pass_over(self, files: list[InputFile]) -> None:
        """Leave these of `files` unread, and the members of those that are archives."""
        locations = {file.location for file in files}
        own = {content.file.location for content in self.contents}
        archives = tuple(f"{location}/" for location in locations - own)
        self.files = [file for file in self.files if file.location not in locations]
        self.contents = [
            each
            for each in self.contents
            if each.file.location not in locations and not each.file.location.startswith(archives)
        ]

    def why_none(self) -> str:
        left_out = sorted(self.report.left_out.items())
        counts = ", ".join(f"{why} ({count:,})" for why, count in left_out)
        cause = f"all was left out, as {counts}" if counts else "it holds no message"
        remedy = "Check that it is the right file."
        if bad := self.report.examples.get(BAD_RECORDS):
            remedy = f"The first: {bad[0]}"
        elif self.report.notes:
            remedy = self.report.notes[-1]
        elif Joining.REPLIES in map(self.joining, self.formats):
            remedy = "Give replies with the messages that they answer, or name other --field roles."
        return f"No dialogue in {self._label}: {cause}. {remedy}"
