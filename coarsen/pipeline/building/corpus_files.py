"""A build's input files: their splits, their hashes, and what was left out of them."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from operator import methodcaller
from pathlib import Path
from typing import Any

from coarsen.core.errors import CoarsenError
from coarsen.core.processes import usable_cores
from coarsen.core.report import Drop, Overlap, Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.files.streams import Pipe
from coarsen.files.urls import is_url
from coarsen.joining.recalling import Known
from coarsen.pipeline.building.job import Naming
from coarsen.pipeline.building.secret import hash_input
from coarsen.pipeline.building.sources import Sources
from coarsen.readers.format import Joining
from coarsen.readers.formats.irc import day_of
from coarsen.readers.inputs import Inputs
from coarsen.readers.survey import map_files
from coarsen.readers.tables import format_for
from coarsen.readers.tasks import is_shared
from coarsen.store.layout import SPLITS
from coarsen.store.manifest import Input

_SAMPLE = 63


class CorpusFiles:
    def __init__(
        self, paths: Mapping[str | None, Any], settings: Settings, *, has_client: bool = False
    ) -> None:
        """The keys name ready-made splits. The only key is None when splits are to be drawn.

        With a cluster's client no process is started here, since the caller may not allow for it.
        """
        self._workers = (
            1 if has_client or settings.scheduler else settings.workers or usable_cores()
        )
        settings = replace(settings, workers=self._workers)
        self._given = {split: Inputs(given, settings) for split, given in paths.items()}
        self._inputs = self._given
        if None in self._given and settings.split is None:
            self._inputs = _split_by_names(self._given[None], settings)
        self._files = [(s, file) for s, inputs in self._inputs.items() for file in inputs.files]
        self._stamps = [file.stamp() for _, file in self._files]
        self.naming, self._sha256 = Naming(None), list[str]()
        self._digests: dict[str, str] = {}
        self.are_split = None not in self._inputs
        corpora = {split: inputs.corpus for split, inputs in self._inputs.items()}
        self.corpus, *others = dict.fromkeys(corpora.values())
        if others:
            found = ", ".join(f"--{split} is {corpus.name}" for split, corpus in corpora.items())
            raise CoarsenError(f"The splits are of two corpora: {found}. Name one with --corpus.")
        if sum(file.name == "-" for _, file in self._files) > 1:
            raise CoarsenError("Standard input can be read only once. Give files for the rest.")

    def check_outside(self, folder: Path) -> None:
        inside, parents = folder.resolve(), set()
        for _, file in self._files:
            # Resolving is slow, and all the files of one folder but links have the same answer.
            parent = file.location.rpartition("/")[0]
            if parent in parents and not os.path.islink(file.location):  # noqa: PTH114
                continue
            parents.add(parent)
            if file.path and file.path.resolve().is_relative_to(inside):
                raise CoarsenError(
                    f"The input {file.label} lies in the output folder. Build in another folder."
                )

    def local_sample(self) -> dict[str, object]:
        """Return the stamps of some local files by absolute path, for a cluster to compare."""
        files = [file for _, file in self._files if is_shared(file) and not is_url(file.location)]
        chosen = [*files[:: len(files) // _SAMPLE + 1], *files[-1:]]
        return {str(Path(file.location).absolute()): file.stamp() for file in chosen}

    def hash_files(self) -> None:
        """Hash each file. A pipe is copied first, since it must be hashed before it is read."""
        files = (file for inputs in self._given.values() for file in inputs.files)
        for file in files:
            if file.size is None:
                # The copy has no name, so that a kill leaves no unmasked text behind.
                file.open = Pipe(file.open(), keeps_all=True).open
        digests = map_files(methodcaller("sha256"), [f for _, f in self._files], self._workers)
        self._sha256 = digests
        self._digests = {
            f.location: each for (_, f), each in zip(self._files, digests, strict=True)
        }

    def describe(self) -> list[Input]:
        return [
            Input(self.naming.name(file.name), file.format, split, digest, _day_in_path(file))
            for (split, file), digest in zip(self._files, self._sha256, strict=True)
        ]

    def hash_for_key(self, digests: Sequence[str] | None = None) -> list[bytes]:
        """Return what a secret is made of: for all the files, or for those with these SHA-256."""
        files = dict(zip(self._sha256, (file for _, file in self._files), strict=True))
        digests = self._sha256 if digests is None else digests
        is_there = files.keys() >= set(digests)
        return map_files(hash_input, [files[each] for each in digests if is_there], self._workers)

    def pass_over(self, chosen: Sequence[bool]) -> None:
        """Leave files unread. `chosen` has an entry for each one that `describe` gave."""
        passed = list(compress(self._files, chosen))
        for split, inputs in self._inputs.items():
            inputs.pass_over([file for its_split, file in passed if its_split == split])

    def take_in(
        self, sources: Sources, run: Callable[..., Any] = map
    ) -> dict[str | None, dict[str, Known]] | None:
        """Add the files to `sources`, and pass over those whose content it has already.

        Return by split what it knows of the others, or None if there are no others.
        """
        known: dict[str | None, dict[str, Known]] = {}
        for split, inputs in self._inputs.items():
            formats = {name: format_for(name, inputs.options) for name in inputs.formats}
            whole = {
                n: each.can_be_cut for n, each in formats.items() if each.joining is Joining.NONE
            }
            found = sources.take_in(inputs.contents, self._digests, whole, self.naming, run)
            pairs, known[split] = list(zip(inputs.contents, found, strict=True)), {}
            inputs.pass_over([content.file for content, each in pairs if each is None])
            for file, each in ((content.file, each) for content, each in pairs if each):
                if (
                    formats[file.format].joining is Joining.LOGS
                ):  # Its name is in its messages' ids.
                    file.name = each.name
                if each != Known(file.name) or each.name in sources.unfinished:
                    known[split][file.name] = each
        return known if any(inputs.contents for inputs in self._inputs.values()) else None

    def by_split(self, *, test_first: bool) -> list[tuple[str | None, Inputs]]:
        """Return the inputs of each ready-made split, or all of them under None."""
        return list(self._inputs.items())[:: -1 if test_first else 1]

    def take_drops(self) -> list[Drop | Overlap]:
        """Return the records that the driver has left out while it read."""
        return [drop for inputs in self._given.values() for drop in inputs.report.take_drops()]

    def changed_file(self) -> str | None:
        """Return a file that has been written to since it was hashed."""
        stamped = zip(self._files, self._stamps, strict=True)
        return next((file.label for (_, file), stamp in stamped if file.stamp() != stamp), None)

    def whole_report(self, of_tasks: Mapping[str | None, Report], *, may_be_empty: bool) -> Report:
        """Return the driver's counts and the tasks', once all is read."""
        report = Report()
        for given, inputs in self._given.items():
            of_split = Report()
            for split in self._inputs if given is None else [given]:
                of_split.add(of_tasks.get(split, Report()))
            if may_be_empty:  # A quiet day must not stop a nightly job.
                inputs.report.add(of_split)
            else:
                inputs.whole_report(of_split)
            report.add(inputs.report)
        return report


def _split_by_names(inputs: Inputs, settings: Settings) -> dict[str | None, Inputs]:
    """Divide a folder whose files are all named for splits, and note which way it went."""
    counts = Counter(inputs.named_splits)
    splits = [split for split in SPLITS if counts[split]]
    # A folder of only test files would leave the vocabularies empty.
    is_usable = len(splits) > 1 or counts["train"] or settings.append or settings.vocab_from
    if splits and is_usable and not counts[None] and not inputs.has_loose_files:
        files = ", ".join(f"{split} {counts[split]:,}" for split in splits)
        inputs.report.notes.append(
            f"Kept the ready-made splits that the files are named for ({files}). "
            "Pass --split to draw new ones."
        )
        return {split: inputs.of_split(split) for split in splits}
    if len(splits) > 1:
        inputs.report.notes.append(
            f"Some files are named for splits ({', '.join(splits)}), but new splits were drawn. "
            "To keep them, give a folder of only such files, or --train, --validation and --test."
        )
    return {None: inputs}


def _day_in_path(file: InputFile) -> str | None:
    day = day_of(file) if file.format == "irc" else None
    return day.isoformat() if day else None
