"""`coarsen build` as a function."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs
from msgspec.structs import asdict

from coarsen.core.corpora import corpus_named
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
from coarsen.pipeline.building.appending import (
    are_in,
    check_fits,
    check_history,
    extend_recipe,
    is_outdated,
    recall_settings,
)
from coarsen.pipeline.building.cluster import cluster_workers
from coarsen.pipeline.building.corpus_files import CorpusFiles
from coarsen.pipeline.building.job import Job, Naming, tools_of
from coarsen.pipeline.building.options import by_split, normalized, recorded
from coarsen.pipeline.building.rebuilding import StoredDialogues, choose_cleaning, find_data_sets
from coarsen.pipeline.building.secret import Secret, choose_secret, seals_history
from coarsen.pipeline.building.sources import Sources
from coarsen.pipeline.building.splitting import SPLIT_RULE
from coarsen.pipeline.building.steps import Steps
from coarsen.pipeline.building.summary import summary
from coarsen.pipeline.building.vocabularies import borrowed_digest, check_corpus, lender_notes
from coarsen.pipeline.driver import Driver, prepare
from coarsen.pipeline.masked_errors import mask_report, masking_errors
from coarsen.pipeline.up_to_date import find_up_to_date
from coarsen.store.changes import changed_recipe
from coarsen.store.history import read_table
from coarsen.store.layout import (
    CARD,
    DATA_FILE,
    FOLDERS,
    HISTORY_SOURCES,
    MANIFEST,
    WORDS,
    WORK,
    vocabulary_path,
)
from coarsen.store.manifest import Input, Manifest, Recipe, Run, parse_manifest
from coarsen.store.snapshot import Snapshot, open_data_set


def _holds_data_set(folder: Folder) -> bool:
    """Tell whether a data set is there, even a damaged one. Others write a manifest.json too."""
    if kind := kind_in(folder):
        return kind == "data set"
    has_parts = {"parquet", "arrays"} <= set(folder.entries())
    return has_parts and folder.size(vocabulary_path(WORDS)) is not None


_FILES = re.compile("|".join([DATA_FILE.pattern, re.escape(CARD), re.escape(MANIFEST)]))
DATA_SET = OutputKind("a data set", WORK, _FILES, FOLDERS, _holds_data_set, "build")


def beside_output(inputs: Any, output: StrPath) -> Any:
    """Return the inputs without the output, which a shell's `data/*` names once it is built."""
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
        """Return the table and the notes that the command prints."""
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
            dialogues, each a list of message dictionaries. Or data sets, whose dialogues keep
            their ids, splits and columns.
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
    with ExitStack() as stack:
        destination = stack.enter_context(claimed(output, DATA_SET))
        old = open_data_set(output) if settings.append and destination.is_taken() else None
        if data_sets := find_data_sets(paths):
            if old:
                raise CoarsenError(
                    f"{data_sets[0].label} is a data set, and only files can be appended. "
                    "To merge the two, give both as inputs and name a new output."
                )
            return _rebuild(StoredDialogues(data_sets), options, destination, client)
        if old:
            settings = settings_from(recall_settings(old, options) | options, OF_A_BUILD)
        stack.enter_context(masking_errors(settings))
        files = CorpusFiles(paths, settings, has_client=client is not None)
        files.check_outside(Path(destination.folder.location))
        plan = _Plan(replace(settings, corpus=files.corpus.name), client, files.are_split)
        if old:
            check_fits(old, plan.recipe([]))
            check_history(old)
        files.hash_files()
        is_keyed = settings.mask or seals_history(settings)
        if is_keyed and not (old and all(are_in(old, files.describe()))):
            first = old.manifest.inputs[: old.manifest.runs[0].inputs] if old else []
            hash_first = partial(files.hash_for_key, [file.sha256 for file in first])
            plan.use_secret(choose_secret(old, files.hash_for_key, hash_first))
            files.naming = Naming.of(settings, plan.key)
        if old is None:
            built = _build(files, plan, destination)
            return replace(built, report=mask_report(built.report, settings))
        inputs, notes = files.describe(), []
        if is_outdated(old.manifest, plan.tools) and not all(are_in(old, inputs)):
            notes = _upgrade(old, plan, destination)
            stack.close()
            stack.enter_context(masking_errors(settings))
            destination = stack.enter_context(claimed(output, DATA_SET))
            old = open_data_set(output)
        built = _append(files, inputs, plan, destination, old)
        built.report.notes[:0] = notes
        return replace(built, report=mask_report(built.report, settings))


