"""Run the four steps of a build.

1. Workers read, clean and annotate the input, and store it in pieces.
2. The driver decides which dialogues stay. Workers count train's, and choose the vocabularies.
3. Workers encode the pieces, and write each part's Parquet file and arrays.
4. The driver checks that nothing was lost, and writes the manifest.

An append takes the same steps. It starts from the old data set's files, and replaces only some.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import asdict

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report, as_table
from coarsen.joining.planning import read_tasks, repeat_tasks
from coarsen.joining.recalling import Known
from coarsen.pipeline.building.account import Books, Undone, read_dropped, write_dropped
from coarsen.pipeline.building.corpus_files import CorpusFiles
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.keeping import Keeper, Stored
from coarsen.pipeline.building.numbering import Numbering
from coarsen.pipeline.building.parts import PartPlan, Receipt, plan_parts, write_part
from coarsen.pipeline.building.pieces import Selection, store_piece
from coarsen.pipeline.building.rebuilding import StoredDialogues
from coarsen.pipeline.building.remasking import list_build_stages
from coarsen.pipeline.building.sources import Sources, find_repeated
from coarsen.pipeline.building.splitting import Duplicates
from coarsen.pipeline.building.vocabularies import (
    OLD,
    copy_vocabularies,
    count_part,
    note_poor_fit,
    write_vocabularies,
)
from coarsen.pipeline.driver import TASK_CHARACTERS, Driver
from coarsen.readers.tasks import ReadTask
from coarsen.store import layout
from coarsen.store.card import card
from coarsen.store.hashes import file_sha256, fingerprint, fingerprint_grown, vocabulary_digest
from coarsen.store.history import read_table, write_table
from coarsen.store.layout import (
    CARD,
    HISTORY_DIALOGUES,
    HISTORY_SOURCES,
    SPLITS,
    PartPaths,
    dropped_path,
    id_dtype,
    vocabulary_path,
)
from coarsen.store.manifest import Manifest, Part, Recipe, Run
from coarsen.store.snapshot import Snapshot
from coarsen.store.verify import imbalance
from coarsen.store.vocabulary import Counts, read_vocabulary, write_vocabulary


class Steps:
    """Call `read_files` or `read_data_sets`, and then `write`."""

    def __init__(self, job: Job, driver: Driver, old: Snapshot[Manifest] | None = None) -> None:
        """`old` is the data set that is appended to, if there is one."""
        self._job, self._driver, self._old = job, driver, old
        before = old.manifest if old else None
        self._runs = before.runs if before else []
        self._files = dict(before.files) if before else {CARD: ""}
        self._sizes = dict(before.sizes) if before else {}
        self._books = Books([before] if before else [])
        self._has_old_masks = bool(before and before.has_old_masks)
        self._undone = Undone()
        self._numbering = Numbering(job, old, self._undone)
        self._keeper = Keeper(job, old, self._numbering, self._undone)
        self._dropped = driver.dropped = list[pa.Table]()
        self._carried: list[pa.Table] = []
        """The rows of `dropped/` in the data sets that were read."""
        self.report = Report()

    def read_files(
        self, files: CorpusFiles, sources: Sources, known: Mapping[str | None, dict[str, Known]]
    ) -> None:
        """Store the pieces. With ready-made splits test comes first, so that train loses a copy."""
        job, driver, reports = self._job, self._driver, dict[str | None, Report]()
        history, unfinished = self._keeper.history, sources.unfinished
        for split, inputs in files.by_split(test_first=bool(job.settings.dedup)):
            history.split = SPLITS.index(split) if split else None
            names = {each.name for each in known[split].values()}
            self._keeper.know_files(
                known[split], {n: unfinished[n] for n in names & unfinished.keys()}
            )
            tasks = read_tasks(
                inputs, TASK_CHARACTERS, driver.map, history, by_driver=driver.opens_inputs
            )
            self._annotate(tasks, inputs.size, split, reports.setdefault(split, Report()))
        if changed := files.changed_file():
            job.kept(job.folder).remove_all()
            raise CoarsenError(
                f"{changed} changed while it was read. Build again once it is whole."
            )
        self.report = files.whole_report(reports, may_be_empty=self._may_be_empty())
        if self._old and sources.namesakes:
            pieces = [each.piece for each in self._numbering.pieces]
            repeated = find_repeated(self._old, sources.namesakes, pieces)
            self._dropped += self._numbering.leave_out(repeated, self.report)
        while revived := self._numbering.find_copies():
            for split, units in revived.items():
                tasks = repeat_tasks(inputs, TASK_CHARACTERS, history, units)
                self._annotate(tasks, None, split, self.report)
        self._dropped += [self._job.naming.name_all(as_table(files.take_drops()))]
        self._dropped.append(self._numbering.decide(self.report))
        self._write_history(sources, self._keeper.write(len(self._runs), self._run_tasks))

    def _may_be_empty(self) -> bool:
        """Tell whether this is a nightly job, whose first messages may all wait for an answer."""
        return bool(self._old or (self._job.settings.append and self._keeper.history.joins))

    def read_data_sets(self, stored: StoredDialogues) -> None:
        """Store the pieces, and take over the account of what the data sets have left out."""
        cleaning = self._job.cleaning
        for split in reversed(SPLITS):
            tasks = stored.read_split(split, TASK_CHARACTERS, self._job.naming)
            self._annotate(tasks, stored.count_utterances(split), split, self.report)
        self._books = Books(each.manifest for each in stored.data_sets)
        is_masked_again = bool(cleaning and cleaning.mask)
        self._has_old_masks = not is_masked_again and any(
            each.manifest.has_old_masks for each in stored.data_sets
        )
        self._books.read -= self.report.dialogues_read  # They are counted again.
        for data_set, first_id in zip(stored.data_sets, stored.first_ids, strict=False):
            names = data_set.manifest.dropped_files
            self._carried += (
                self._job.naming.name_all(read_dropped(data_set, n, first_id)) for n in names
            )
        self._numbering.next_id = stored.first_ids[-1]
        self._numbering.find_copies()
        self._dropped.append(self._numbering.decide(self.report))
        files: Iterable[Stored] = ()
        if stored.keeps_history:
            files = self._keeper.take_over(stored.first, self._run_tasks)
            self._numbering.take_over(
                self._job.naming.name_all(read_table(stored.first, HISTORY_DIALOGUES))
            )
        self._write_history(stored.list_sources(self._job.naming), files)

    def _write_history(self, sources: Sources, messages: Iterable[Stored | str]) -> None:
        for file in messages:
            if isinstance(file, str):
                del self._files[file], self._sizes[file]
            else:
                self._files[file.name], self._sizes[file.name] = file.sha256, file.size
        tables = {HISTORY_SOURCES: sources.as_table(), HISTORY_DIALOGUES: self._numbering.joined}
        for name, table in tables.items():
            if len(table) or name in self._files or name == HISTORY_SOURCES:
                write_table(table, self._job.staged / name)
                self._list_file(name)

    def _annotate(
        self, tasks: Iterable[ReadTask], size: int | None, ready_made: str | None, report: Report
    ) -> None:
        job = self._job
        work = partial(job.run, partial(store_piece, ready_made))
        stages = partial(list_build_stages, job.key, job.cleaning)
        for (piece, remembered), _, _ in self._driver.run(
            tasks, size, job.settings, work, report, TASK_CHARACTERS, stages
        ):
            if piece:
                self._numbering.add(ready_made, piece)
            if remembered:
                self._keeper.remembered.append(remembered)

    def _run_tasks(self, task: Callable[[Job, Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return self._driver.map(partial(self._job.run, task), items)

    def write(self, recipe: Recipe, run: Run, lender: Snapshot[Manifest] | None) -> Manifest:
        """Write the data set to `job.staged`. It keeps the ids of `lender`, if there is one."""
        job, old = self._job, self._old
        is_borrowed = recipe.settings.vocab_from is not None
        vocabularies = self._choose_vocabularies(lender, is_borrowed)
        is_wider = old is not None and any(
            id_dtype(len(counts.tokens)) != id_dtype(old.manifest.vocabularies[stream])
            for stream, counts in vocabularies.items()
        )
        plans, kept = plan_parts(job, self._numbering, old, len(self._runs), rewrites_all=is_wider)
        receipts = self._write_parts(plans)
        parts = kept | {paths: receipt.part for paths, receipt in receipts.items()}
        replaced = self._forget_parts(receipts, parts)
        for stream, vocabulary in vocabularies.items():
            if not lender:
                vocabulary = _count_reserved(vocabulary, stream, receipts)
            elif not is_borrowed:
                vocabulary = self._count_again(vocabulary, stream, receipts, replaced)
            write_vocabulary(vocabulary, job.staged / vocabulary_path(stream))
            self._list_file(vocabulary_path(stream))
        if not lender:
            self.report.notes += note_poor_fit(job.settings, vocabularies)
        write_dropped(self._carried + self._dropped, job.staged / dropped_path(len(self._runs)))
        self._list_file(dropped_path(len(self._runs)))
        for name, rows in self._books.undo(self._undone, old) if old else ():
            write_dropped([rows], job.staged / name)
            self._list_file(name)
        self._books.add(self.report, self._dropped)
        if old and (again := sum(paths in receipts for paths in replaced)):
            self.report.notes.append(
                f"Wrote old parts again, whose dialogues have changed: {again:,}"
            )
        sizes = {stream: len(counts.tokens) for stream, counts in vocabularies.items()}
        return self._write_manifest(recipe, run, parts, sizes, self._find_crossing(plans, parts))

    def _choose_vocabularies(
        self, lender: Snapshot[Manifest] | None, is_borrowed: bool
    ) -> dict[str, Counts]:
        """Put them where the tasks that write the parts will find them."""
        job = self._job
        if lender:
            copy_vocabularies(job, lender, "" if is_borrowed else OLD)
        if not is_borrowed:
            train = [
                Selection(each.piece.name, dialogues)
                for each in self._numbering.pieces
                if len(dialogues := np.flatnonzero(each.ids_in("train") >= 0))
            ]
            write_vocabularies(train, job.streams, self._run_tasks, grows=lender is not None)
        return {s: read_vocabulary(job.fetch(job.vocabulary(s))) for s in job.streams}

    def _write_parts(self, plans: list[PartPlan]) -> dict[PartPaths, Receipt]:
        receipts = {}
        with self._driver.progress(len(plans), "part") as advance:
            for plan, receipt in zip(plans, self._run_tasks(write_part, plans), strict=True):
                advance(1)
                if receipt:
                    receipts[plan.paths] = receipt
                    self._files |= receipt.files
                    self._sizes |= receipt.sizes
        return receipts

    def _forget_parts(
        self, receipts: dict[PartPaths, Receipt], parts: dict[PartPaths, Part]
    ) -> list[PartPaths]:
        """Take the old parts that are gone off the list. Return those, and the rewritten ones."""
        before = [paths for paths, _ in self._old.manifest.parts()] if self._old else []
        for paths in before:
            if paths not in parts:
                keys = paths.key_files(has_copy_keys=bool(self._job.settings.dedup))
                for name in paths.files(self._job.streams) + keys:
                    del self._files[name], self._sizes[name]
        return [paths for paths in before if paths in receipts or paths not in parts]

    def _count_again(
        self, grown: Counts, stream: str, written: Iterable[PartPaths], replaced: list[PartPaths]
    ) -> Counts:
        """Bring a grown vocabulary's counts up to date, from the parts that came and went."""
        job, old = self._job, self._old
        counts = np.array([grown.occurrences, grown.dialogues]) * (old is not None)
        for paths in (paths for paths in written if paths.split == "train"):
            counts += count_part(job.kept(job.staged).on_this_machine, paths, stream, grown.tokens)
        for paths in (paths for paths in replaced if paths.split == "train"):
            assert old
            counts -= count_part(
                lambda n: nullcontext(old.check_hash(n)), paths, stream, grown.tokens
            )
        return Counts(grown.tokens, *counts)

    def _list_file(self, name: str) -> None:
        path = self._job.staged / name
        self._files[name], self._sizes[name] = file_sha256(path), path.stat().st_size

    def _find_crossing(self, plans: list[PartPlan], parts: dict[PartPaths, Part]) -> Duplicates:
        duplicates, planned = Duplicates(), {plan.paths for plan in plans}
        for paths in parts.keys() - planned:
            assert self._old
            duplicates.add(paths.split, np.load(self._old.check_hash(paths.text_hashes)))
        for plan in plans:
            for span in plan.spans:
                duplicates.add(plan.paths.split, span.hashes)
        return duplicates

    def _write_manifest(
        self,
        recipe: Recipe,
        run: Run,
        parts: dict[PartPaths, Part],
        vocabularies: dict[str, int],
        duplicates: Duplicates,
    ) -> Manifest:
        job, staged = self._job, self._job.staged
        in_order = sorted(parts, key=lambda paths: (SPLITS.index(paths.split), paths.number))
        account, left_out, masked = self._books.close()
        manifest = Manifest(
            **asdict(recipe),
            format_version=layout.FORMAT_VERSION,
            split_rule=job.split_rule,
            fingerprint=self._take_fingerprint(in_order),
            vocabularies=vocabularies,
            splits={split: [parts[p] for p in in_order if p.split == split] for split in SPLITS},
            runs=[*self._runs, run],
            next_id=self._numbering.next_id,
            joins=self._keeper.history.joins,
            has_old_masks=self._has_old_masks,
            account=account,
            left_out=left_out,
            masked=masked,
            duplicates=duplicates.crossing(),
            shared_prompts=duplicates.shared_prompts(),
            files=dict(sorted(self._files.items())),
            sizes=dict(sorted(self._sizes.items())),
        )
        if fault := imbalance(manifest):
            raise CoarsenError(
                f"The build does not add up: {fault}. No data set was written. Delete "
                f"{layout.WORK} in the output folder and build again."
            )
        if not manifest.total().dialogues and not self._may_be_empty():
            reasons = ", ".join(f"{why} ({count:,})" for why, count in left_out.items())
            raise CoarsenError(f"Every dialogue was left out, as {reasons}. Loosen the filters.")
        (staged / CARD).write_bytes(card(manifest).encode())
        manifest.files[CARD] = file_sha256(staged / CARD)
        (staged / layout.MANIFEST).write_bytes(manifest.to_json())
        return manifest

    def _take_fingerprint(self, parts: list[PartPaths]) -> str:
        job = self._job
        start = vocabulary_digest(job.staged / vocabulary_path(stream) for stream in job.streams)
        if self._old:
            return fingerprint_grown(start, self._files, job.streams, parts)
        locate = job.kept(job.staged).on_this_machine
        return fingerprint(start, locate, job.streams, parts, self._driver.map)


def _count_reserved(vocabulary: Counts, stream: str, receipts: dict[PartPaths, Receipt]) -> Counts:
    counts = np.array([vocabulary.occurrences, vocabulary.dialogues])
    for paths, receipt in receipts.items():
        if paths.split == "train":
            reserved = np.array(receipt.reserved[stream])
            counts[:, : reserved.shape[1]] += reserved
    return Counts(vocabulary.tokens, *counts)
