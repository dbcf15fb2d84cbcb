"""`coarsen build` as a function."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.processes import usable_cores
from coarsen.core.recipe import read_recipe
from coarsen.core.report import Report
from coarsen.core.settings import OF_A_BUILD, Settings
from coarsen.core.signatures import settings_from, takes_settings
from coarsen.files.folders import Folder, folder_at
from coarsen.files.output import Output, OutputKind, claimed
from coarsen.files.own_folders import kind_in
from coarsen.pipeline.building.appending import appended_recipe, are_in, with_stored_settings
from coarsen.pipeline.building.cluster import cluster_workers
from coarsen.pipeline.building.corpus_files import CorpusFiles
from coarsen.pipeline.building.job import Job, tools_of
from coarsen.pipeline.building.options import by_split, normalized, recorded
from coarsen.pipeline.building.splitting import SPLIT_RULE
from coarsen.pipeline.building.steps import Steps, write_manifest
from coarsen.pipeline.building.summary import summary
from coarsen.pipeline.building.vocabularies import borrowed_digest, lender_notes
from coarsen.pipeline.driver import Driver, prepare
from coarsen.pipeline.up_to_date import find_up_to_date
from coarsen.store.changes import changed_recipe
from coarsen.store.layout import (
    CARD,
    DATA_FILE,
    FOLDERS,
    FORMAT_VERSION,
    MANIFEST,
    WORDS,
    WORK,
    vocabulary_path,
)
from coarsen.store.manifest import Manifest, Recipe, Run, parse_manifest
from coarsen.store.snapshot import Snapshot, open_data_set


def _holds_data_set(folder: Folder) -> bool:
    """Even one whose manifest is damaged. Other programs write a manifest.json too."""
    if kind := kind_in(folder):
        return kind == "data set"
    has_parts = {"parquet", "arrays"} <= set(folder.entries())
    return has_parts and folder.size(vocabulary_path(WORDS)) is not None


_FILES = re.compile("|".join([DATA_FILE.pattern, re.escape(CARD), re.escape(MANIFEST)]))
DATA_SET = OutputKind("a data set", WORK, _FILES, FOLDERS, _holds_data_set, "build")


def beside_output(inputs: Any, output: StrPath) -> Any:
    """The inputs without the output, which a shell's `data/*` names once it has been built."""
    if not isinstance(inputs, list | tuple) or len(inputs) < 2:
        return inputs
    location = folder_at(output).location

    def is_output(path: Any) -> bool:
        is_folder = isinstance(path, str | os.PathLike) and os.path.isdir(path)  # noqa: PTH112
        return is_folder and folder_at(path).location == location

    return [path for path in inputs if not is_output(path)]


_ALREADY_IN = "inputs that the data set holds already"


@dataclass(frozen=True)
class Built:
    """What `build` returns.

    Attributes:
        manifest: The data set's manifest, with its `fingerprint` and its counts.
        report: What this run left out, and its notes.
        was_up_to_date: Whether there was nothing to do.
        output: The data set's folder or URL.
    """

    manifest: Manifest
    report: Report
    was_up_to_date: bool
    output: str

    def summary(self) -> str:
        """The table and the notes that the command prints."""
        return "\n".join(summary(self.manifest, self.report, is_fresh=not self.was_up_to_date))


