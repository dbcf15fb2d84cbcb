"""A build's input files: their hashes, their dialogues, and what was left out of them."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Never

from tqdm import tqdm

from coarsen.core.dialogue import Dialogue
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.report import BAD_RECORDS
from coarsen.readers import InputFile, Inputs, ReadOptions, Report
from coarsen.store.hashes import file_sha256
from coarsen.store.manifest import Input

Paths = StrPath | Iterable[StrPath]
EMPTY_DIALOGUES = "blank lines and empty dialogues"


class CorpusFiles:
    def __init__(self, paths: Mapping[str | None, Paths], options: ReadOptions) -> None:
        """The keys name ready-made splits. The only key is None when splits are to be drawn."""
        self._inputs = {split: Inputs(given, options) for split, given in paths.items()}
        self._files = [(s, file) for s, inputs in self._inputs.items() for file in inputs.files]
        self._stamps = [_stamp(file) for _, file in self._files]
        corpora = {split: inputs.corpus for split, inputs in self._inputs.items()}
        self.corpus, *others = dict.fromkeys(corpora.values())
        if others:
            found = ", ".join(f"--{split} is {corpus.name}" for split, corpus in corpora.items())
            raise CoarsenError(f"The splits are of two corpora: {found}. Name one with --corpus.")
        if sum(file.name == "-" for _, file in self._files) > 1:
            raise CoarsenError("Standard input can be read only once. Give files for the rest.")

    def check_outside(self, folder: Path) -> None:
        for _, file in self._files:
            if file.path and file.path.resolve().is_relative_to(folder.resolve()):
                raise CoarsenError(
                    f"The input {file.label} lies in the output folder. Build in another folder."
                )

    def describe(self, pipes: Path) -> list[Input]:
        """A pipe is copied into `pipes`, since it must be hashed before it is read."""
        described = []
        for number, (split, file) in enumerate(self._files):
            digest = file_sha256(file.path or _spool(file, pipes / str(number)))
            described.append(Input(file.name, file.format, split, digest))
        return described

    def dialogues(self) -> Iterator[tuple[str | None, Iterator[Dialogue]]]:
        for split, inputs in self._inputs.items():
            yield split, _with_utterances(inputs)

    def progress_bar(self) -> "tqdm[Never]":
        sizes = [inputs.size for inputs in self._inputs.values()]
        total = None if None in sizes else sum(filter(None, sizes))
        return tqdm(
            desc="Annotating", total=total, unit="B", unit_scale=True, disable=None, leave=False
        )

    @property
    def position(self) -> int:
        return sum(inputs.position for inputs in self._inputs.values())

    def changed_file(self) -> str | None:
        """A file that has been written to since it was hashed."""
        stamped = zip(self._files, self._stamps, strict=True)
        return next((file.label for (_, file), stamp in stamped if _stamp(file) != stamp), None)

    def report(self, notes: Iterable[str] = ()) -> Report:
        report = Report(notes=list(notes))
        for inputs in self._inputs.values():
            report.left_out += inputs.report.left_out
            report.notes += inputs.report.notes
            for reason, examples in inputs.report.examples.items():
                report.examples[reason] += examples
        return report


def _with_utterances(inputs: Inputs) -> Iterator[Dialogue]:
    bad = 0
    for dialogue in inputs:
        bad_before, bad = bad, inputs.report.left_out.get(BAD_RECORDS, 0)
        if dialogue.texts:
            yield dialogue
        elif bad == bad_before:  # The reader has already counted a line that it skipped.
            inputs.report.leave_out(EMPTY_DIALOGUES)


def _spool(file: InputFile, path: Path) -> Path:
    path.parent.mkdir(exist_ok=True)
    with file.open() as pipe, path.open("wb") as copy:
        shutil.copyfileobj(pipe, copy)
    file.open = lambda: path.open("rb")
    return path


def _stamp(file: InputFile) -> tuple[int, int] | None:
    status = file.path.stat() if file.path else None
    return status and (status.st_size, status.st_mtime_ns)
