"""All the inputs of one run, as one stream of dialogues."""

from collections.abc import Iterable, Iterator

from coarsen.corpora import UBUNTU, corpus_named
from coarsen.dialogue import Dialogue
from coarsen.paths import StrPath
from coarsen.readers import lines
from coarsen.readers.files import InputFile, find_files
from coarsen.readers.options import ReadOptions
from coarsen.readers.report import Report
from coarsen.readers.source import Source
from coarsen.readers.streams import decompressed


class Inputs:
    def __init__(
        self, paths: StrPath | Iterable[StrPath], options: ReadOptions | None = None
    ) -> None:
        self.options = options or ReadOptions()
        self.report = Report()
        self.files = find_files(paths)
        heads = [
            next((text for _, text in self._open(file).lines() if text.strip()), "")
            for file in self.files
        ]
        found = lines.corpus_of(heads[0]) or UBUNTU
        self.corpus = corpus_named(self.options.corpus or found.name)
        sizes = [file.size for file in self.files]
        self.size = None if None in sizes else sum(filter(None, sizes))
        self.position = 0

    def _open(self, file: InputFile) -> Source:
        return Source(decompressed(file.open()), file.name, file.label, self.options, self.report)

    def __iter__(self) -> Iterator[Dialogue]:
        for file in self.files:
            yield from lines.read(self._open(file), self.corpus)
            self.position += file.size or 0