class _Plan:
    """A run's settings in their one spelling, its tools, and the data set that lends its ids."""

    def __init__(self, settings: Settings, client: Any, are_split: bool) -> None:
        settings, self._client = prepare(settings), client
        self.key, self._seal, self.key_digest, self.notes = b"", b"", "", list[str]()
        self.tools = tools_of(settings)
        self.settings = normalized(settings, self.tools.streams, ready_made=are_split)
        self.lender = open_data_set(settings.vocab_from) if settings.vocab_from else None
        corpus = corpus_named(str(settings.corpus))
        self._borrowed = (
            borrowed_digest(self.lender, corpus, self.tools.streams) if self.lender else None
        )

    def use_secret(self, secret: Secret, *, was_sealed: bool = False) -> None:
        settings, self.key_digest = self.settings, secret.digest
        self.key = secret.key if settings.mask else b""
        self._seal = secret.seal if seals_history(settings) or was_sealed else b""
        self.notes += secret.save()

    def recipe(self, inputs: list[Input]) -> Recipe:
        settings = recorded(self.settings, self._borrowed)
        return Recipe(
            **asdict(self.tools), settings=settings, inputs=inputs, key_digest=self.key_digest
        )

    @contextmanager
    def start(
        self,
        destination: Output,
        key: object,
        split_rule: int,
        files: CorpusFiles | None = None,
        cleaning: Settings | None = None,
    ) -> Iterator[tuple[Job, Driver]]:
        """Give the job and its workers. `key` must decide the bytes, since work is resumed."""
        work = destination.work_on(key)
        scheduler = self.settings.scheduler if self._client is None else self._client
        bucket = None if scheduler is None else destination.work.in_bucket(work)
        job = Job(
            work, self.settings, self.tools, split_rule, bucket, cleaning, self.key, self._seal
        )
        on_cluster = (
            nullcontext()
            if scheduler is None
            else cluster_workers(job, scheduler, files.local_sample() if files else {})
        )
        workers = self.settings.workers or usable_cores()
        with on_cluster as cluster, Driver(workers, progress=True, cluster=cluster) as driver:
            yield job, driver


def _build(files: CorpusFiles, plan: _Plan, destination: Output) -> Built:
    recipe = plan.recipe(files.describe())
    if built := _find_built(destination, recipe, plan):
        return built
    with plan.start(destination, recipe, SPLIT_RULE, files) as (job, driver):
        steps, sources = Steps(job, driver), Sources()
        steps.read_files(files, sources, files.take_in(sources, driver.map) or defaultdict(dict))
        manifest = steps.write(recipe, _first_run(recipe), plan.lender)
    destination.publish(job.staged)
    steps.report.notes[:0] = lender_notes(plan.lender, recipe) if plan.lender else []
    steps.report.notes += plan.notes
    return Built(manifest, steps.report, False, destination.label)


def _append(
    files: CorpusFiles,
    inputs: list[Input],
    plan: _Plan,
    destination: Output,
    old: Snapshot[Manifest],
) -> Built:
    held = are_in(old, inputs)
    files.pass_over(held)
    notes = [f"Passed over {_ALREADY_IN}: {sum(held):,}"] if any(held) else []
    sources = Sources(read_table(old, HISTORY_SOURCES))
    if (known := files.take_in(sources)) is None:
        notes = [f"Passed over {_ALREADY_IN}: {len(held):,}"]
        return Built(old.manifest, Report(notes=notes), True, destination.label)
    inputs = [file for file, is_held in zip(inputs, held, strict=True) if not is_held]
    recipe, run = extend_recipe(old.manifest, plan.recipe(inputs))
    key = recipe, run, old.manifest.files
    with plan.start(destination, key, old.manifest.split_rule, files) as (job, driver):
        steps = Steps(job, driver, old)
        steps.read_files(files, sources, known)
        manifest = steps.write(recipe, run, old)
    destination.add(job.staged, stale=old.manifest.files.keys() - manifest.files.keys())
    steps.report.notes[:0] = notes
    steps.report.notes += plan.notes
    return Built(manifest, steps.report, False, destination.label)


