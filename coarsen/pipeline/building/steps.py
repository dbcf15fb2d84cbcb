"""Run the four steps of a build.

1. Workers read, clean and annotate the input, and store it in pieces.
2. The driver decides which dialogues stay. Workers count train's, and choose the vocabularies.
3. Workers encode the pieces, and write each part's Parquet file and arrays.
4. The driver checks that nothing was lost, and writes the manifest.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from msgspec.structs import asdict

from coarsen.cleaning.duplicates import ORIGINAL, REASONS, Originals
from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.core.report import DROPPED_SCHEMA, Report, as_table
from coarsen.files.folders import replacing
from coarsen.pipeline.building.appending import stored_hashes, stored_keys
from coarsen.pipeline.building.corpus_files import CorpusFiles
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.parts import PartPlan, PartPlanner, Receipt, write_part
from coarsen.pipeline.building.pieces import Piece, Selection, store_piece
from coarsen.pipeline.building.splitting import Duplicates
from coarsen.pipeline.building.vocabularies import note_poor_fit, write_vocabularies
from coarsen.pipeline.driver import Driver
from coarsen.store import layout
from coarsen.store.card import card
from coarsen.store.hashes import file_sha256, fingerprint, vocabulary_digest
from coarsen.store.layout import CARD, SPLITS, PartPaths, dropped_path, vocabulary_path
from coarsen.store.manifest import Account, Manifest, Recipe, Run
from coarsen.store.snapshot import Snapshot
from coarsen.store.verify import imbalance
from coarsen.store.vocabulary import (
    Counts,
    read_vocabulary,
    write_vocabulary,
)

TASK_CHARACTERS = 1_500_000
_DROPS_IN_A_GROUP = 100_000


class _Stored(NamedTuple):
    """A piece, and what the driver has decided of each of its dialogues."""

    ready_made: str | None
    piece: Piece
    originals: Ints
    ids: Ints
    """Negative for a copy."""

    def ids_in(self, split: str) -> Ints:
        return np.where(self.piece.splits == SPLITS.index(split), self.ids, -1)


class Written(NamedTuple):
    """What a run has left in `job.staged`, for the manifest to tell."""

    receipts: dict[PartPaths, Receipt]
    vocabularies: dict[str, int]
    report: Report
    dropped_records: Counter[str]
    duplicates: Duplicates


class Steps:
    def __init__(self, job: Job, driver: Driver, old: Snapshot[Manifest] | None) -> None:
        """`old` is the data set that is appended to, if there is one."""
        self._job, self._driver, self._old = job, driver, old
        self._stored: list[_Stored] = []
        self._old_ids: list[Ints] = []

    def run(self, files: CorpusFiles, lender: Snapshot[Manifest] | None) -> Written:
        """`lender` is the data set whose vocabularies are used, if they are not chosen here."""
        job, run = self._job, len(self._old.manifest.runs) if self._old else 0
        self._driver.dropped = dropped = []
        report = self._annotate(files)
        self._number()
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
        dropped += [as_table(files.take_drops()), *self._list_copies()]
        return Written(
            receipts,
            {stream: len(counts.tokens) for stream, counts in vocabularies.items()},
            report,
            _write_dropped(dropped, job.staged / dropped_path(run)),
            self._crossing_duplicates(plans),
        )

    def _annotate(self, files: CorpusFiles) -> Report:
        """Store the pieces. With ready-made splits test comes first, so that train loses a copy."""
        job, reports = self._job, dict[str | None, Report]()
        originals = Originals(job.settings.dedup) if job.settings.dedup else None
        if self._old and originals:
            for keys, ids in stored_keys(self._old):
                originals.remember(keys)
                self._old_ids.append(ids)
        for split, inputs in files.by_split(test_first=bool(originals)):
            work, report = (
                partial(job.run, partial(store_piece, split)),
                reports.setdefault(split, Report()),
            )
            for done in self._driver.read(
                inputs, job.settings, work, report, originals, TASK_CHARACTERS
            ):
                if done.result:
                    ids = np.full(len(done.places), -1)
                    self._stored.append(_Stored(split, done.result, done.originals, ids))
        if changed := files.changed_file():
            job.kept(job.folder).remove_all()
            raise CoarsenError(
                f"{changed} changed while it was read. Build again once it is whole."
            )
        return files.whole_report(reports, may_be_empty=bool(self._old))

    def _number(self) -> None:
        """Give each dialogue that stays its id. With ready-made splits they count from train."""
        next_id = self._old.manifest.total().dialogues if self._old else 0
        for split in (None, *SPLITS):
            for stored in (each for each in self._stored if each.ready_made == split):
                stays = np.flatnonzero(stored.originals == ORIGINAL)
                stored.ids[stays] = next_id + np.arange(len(stays))
                next_id += len(stays)

    def _list_copies(self) -> Iterator[pa.Table]:
        """Yield the `dropped` rows of the duplicates."""
        if kind := self._job.settings.dedup:
            ids = np.concatenate([[], *self._old_ids, *(each.ids for each in self._stored)]).astype(
                np.int64
            )
            for _, piece, originals, own_ids in self._stored:
                if piece.places and len(copies := piece.places.where(own_ids < 0)):
                    reasons, copied = (
                        pa.repeat(REASONS[kind], len(copies)),
                        ids[originals[own_ids < 0]],
                    )
                    columns = [copies["source"], copies["record"], reasons, copied]
                    yield pa.table([*columns, pa.nulls(len(copies))], schema=DROPPED_SCHEMA)

    def _run_tasks(self, task: Callable[[Job, Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return self._driver.map(partial(self._job.run, task), items)

    def _plan_parts(self, run: int) -> list[PartPlan]:
        planners = {split: PartPlanner(self._job.settings.shard_size) for split in SPLITS}
        for split, planner in planners.items():
            for stored in self._stored:
                planner.add(stored.piece, stored.ids_in(split))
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
                Selection(stored.piece.name, dialogues)
                for stored in self._stored
                if len(dialogues := np.flatnonzero(stored.ids_in("train") >= 0))
            ]
            write_vocabularies(train, job.streams, self._run_tasks)
        return {stream: read_vocabulary(job.fetch(path)) for stream, path in paths.items()}

    def _write_parts(self, plans: list[PartPlan]) -> Iterator[tuple[PartPaths, Receipt]]:
        receipts = self._run_tasks(write_part, plans)
        with self._driver.progress(len(plans), "part") as advance:
            for plan, receipt in zip(plans, receipts, strict=True):
                advance(1)
                yield plan.paths, receipt

    def _crossing_duplicates(self, plans: list[PartPlan]) -> Duplicates:
        duplicates = Duplicates()
        for split, hashes in stored_hashes(self._old) if self._old else ():
            duplicates.add(split, hashes)
        for plan in plans:
            for span in plan.spans:
                duplicates.add(plan.paths.split, span.hashes)
        return duplicates


def _write_dropped(tables: list[pa.Table], path: Path) -> Counter[str]:
    """Write what was left out, sorted so that the file does not show where the tasks were cut."""
    large = pa.schema(
        f.with_type(pa.large_string()) if f.type == pa.string() else f for f in DROPPED_SCHEMA
    )
    table = pa.concat_tables(tables).cast(large).combine_chunks()
    order = pc.sort_indices(table, sort_keys=[(name, "ascending") for name in table.schema.names])
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pq.ParquetWriter(file, DROPPED_SCHEMA, compression="zstd", store_schema=False) as writer,
    ):
        for start in range(0, len(order), _DROPS_IN_A_GROUP):
            writer.write_table(table.take(order[start:][:_DROPS_IN_A_GROUP]).cast(DROPPED_SCHEMA))
    counts = table["reason"].value_counts().to_pylist()
    return Counter({each["values"]: each["counts"] for each in counts})


def _with_reserved_counts(
    vocabulary: Counts, stream: str, receipts: dict[PartPaths, Receipt]
) -> Counts:
    counts = np.array([vocabulary.occurrences, vocabulary.dialogues])
    for paths, receipt in receipts.items():
        if paths.split == "train":
            reserved = np.array(receipt.reserved[stream])
            counts[:, : reserved.shape[1]] += reserved
    return Counts(vocabulary.tokens, *counts)


_NOTHING = Account(0, {}, {})


def write_manifest(
    job: Job, recipe: Recipe, run: Run, written: Written, old: Manifest | None, driver: Driver
) -> Manifest:
    """With `old`, the manifest tells of the old data set and of what was appended to it."""
    staged = job.staged
    runs, report = [*(old.runs if old else ()), run], written.report
    files, sizes = dict(old.files if old else {CARD: ""}), dict(old.sizes if old else {})
    splits = {split: list(old.splits[split] if old else ()) for split in SPLITS}
    for name in [
        *(() if old else map(vocabulary_path, recipe.streams)),
        dropped_path(len(runs) - 1),
    ]:
        files[name], sizes[name] = file_sha256(staged / name), (staged / name).stat().st_size
    for paths, receipt in written.receipts.items():
        splits[paths.split].append(receipt.part)
        files |= receipt.files
        sizes |= receipt.sizes
    before = (old.account if old else None) or _NOTHING
    manifest = Manifest(
        **asdict(recipe),
        format_version=job.format_version,
        split_rule=job.split_rule,
        fingerprint=_fingerprint(job, written, old, driver),
        vocabularies=written.vocabularies,
        splits=splits,
        runs=runs,
        account=Account(
            read=before.read + report.dialogues_read,
            dropped_dialogues=_summed(before.dropped_dialogues, report.dialogues_dropped),
            dropped_records=_summed(before.dropped_records, written.dropped_records),
        ),
        left_out=_summed(old.left_out if old else {}, report.left_out),
        masked=_summed(old.masked if old else {}, report.masked),
        duplicates=written.duplicates.crossing(),
        shared_prompts=written.duplicates.shared_prompts(),
        files=files,
        sizes=sizes,
    )
    if fault := imbalance(manifest):
        raise CoarsenError(
            f"The build does not add up: {fault}. No data set was written. Delete "
            f"{layout.WORK} in the output folder and build again."
        )
    if not manifest.total().dialogues:
        reasons = ", ".join(f"{why} ({count:,})" for why, count in manifest.left_out.items())
        raise CoarsenError(f"Every dialogue was left out, as {reasons}. Loosen the filters.")
    (staged / CARD).write_bytes(card(manifest).encode())
    manifest.files[CARD] = file_sha256(staged / CARD)
    (staged / layout.MANIFEST).write_bytes(manifest.to_json())
    return manifest


def _fingerprint(job: Job, written: Written, old: Manifest | None, driver: Driver) -> str:
    vocabularies = (job.staged / vocabulary_path(stream) for stream in job.streams)
    start = old.fingerprint if old else vocabulary_digest(vocabularies)
    locate = job.kept(job.staged).on_this_machine
    return fingerprint(start, locate, job.streams, list(written.receipts), driver.map)


def _summed(first: Mapping[str, int], second: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted((Counter(first) + Counter(second)).items()))
