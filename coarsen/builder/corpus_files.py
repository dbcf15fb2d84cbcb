"""A build's input files: their hashes, their read tasks, and what was left out of them."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Drop, Report
from coarsen.core.settings import Settings
from coarsen.pipeline.loop import whole_report
from coarsen.readers import InputFile, Inputs
from coarsen.readers.tasks import ReadTask
from coarsen.stages.planning import read_tasks
from coarsen.store.manifest import Input


class CorpusFiles:
    def __init__(self, paths: Mapping[str | None, Any], settings: Settings) -> None:
        """The keys name ready-made splits. The only key is None when splits are to be drawn."""
        self._inputs = {split: Inputs(given, settings) for split, given in paths.items()}
        self._files = [(s, file) for s, inputs in self._inputs.items() for file in inputs.files]
        self._stamps = [file.stamp() for _, file in self._files]
        self.are_split = None not in self._inputs
        corpora = {split: inputs.corpus for split, inputs in self._inputs.items()}
        self.corpus, *others = dict.fromkeys(corpora.values())
        if others:
            found = ", ".join(f"--{split} is {corpus.name}" for split, corpus in corpora.items())
            raise CoarsenError(f"The splits are of two corpora: {found}. Name one with --corpus.")
        if sum(file.name == "-" for _, file in self._files) > 1:
            raise CoarsenError("Standard input can be read only once. Give files for the rest.")

    @property
    def size(self) -> int | None:
        sizes = [inputs.size for inputs in self._inputs.values()]
        return None if None in sizes else sum(filter(None, sizes))

    def check_outside(self, folder: Path) -> None:
        for _, file in self._files:
            if file.path and file.path.resolve().is_relative_to(folder.resolve()):
                raise CoarsenError(
                    f"The input {file.label} lies in the output folder. Build in another folder."
                )

    def describe(self, pipes: Path) -> list[Input]:
        """A pipe is copied into `pipes`, since it must be hashed before it is read."""
        for number, (_, file) in enumerate(self._files):
            if file.size is None:
                _spool(file, pipes / str(number))
        return [Input(file.name, file.format, split, file.sha256()) for split, file in self._files]

    def pass_over(self, chosen: Sequence[bool]) -> None:
        """Leave files unread. `chosen` has an entry for each one that `describe` gave."""
        passed = list(compress(self._files, chosen))
        for split, inputs in self._inputs.items():
            inputs.pass_over([file for its_split, file in passed if its_split == split])

    def tasks(self, characters: int, *, test_first: bool) -> Iterator[tuple[str | None, ReadTask]]:
        for split in reversed(self._inputs) if test_first else self._inputs:
            for task in read_tasks(self._inputs[split], characters):
                yield split, task

    def take_drops(self) -> list[Drop]:
        """The records that the driver has left out while it read."""
        return [drop for inputs in self._inputs.values() for drop in inputs.report.take_drops()]

    def changed_file(self) -> str | None:
        """A file that has been written to since it was hashed."""
        stamped = zip(self._files, self._stamps, strict=True)
        return next((file.label for (_, file), stamp in stamped if file.stamp() != stamp), None)

    def whole_report(self, of_tasks: Mapping[str | None, Report], *, may_be_empty: bool) -> Report:
        """The driver's counts and the tasks', once all is read."""
        report = Report()
        for split, inputs in self._inputs.items():
            of_split = of_tasks.get(split, Report())
            if may_be_empty:  # A quiet day must not stop a nightly job.
                inputs.report.add(of_split)
            else:
                whole_report(inputs, of_split)
            report.add(inputs.report)
        return report


def _spool(file: InputFile, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    with file.open() as pipe, path.open("wb") as copy:
        shutil.copyfileobj(pipe, copy)
    file.open = lambda: path.open("rb")
