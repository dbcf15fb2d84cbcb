"""The one loop behind `build`, the filters, `evaluate` and mining.

The driver plans read tasks. A worker reads a task's dialogues, runs the cleaning stages, and hands
each batch to the caller's function. The results come back in the input's order, whatever the
number of workers, and so do the counts of what was read and left out.
"""

import sys
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from coarsen.annotation.annotator import Annotator, annotator_for
from coarsen.cleaning.stages import Stage, clean, stages_for
from coarsen.core.dialogue import Dialogue, batched
from coarsen.core.errors import CoarsenError
from coarsen.core.processes import executor, ordered_map
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.joining.planning import read_tasks
from coarsen.pipeline.copies import Candidates, CopyBlanker, candidates_among
from coarsen.pipeline.preparing import prepared
from coarsen.pipeline.progress import progress_bar
from coarsen.readers import Inputs
from coarsen.readers.tasks import ReadTask

TASK_CHARACTERS = 500_000
_TASKS_WORTH_WORKERS = 4  # Fewer are done before a worker has started.

Result = TypeVar("Result")


class Batch(NamedTuple):
    dialogues: list[Dialogue]
    """Cleaned. An empty one holds the place of a blank line, or of what was left out."""
    as_read: list[Dialogue]
    """The same dialogues before the stages, since cleaning must not change a dialogue's split."""


class Done(NamedTuple, Generic[Result]):
    """What a task gives back."""

    results: list[Result]
    candidates: list[Candidates | None]
    """For each result, what finds the copies in its batch, if they are to be found."""
    report: Report
    size: int


def open_inputs(paths: Any, settings: Settings) -> tuple[Inputs, Settings]:
    """The inputs, and the settings as the workers need them, with the inputs' corpus."""
    inputs = Inputs(paths, settings)
    return inputs, prepared(replace(settings, corpus=inputs.corpus.name))


def read_batches(
    task: ReadTask, settings: Settings, report: Report, characters: int
) -> Iterator[Batch]:
    """A worker's half of the loop."""
    stages = _stages(settings)
    # Twice a task's size, so that a task of the usual size is one batch.
    for dialogues in batched(task.read(report), 2 * characters):
        report.dialogues_read += sum(1 for dialogue in dialogues if dialogue.texts)
        yield Batch(clean(dialogues, stages, report), dialogues)


def whole_report(inputs: Inputs, of_tasks: Report) -> Report:
    """The driver's counts and the tasks', once all is read. No dialogue at all is an error."""
    inputs.report.add(of_tasks)
    if not inputs.report.dialogues_read:
        raise CoarsenError(inputs.why_none())
    return inputs.report


def stream(
    inputs: Inputs,
    settings: Settings,
    work: Callable[[Annotator, list[Dialogue]], Result],
    *,
    progress: bool = False,
    blank: Callable[[], Any] | None = None,
) -> Generator[Result, None, None]:
    """What `work` makes of each batch. After the last one, `inputs.report` is whole.

    For --dedup, `work` must give a list with an entry a dialogue. `blank` makes that of a copy.
    """
    copies = CopyBlanker(settings.dedup, blank) if settings.dedup and blank else None
    run = partial(_run_task, work, settings, TASK_CHARACTERS)
    # A wrong setting fails here, before any worker starts.
    _stages(settings)
    work(annotator_for(settings), [])
    tasks, total = read_tasks(inputs, TASK_CHARACTERS), Report()
    opening = list(islice(tasks, _TASKS_WORTH_WORKERS))
    workers = 1 if len(opening) < _TASKS_WORTH_WORKERS else settings.workers or 1
    with executor(workers) as pool, progress_bar(inputs.size, show=progress) as advance:
        for done in ordered_map(pool, run, chain(opening, tasks), ahead=2 * workers):
            total.add(done.report)
            inputs.report.take_drops()  # Only a data set lists them.
            advance(done.size)
            for result, candidates in zip(done.results, done.candidates, strict=True):
                if copies and candidates:
                    copies.blank_out(result, candidates, total)
                yield result
    whole_report(inputs, total)


def print_report(report: Report) -> None:
    for line in report.lines():
        print(line, file=sys.stderr, flush=True)


def _run_task(
    work: Callable[[Annotator, list[Dialogue]], Result],
    settings: Settings,
    characters: int,
    task: ReadTask,
) -> Done[Result]:
    report, annotator = Report(), annotator_for(settings)
    done = Done[Result]([], [], report, task.size)
    for dialogues, _ in read_batches(task, settings, report, characters):
        done.results.append(work(annotator, dialogues))
        done.candidates.append(candidates_among(dialogues, annotator))
    report.take_drops()
    return done


def _stages(settings: Settings) -> list[Stage]:
    annotator = annotator_for(settings)
    return stages_for(settings, lambda texts: np.diff(annotator.tokenize(texts).offsets))