def _rebuild(
    stored: StoredDialogues, options: dict[str, Any], destination: Output, client: Any
) -> Built:
    """Build a data set from the dialogues of others."""
    lender, before = options.get("vocab_from"), stored.first.manifest.settings
    # Its own ids are not borrowed, so they go on growing.
    keeps_ids = (
        lender and not before.vocab_from and folder_at(lender).location == stored.first.location
    )
    settings = stored.choose_settings(options | {"vocab_from": None} if keeps_ids else options)
    plan = _Plan(settings, client, before.split is None)
    cleaning = choose_cleaning(plan.settings, options)
    plan.key_digest = stored.first.manifest.key_digest
    was_sealed = seals_history(before)
    if cleaning.mask or (seals_history(cleaning) and not was_sealed):
        manifests = partial(map, lambda each: each.folder.read(MANIFEST) or b"", stored.data_sets)
        secret = choose_secret(stored.first if stored.keeps_history else None, manifests)
        plan.use_secret(secret, was_sealed=was_sealed)
    lender = stored.first if keeps_ids else plan.lender
    if keeps_ids:
        check_corpus(stored.first, corpus_named(str(settings.corpus)))
    recipe = plan.recipe(
        stored.list_inputs(Naming.of(cleaning, plan.key))
        + stored.describe(keeps_ids=bool(keeps_ids))
    )
    now = recipe.settings
    # What a filter has left out stays out, so the next append must have that filter too.
    filters = tuple(dict.fromkeys(before.filter + now.filter))
    now = replace(now, filter=filters, exclude=tuple(sorted({*before.exclude, *now.exclude})))
    recipe = structs.replace(recipe, settings=now)
    if built := _find_built(destination, recipe, plan):
        return built
    return _annotate_anew(stored, plan, recipe, cleaning, lender, destination)


def _upgrade(old: Snapshot[Manifest], plan: _Plan, destination: Output) -> list[str]:
    """Put in a data set's place the same dialogues and ids, as this release annotates them."""
    recipe = structs.replace(plan.recipe(old.manifest.inputs), settings=old.manifest.settings)
    cleaning = choose_cleaning(plan.settings, {})
    _annotate_anew(StoredDialogues([old]), plan, recipe, cleaning, old, destination)
    count = old.manifest.total().dialogues
    return [f"Annotated the {count:,} old dialogues anew, since coarsen or a library has changed."]


def _annotate_anew(
    stored: StoredDialogues,
    plan: _Plan,
    recipe: Recipe,
    cleaning: Settings,
    lender: Snapshot[Manifest] | None,
    destination: Output,
) -> Built:
    key = recipe, stored.describe(), recorded(cleaning, None)
    rule = stored.first.manifest.split_rule
    with plan.start(destination, key, rule, cleaning=cleaning) as (job, driver):
        steps = Steps(job, driver)
        steps.read_data_sets(stored)
        manifest = steps.write(recipe, _first_run(recipe), lender)
    destination.publish(job.staged)
    steps.report.notes += plan.notes
    return Built(manifest, steps.report, False, destination.label)


def _first_run(recipe: Recipe) -> Run:
    return Run(len(recipe.inputs), recipe.versions, recipe.code)


def _find_built(destination: Output, recipe: Recipe, plan: _Plan) -> Built | None:
    """Return the data set that is there, if it is up to date."""
    changes, force = partial(_list_changes, recipe), plan.settings.force
    if manifest := find_up_to_date(destination, parse_manifest, changes, force=force):
        report = Report(Counter(manifest.left_out), masked=Counter(manifest.masked))
        return Built(manifest, report, True, destination.label)
    return None


def _list_changes(recipe: Recipe, manifest: Manifest) -> list[str]:
    return changed_recipe(manifest, recipe) or ["it has been appended to"] * (
        len(manifest.runs) > 1
    )
