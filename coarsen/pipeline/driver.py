"""The one driver behind `build`, `pack`, the filters, `evaluate` and mining.

It runs deterministic tasks in this process, in a pool or on a cluster, and takes their results in
order. In `read`, a worker reads a task's dialogues, cleans them, and hands each batch to the
caller's function. The driver then decides which dialogues are copies, and keeps the account. So no
result depends on the number of workers.
"""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from coarsen.annotation.annotator import Annotator, annotator_for
from coarsen.annotation.schemes.registry import find_scheme
from coarsen.cleaning.duplicates import ORIGINAL, REASONS, Keys, Originals, Words, keys_of
from coarsen.cleaning.stages import Stage, clean, stages_for
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Messages, gather
from coarsen.core.plugins import Plugin, find_plugin
from coarsen.core.processes import executor, ordered_map
from coarsen.core.ragged import Ints
from coarsen.core.report import Report, as_table
from coarsen.core.settings import Settings
from coarsen.joining.planning import read_tasks
from coarsen.pipeline.masked_errors import mask_report, masking_errors
from coarsen.readers.benchmarks import find_benchmarks
from coarsen.readers.dialogues import concat_dialogues
from coarsen.readers.inputs import Inputs
from coarsen.readers.tasks import ReadTask

TASK_CHARACTERS = 1_500_000
EMPTY_DIALOGUES = "blank lines and empty dialogues"
_TASKS_WORTH_WORKERS = 4  # Fewer are done before a worker has started.
_CLUSTER_AHEAD = 256
"""Generous, since a queue such as Slurm's may start most workers after the run has begun."""

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batch(NamedTuple):
    """What a worker hands to the caller's function."""

    messages: Messages
    """The dialogues that stay, cleaned. `dialogue_id` is each one's place in `as_read`."""
    as_read: Messages
    """With a row for each line that holds no dialogue. Cleaning must not change a split."""
    keys: Keys | None
    """With `--dedup`, what finds a copy of each dialogue in `messages`."""
    task: str
    """The name of the task that read it."""


class Done(NamedTuple, Generic[Result]):
    """What has become of a batch."""

    result: Result
    places: Ints
    """The `dialogue_id` of each dialogue that stayed in the batch."""
    originals: Ints
    """For each of them, ORIGINAL, or which it copies of all that the driver has seen."""


class Cluster(NamedTuple):
    pool: Executor
    check: Callable[[], object]
    """Raises on a worker that is not fit for the run. One may join at any time."""
    sees_inputs: bool
    """Whether its workers can open the driver's local files. If not, they get the bytes."""


class Driver(ExitStack):
    """Use it in a `with` block, at whose end its workers stop."""

    def __init__(
        self, workers: int, *, progress: bool = False, cluster: Cluster | None = None
    ) -> None:
        super().__init__()
        self._workers, self._shows_progress, self._cluster = workers, progress, cluster
        self._pool = cluster.pool if cluster else None
        self.dropped: list[pa.Table] | None = None
        """Set it to a list to get the places of all that `read` leaves out."""

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield what the function gives for each item, in order. Workers start when it pays."""
        items = iter(items)
        opening = (
            [] if self._pool or self._workers == 1 else list(islice(items, _TASKS_WORTH_WORKERS))
        )
        if not self._pool and len(opening) == _TASKS_WORTH_WORKERS:
            self._pool = self.enter_context(executor(self._workers))
        if not self._pool:
            return map(function, chain(opening, items))
        if self._cluster:
            function = partial(_run_checked, self._cluster.check, function)
        ahead = _CLUSTER_AHEAD if self._cluster else 2 * self._workers + 2
        return ordered_map(self._pool, function, chain(opening, items), ahead=ahead)

    @contextmanager
    def progress(self, total: int | None, unit: str = "B") -> Iterator[Callable[[int], object]]:
        """Give the function that takes each task's share of the total. A terminal gets a bar."""
        is_hidden = not (self._shows_progress and sys.stderr.isatty())
        with tqdm(
            total=total, unit=unit, unit_scale=unit == "B", leave=False, disable=is_hidden
        ) as bar:
            yield bar.update

    def read(
        self,
        inputs: Inputs,
        settings: Settings,
        work: Callable[[Batch], Result],
        report: Report,
        characters: int | None = None,
    ) -> Iterator[Done[Result]]:
        """Yield what `work` makes of each batch of the inputs, and count into `report`."""
        originals = Originals(settings.dedup) if settings.dedup else None
        characters = characters or TASK_CHARACTERS
        tasks = read_tasks(inputs, characters, self.map, by_driver=self.opens_inputs)
        for result, places, keys in self.run(
            tasks, inputs.size, settings, work, report, characters
        ):
            copied = np.full(len(places), ORIGINAL)
            if originals and keys is not None:
                copied = originals.add(keys)
                report.count_dialogues(
                    REASONS[str(settings.dedup)], int((copied != ORIGINAL).sum())
                )
            yield Done(result, places, copied)

    @property
    def opens_inputs(self) -> bool:
        """Whether the driver must open the local inputs, since its workers cannot."""
        return bool(self._cluster and not self._cluster.sees_inputs)

    def run(
        self,
        tasks: Iterable[ReadTask],
        size: int | None,
        settings: Settings,
        work: Callable[[Batch], Result],
        report: Report,
        characters: int,
        stages: Callable[[Settings], list[Stage]] | None = None,
    ) -> Iterator[tuple[Result, Ints, Keys | None]]:
        """Like `read`, but for any tasks and stages, and without deciding which are copies."""
        stages = stages or list_stages
        stages(settings)  # A wrong setting fails here, before any worker starts.
        run = partial(_run_task, work, settings, stages, characters, self.dropped is not None)
        with self.progress(size) as advance:
            for outcome in self.map(run, tasks):
                report.add(outcome.report)
                advance(outcome.size)
                if self.dropped is not None and len(outcome.dropped):
                    self.dropped.append(outcome.dropped)
                yield from outcome.batches


