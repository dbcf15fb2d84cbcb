"""All the inputs of one run, as one stream of dialogues."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import BinaryIO, TypeVar

from coarsen.core.corpora import UBUNTU, Corpus, corpus_named
from coarsen.core.dialogue import Dialogue
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.report import BAD_RECORDS, Report
from coarsen.core.settings import Settings
from coarsen.readers.formats.table import FORMATS, TWEET_READERS, dialogue_readers
from coarsen.readers.source import Source
from coarsen.readers.survey import Survey
from coarsen.readers.tweets import Tweet
from coarsen.storage.files import InputFile, label_of
from coarsen.storage.folders import make_names_distinct
from coarsen.storage.globs import expand
from coarsen.storage.streams import decompressed

Item = TypeVar("Item", Dialogue, Tweet)


class Inputs:
    """Files, folders, archives, globs and "-", to be iterated over once.

    `files`, `corpus` and `size` are known at once, and `report` is whole after the last dialogue.
    """

    def __init__(self, paths: StrPath | Iterable[StrPath], options: Settings | None = None) -> None:
        self.options = options or Settings()
        if self.options.format not in (None, *FORMATS):
            raise CoarsenError(
                f"There is no format {self.options.format!r}. Choose from: {', '.join(FORMATS)}."
            )
        self.report = Report()
        self._paths = expand(paths)
        survey = Survey(self.options, self.report)
        self.files: list[InputFile] = []
        self._contents: list[InputFile] = []
        for path in self._paths:
            files, contents = survey.files_at(path)
            self.files += files
            self._contents += contents
        make_names_distinct(self._contents)
        named = self.options.corpus
        self.corpus = corpus_named(named) if named else _common_corpus(self._contents)
        self.size = _total_size(self.files)
        self._content_size = _total_size(self._contents)
        self._opened_bytes = self._current_size = 0
        self._current: BinaryIO | None = None
        self._is_spent = False

    @property
    def position(self) -> int:
        """How many of the `size` bytes have been read."""
        done, stream = self._opened_bytes, self._current
        if stream and not stream.closed and stream.seekable():
            done -= self._current_size - stream.tell()
        # An archive's members are larger than the archive.
        return done * self.size // self._content_size if self.size and self._content_size else done

    def __iter__(self) -> Iterator[Dialogue]:
        if self._is_spent:
            raise CoarsenError("These inputs have been read. Make a new Inputs to read them again.")
        self._is_spent = True
        return self._dialogues()

    def _dialogues(self) -> Iterator[Dialogue]:
        return chain(self._read(dialogue_readers(self.corpus)), self._threads())

    def pass_over(self, files: list[InputFile]) -> None:
        """Leave these of `files` unread, and the members of those that are archives."""
        locations = {file.location for file in files}
        archives = tuple(f"{file.location}/" for file in files)
        self.files = [file for file in self.files if file.location not in locations]
        self._contents = [
            file
            for file in self._contents
            if file.location not in locations and not file.location.startswith(archives)
        ]
        self.size, self._content_size = _total_size(self.files), _total_size(self._contents)

    def _threads(self) -> Iterator[Dialogue]:
        """A parent may be in any file, so all the tweets are threaded together."""
        if any(file.format in TWEET_READERS for file in self._contents):
            from coarsen.stages.threads import threaded

            longest = self.options.chains == "longest"
            yield from threaded(self._read(TWEET_READERS), self.report, longest=longest)

    def _read(self, readers: dict[str, Callable[[Source], Iterator[Item]]]) -> Iterator[Item]:
        for file in self._contents:
            if file.format in readers:
                yield from self._read_file(file, readers[file.format])

    def _read_file(
        self, file: InputFile, read: Callable[[Source], Iterator[Item]]
    ) -> Iterator[Item]:
        is_empty = True
        with file.opened() as self._current:
            self._current_size = file.size or 0
            self._opened_bytes += self._current_size
            stream = decompressed(self._current)
            for item in read(Source(stream, file.name, file.label, self.options, self.report)):
                is_empty = is_empty and isinstance(item, Dialogue) and not item.texts
                yield item
        if is_empty and len(self._contents) > 1:
            self.report.leave_out("files with no dialogue", file.label)

    def why_none(self) -> str:
        first = label_of(self._paths[0])
        where = first if len(self._paths) == 1 else f"{first} or the other inputs"
        counts = ", ".join(f"{why} ({count:,})" for why, count in self.report.left_out.items())
        cause = f"all was left out, as {counts}" if counts else "it holds no message"
        if bad := self.report.examples.get(BAD_RECORDS):
            return f"No dialogue in {where}: {cause}. The first: {bad[0]}"
        if any(file.format in TWEET_READERS for file in self._contents):
            return (
                f"No dialogue in {where}: {cause}. Give replies with the tweets that they answer."
            )
        return f"No dialogue in {where}: {cause}. Check that it is the right file."


def _total_size(files: list[InputFile]) -> int | None:
    sizes = [file.size for file in files if file.size is not None]
    return sum(sizes) if len(sizes) == len(files) else None


def _common_corpus(files: list[InputFile]) -> Corpus:
    implied = {file.corpus: file for file in reversed(files) if file.corpus}
    if len(implied) > 1:
        both = " and ".join(f"{file.label} is {corpus.name}" for corpus, file in implied.items())
        raise CoarsenError(f"The inputs are of two corpora: {both}. Read each in a run of its own.")
    return next(iter(implied), UBUNTU)
