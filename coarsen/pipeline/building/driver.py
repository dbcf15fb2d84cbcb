"""The driver of a build. It hands out tasks and keeps the account, and sees no text itself.

1. Workers read, clean and annotate the input, and store it in pieces.
2. The driver decides which dialogues stay. Workers count train's, and choose the vocabularies.
3. Workers encode the pieces, and write each part's Parquet file and arrays.
4. The driver checks that nothing was lost, and writes the manifest.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from coarsen.core.errors import CoarsenError
from coarsen.core.processes import ordered_map
from coarsen.core.report import Report
from coarsen.pipeline.building.appending import stored_hashes
from coarsen.pipeline.building.corpus_files import CorpusFiles
from coarsen.pipeline.building.counting import write_vocabularies
from coarsen.pipeline.building.dropped import as_table, write_dropped
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.lexicon_fit import note_poor_fit
from coarsen.pipeline.building.numbering import Numbering
from coarsen.pipeline.building.parts import PartPlan, Receipt, write_part
from coarsen.pipeline.building.pieces import Selection, annotate_task
from coarsen.pipeline.building.planning import PartPlanner
from coarsen.pipeline.building.splitting import Duplicates
from coarsen.pipeline.progress import progress_bar
from coarsen.readers.tasks import ReadTask
from coarsen.store.layout import SPLITS, PartPaths, dropped_path, vocabulary_path
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot
from coarsen.store.vocabulary import (
    Counts,
    read_vocabulary,
    write_vocabulary,
)


class Workers(NamedTuple):
    pool: Executor
    ahead: int
    """How many tasks may be under way at once."""
    see_inputs: bool = True
    """Whether they can open the inputs on the driver's machine. If not, the driver reads those."""


class Written(NamedTuple):
    """What a run has left in `job.staged`, for the manifest to tell."""

    receipts: dict[PartPaths, Receipt]
    vocabularies: dict[str, int]
    report: Report
    dropped_records: Counter[str]
    duplicates: dict[str, int]


class Driver:
    def __init__(self, job: Job, workers: Workers, old: Snapshot[Manifest] | None) -> None:
        """`old` is the data set that is appended to, if there is one."""
        self._job, self._workers, self._old = job, workers, old
        self._numbering = Numbering(job.settings.dedup, old)
        self._dropped: list[pa.Table] = []

    def run(self, files: CorpusFiles, lender: Snapshot[Manifest] | None) -> Written:
        """`lender` is the data set whose vocabularies are used, if they are not chosen here."""
        job, run = self._job, len(self._old.manifest.runs) if self._old else 0
        report = self._annotate(files)
        plans = self._plan_parts(run)
        vocabularies = self._vocabularies(lender)
        receipts = dict(self._write_parts(plans))
        if not self._old:
            for stream, vocabulary in vocabularies.items():
                if not lender:
                    vocabulary = _with_reserved_counts(vocabulary, stream, receipts)
                write_vocabulary(vocabulary, job.staged / vocabulary_path(stream))
        if not lender:
            report.notes += note_poor_fit(job.settings, vocabularies)
        dropped = self._dropped + self._numbering.copies()
        return Written(
            receipts,
            {stream: len(counts.tokens) for stream, counts in vocabularies.items()},
            report,
            write_dropped(dropped, job.staged / dropped_path(run)),
            self._crossing_duplicates(plans),
        )

    def _annotate(self, files: CorpusFiles) -> Report:
        job, see_inputs = self._job, self._workers.see_inputs
        reports, splits = defaultdict[str | None, Report](Report), deque[str | None]()

        def tasks() -> Iterator[tuple[str | None, ReadTask]]:
            test_first = bool(job.settings.dedup)
            planned = files.tasks(job.characters, test_first=test_first, by_driver=not see_inputs)
            for split, task in planned:
                splits.append(split)
                yield split, task

        with progress_bar(files.size, show=True) as advance:
            for done in self._run_tasks(annotate_task, tasks()):
                advance(done.size)
                split = splits.popleft()
                reports[split].add(done.report)
                self._numbering.add(split, done, reports[split])
                self._dropped += filter(len, [done.dropped])
                if drops := files.take_drops():
                    self._dropped.append(as_table(drops))
        self._dropped.append(as_table(files.take_drops()))
        if changed := files.changed_file():
            job.kept(job.folder).remove_all()
            raise CoarsenError(
                f"{changed} changed while it was read. Build again once it is whole."
            )
        return files.whole_report(reports, may_be_empty=bool(self._old))

    def _run_tasks(self, task: Callable[[Job, Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        pool, ahead, _ = self._workers
        return ordered_map(pool, partial(self._job.run, task), items, ahead=ahead)

    def _plan_parts(self, run: int) -> list[PartPlan]:
        planners = {split: PartPlanner(self._job.settings.shard_size) for split in SPLITS}
        for piece, ids in self._numbering.pieces():
            planners[piece.split].add(piece, ids)
        before = self._old.manifest.splits if self._old else {split: [] for split in SPLITS}
        return [
            PartPlan(PartPaths(split, number), spans, run)
            for split, planner in planners.items()
            for number, spans in enumerate(planner.parts, len(before[split]))
        ]

    def _vocabularies(self, lender: Snapshot[Manifest] | None) -> dict[str, Counts]:
        """Put them where the tasks that write the parts will find them."""
        job = self._job
        paths = {stream: job.vocabulary(stream) for stream in job.streams}
        if lender:
            with lender.reading():
                for stream, path in paths.items():
                    write_vocabulary(read_vocabulary(lender.path(vocabulary_path(stream))), path)
            job.share(*paths.values())
        else:
            train = [
                Selection(piece.name, np.flatnonzero(ids >= 0))
                for piece, ids in self._numbering.pieces()
                if piece.split == "train" and (ids >= 0).any()
            ]
            write_vocabularies(train, job.streams, self._run_tasks)
        return {stream: read_vocabulary(job.fetch(path)) for stream, path in paths.items()}

    def _write_parts(self, plans: list[PartPlan]) -> Iterator[tuple[PartPaths, Receipt]]:
        receipts = self._run_tasks(write_part, plans)
        with progress_bar(len(plans), show=True, unit="part") as advance:
            for plan, receipt in zip(plans, receipts, strict=True):
                advance(1)
                yield plan.paths, receipt

    def _crossing_duplicates(self, plans: list[PartPlan]) -> dict[str, int]:
        duplicates = Duplicates()
        for split, hashes in stored_hashes(self._old) if self._old else ():
            duplicates.add(split, hashes)
        for plan in plans:
            for span in plan.spans:
                duplicates.add(plan.paths.split, span.hashes)
        return duplicates.crossing()


def _with_reserved_counts(
    vocabulary: Counts, stream: str, receipts: dict[PartPaths, Receipt]
) -> Counts:
    counts = np.array([vocabulary.occurrences, vocabulary.dialogues])
    for paths, receipt in receipts.items():
        if paths.split == "train":
            reserved = np.array(receipt.reserved[stream])
            counts[:, : reserved.shape[1]] += reserved
    return Counts(vocabulary.tokens, *counts)