class _Outcome(NamedTuple, Generic[Result]):
    """What a read task gives back."""

    batches: list[tuple[Result, Ints, Keys | None]]
    report: Report
    dropped: pa.Table
    size: int


def _run_checked(
    check: Callable[[], object], function: Callable[[Item], Result], item: Item
) -> Result:
    check()
    return function(item)


def _run_task(
    work: Callable[[Batch], Result],
    settings: Settings,
    make_stages: Callable[[Settings], list[Stage]],
    characters: int,
    lists_drops: bool,
    task: ReadTask,
) -> _Outcome[Result]:
    report, stages, batches = Report(), make_stages(settings), []
    # Twice a task's size, so that a task of the usual size is one batch.
    cut = (each for messages in task.read(report) for each in messages.in_batches(2 * characters))
    for as_read in map(concat_dialogues, gather(cut, characters * 3 // 2)):
        holds_place = as_read.is_null("text")
        if lists_drops:  # A filter prints a line for each, and so loses nothing.
            report.drop_messages(
                EMPTY_DIALOGUES, as_read.where(holds_place & ~as_read.is_null("record"))
            )
        messages = as_read.where(~holds_place & as_read.is_null("left_out"))
        report.dialogues_read += messages.dialogue_count
        messages = clean(messages, stages, report)
        keys = (
            _copy_keys(messages, annotator_for(settings))
            if settings.dedup and len(messages)
            else None
        )
        result = work(Batch(messages, as_read, keys, task.name))
        batches.append((result, messages.numbers("dialogue_id")[messages.offsets[:-1]], keys))
    drops = report.take_drops()
    return _Outcome(batches, report, as_table(drops if lists_drops else []), task.size)


def list_stages(settings: Settings, cleaning: Settings | None = None) -> list[Stage]:
    """Return the stages of `cleaning`, which by default are those of the settings."""
    tokenize = annotator_for(settings).tokens_of
    return stages_for(cleaning or settings, lambda messages: np.diff(tokenize(messages).offsets))


def _copy_keys(messages: Messages, annotator: Annotator) -> Keys:
    tokens = annotator.tokens_of(messages)
    words = Words(tokens.table.words, tokens.ids, tokens.offsets, messages.offsets)
    return keys_of(str(annotator.settings.dedup), words, messages)


def open_inputs(paths: Any, settings: Settings) -> tuple[Inputs, Settings]:
    """Return the inputs, and the settings as the workers need them, with the inputs' corpus."""
    with masking_errors(settings):
        inputs = Inputs(paths, settings)
    return inputs, prepare(replace(settings, corpus=inputs.corpus.name))


def prepare(settings: Settings) -> Settings:
    """Make paths absolute and load the user's functions, since a worker may run anywhere."""
    back_end, _, model = settings.tagger.partition(":")
    is_folder = bool(model) and Path(model).exists()
    return replace(
        settings,
        tagger=f"{back_end}:{Path(model).absolute()}" if is_folder else settings.tagger,
        lexicon=settings.lexicon and Path(settings.lexicon).absolute(),
        topics=settings.topics and Path(settings.topics).absolute(),
        scheme=tuple(find_scheme(spec).spec for spec in settings.scheme),
        filter=tuple(map(_find_filter, settings.filter)),
        exclude=find_benchmarks(settings.exclude),
    )


def _find_filter(spec: object) -> Plugin:
    if plugin := find_plugin(spec, "coarsen.filters"):
        return plugin
    raise CoarsenError(f"There is no filter {spec!r}. Name a function, as in FILE.py:NAME.")


def stream(
    inputs: Inputs,
    settings: Settings,
    work: Callable[[Annotator, Batch], list[Result]],
    *,
    blank: Callable[[], Result],
    progress: bool = False,
) -> Generator[Result, None, None]:
    """Yield a result for each dialogue or blank line, and print what was left out at the end.

    `work` gives an entry for each place in a batch as it was read, and `blank` that of a copy.
    """
    nothing, report = Messages.from_rows([]), Report()
    work(annotator_for(settings), Batch(nothing, nothing, None, ""))  # A wrong setting fails here.
    with masking_errors(settings), Driver(settings.workers or 1, progress=progress) as driver:
        run = partial(_with_annotator, work, settings)
        for results, places, originals in driver.read(inputs, settings, run, report):
            for place in places[originals != ORIGINAL].tolist():
                results[place] = blank()
            yield from results
        report = inputs.whole_report(report)
    for line in mask_report(report, settings).lines():
        print(line, file=sys.stderr, flush=True)


def _with_annotator(
    work: Callable[[Annotator, Batch], Result], settings: Settings, batch: Batch
) -> Result:
    return work(annotator_for(settings), batch)


def in_places(batch: Batch, results: Iterable[Result], blank: Callable[[], Result]) -> list[Result]:
    """Spread the results of the dialogues that stayed over all the places of their batch."""
    placed = dict(zip(batch.messages.firsts().values("dialogue_id"), results, strict=True))
    return [placed[at] if at in placed else blank() for at in range(batch.as_read.dialogue_count)]