@takes_settings(*OF_A_BUILD)
def build(
    inputs: Any = None,
    *,
    output: StrPath | None = None,
    train: Any = None,
    validation: Any = None,
    test: Any = None,
    config: StrPath | None = None,
    client: Any = None,
    **options: Any,
) -> Built:
    """Build a data set, resume an interrupted build, or append to a data set.

    All usable cores work unless `workers` is given, so a script must call this under
    `if __name__ == "__main__":`.

    Args:
        inputs: Files, folders, globs or URLs, "-" for standard input, or an iterable of
            dialogues, each a list of message dictionaries.
        output: The data set's folder or URL.
        train: A ready-made train split, in the place of `inputs`.
        validation: A ready-made validation split.
        test: A ready-made test split.
        config: A recipe file, which gives whatever the other arguments do not.
        client: A `distributed.Client` to run the tasks on, in the place of `workers` or a
            `scheduler` address.
    """
    given = {"inputs": inputs, "train": train, "validation": validation, "test": test}
    if config is not None:
        recipe = read_recipe(config)
        of_recipe = {name: recipe.build.pop(name, None) for name in given}
        given = given if any(paths is not None for paths in given.values()) else of_recipe
        output = recipe.build.pop("output", None) if output is None else output
        options = {k: v for k, v in recipe.build.items() if k != "output"} | options
    if output is None:
        raise CoarsenError("No output was given. Name the data set's folder with -o.")
    settings = settings_from(options, OF_A_BUILD)
    if settings.append and settings.force:
        raise CoarsenError("--append keeps the data set, and --force replaces it. Choose one.")
    paths = by_split(beside_output(given.pop("inputs"), output), **given)
    with claimed(output, DATA_SET) as destination:
        old = open_data_set(output) if settings.append and destination.is_taken() else None
        if old:
            settings = settings_from(with_stored_settings(options, old), OF_A_BUILD)
        files = CorpusFiles(paths, settings, has_client=client is not None)
        files.check_outside(Path(destination.folder.location))
        return _build(
            files, prepare(replace(settings, corpus=files.corpus.name)), destination, old, client
        )


def _build(
    files: CorpusFiles,
    settings: Settings,
    destination: Output,
    old: Snapshot[Manifest] | None,
    client: Any,
) -> Built:
    tools = tools_of(settings)
    settings = normalized(settings, tools.streams, ready_made=files.are_split)
    lender = open_data_set(settings.vocab_from) if settings.vocab_from else None
    borrowed = borrowed_digest(lender, files.corpus, tools.streams) if lender else None
    inputs, notes = files.describe(), []
    if old:
        borrowed_digest(old, files.corpus, old.manifest.streams)
        held = are_in(old, inputs)
        files.pass_over(held)
        inputs = [file for file, is_held in zip(inputs, held, strict=True) if not is_held]
        notes += [f"Passed over {_ALREADY_IN}: {sum(held):,}"] if any(held) else []
    recipe = Recipe(**asdict(tools), settings=recorded(settings, borrowed), inputs=inputs)
    run = Run(len(inputs), tools.versions, tools.code)
    if old:
        recipe, run = appended_recipe(old, recipe)
        if not inputs:
            return Built(old.manifest, Report(notes=notes), True, destination.label)
    elif manifest := find_up_to_date(
        destination, parse_manifest, partial(_list_changes, recipe), force=settings.force
    ):
        report = Report(Counter(manifest.left_out), masked=Counter(manifest.masked))
        return Built(manifest, report, True, destination.label)
    notes += lender_notes(lender, recipe) if lender else []
    work = destination.work_on((recipe, run))
    is_on_cluster = client is not None or settings.scheduler is not None
    bucket = destination.work.in_bucket(work) if is_on_cluster else None
    job = Job(
        work,
        settings,
        tools,
        old.manifest.format_version if old else FORMAT_VERSION,
        old.manifest.split_rule if old else SPLIT_RULE,
        bucket,
    )
    with _started(job, files, client) as driver:
        written = Steps(job, driver, old).run(files, old or lender)
        before = old.manifest if old else None
        manifest = write_manifest(job, recipe, run, written, before, driver)
    if old:
        destination.add(job.staged)
    else:
        destination.publish(job.staged)
    written.report.notes[:0] = notes
    return Built(manifest, written.report, False, destination.label)


def _list_changes(recipe: Recipe, manifest: Manifest) -> list[str]:
    return changed_recipe(manifest, recipe) or ["it has been appended to"] * (
        len(manifest.runs) > 1
    )


@contextmanager
def _started(job: Job, files: CorpusFiles, client: Any) -> Iterator[Driver]:
    scheduler = job.settings.scheduler if client is None else client
    on_cluster = (
        nullcontext()
        if scheduler is None
        else cluster_workers(job, scheduler, files.local_sample())
    )
    workers = job.settings.workers or usable_cores()
    with on_cluster as cluster, Driver(workers, progress=True, cluster=cluster) as driver:
        yield driver
