"""A build's second step: one task a part writes its Parquet file and its arrays."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from hashlib import sha256
from itertools import groupby, pairwise
from operator import itemgetter
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coarsen.core.ragged import offsets_of
from coarsen.files.folders import file_faults, replacing
from coarsen.pipeline.building.arrays import PartArrays
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.planning import Span
from coarsen.pipeline.building.tools import checked_annotator
from coarsen.store.columns import as_numpy, compacted, dialogue_offsets, joined, numbers
from coarsen.store.hashes import file_sha256
from coarsen.store.layout import PartPaths, column_of
from coarsen.store.manifest import Part
from coarsen.store.vocabulary import read_vocabulary

ROW_GROUP_BYTES = 4_000_000
_FEW_VALUES = ("turn", "utterance", "speaker", "tense", "source", "author", "role", "addressee")
_ROW_BYTES = 32  # Even a row without text takes memory.


class PartPlan(NamedTuple):
    paths: PartPaths
    spans: list[Span]
    run: int

    @property
    def name(self) -> str:
        """It follows from the content, so that no receipt is taken for another plan's."""
        digest = sha256(self.paths.name.encode())
        for (piece, dialogues), ids, _ in self.spans:
            digest.update(piece.encode() + dialogues.tobytes() + ids.tobytes())
        return f"part-{digest.hexdigest()[:24]}"


class Receipt(msgspec.Struct, frozen=True):
    """Written last, so a part that has one is finished."""

    part: Part
    files: dict[str, str]
    sizes: dict[str, int]
    reserved: dict[str, list[list[int]]]
    """By stream: how often each reserved id occurs, and in how many dialogues."""


def write_part(job: Job, plan: PartPlan) -> Receipt:
    checked_annotator(job)
    with suppress(FileNotFoundError, msgspec.DecodeError):
        receipt = msgspec.json.decode(job.fetch(job.receipt(plan.name)).read_bytes(), type=Receipt)
        if not file_faults(job.kept(job.staged), receipt.files, receipt.sizes, thorough=True):
            return receipt
    paths = plan.paths
    arrays = _write_files(job, paths, _row_groups(_with_ids(job, span) for span in plan.spans))
    _write_keys(job, plan)
    names = paths.files(job.streams) + paths.key_files(has_copy_keys=bool(job.settings.dedup))
    receipt = Receipt(
        arrays.part(plan.run),
        {name: file_sha256(job.staged / name) for name in names},
        {name: (job.staged / name).stat().st_size for name in names},
        arrays.reserved_counts(),
    )
    job.share(*(job.staged / name for name in names))
    with job.writing(job.receipt(plan.name)) as file:
        file.write(msgspec.json.encode(receipt))
    return receipt


def _write_keys(job: Job, plan: PartPlan) -> None:
    """A row of `copy_keys` is a dialogue's id, and then its keys."""
    arrays = {plan.paths.text_hashes: [span.hashes for span in plan.spans]}
    if job.settings.dedup:
        arrays[plan.paths.copy_keys] = [
            np.column_stack(
                (ids.astype("<u8"), np.load(job.fetch(job.copy_keys(piece)))[dialogues])
            )
            for (piece, dialogues), ids, _ in plan.spans
        ]
    for name, runs in arrays.items():
        with replacing(job.staged / name) as draft, draft.open("wb") as file:
            np.save(file, np.concatenate(runs))


def _write_files(job: Job, paths: PartPaths, groups: Iterable[pa.RecordBatch]) -> PartArrays:
    vocabularies = {s: read_vocabulary(job.fetch(job.vocabulary(s))).tokens for s in job.streams}
    with ExitStack() as stack:
        files = {}
        for name in paths.files(job.streams):
            (job.staged / name).parent.mkdir(parents=True, exist_ok=True)
            draft = stack.enter_context(replacing(job.staged / name))
            files[name] = stack.enter_context(draft.open("wb"))
        arrays = PartArrays(files, paths, vocabularies, job.corpus)
        parquet = None
        for rows in groups:
            parquet = parquet or stack.enter_context(_parquet(files[paths.parquet], rows, job))
            parquet.write_batch(rows, row_group_size=rows.num_rows)
            arrays.append(rows)
    return arrays


def _parquet(file: BinaryIO, rows: pa.RecordBatch, job: Job) -> pq.ParquetWriter:
    spelled = [f"{column}.list.element" for column in ("tags", *map(column_of, job.streams))]
    positions = [f"{stream}_source.list.element.list.element" for stream in job.streams[1:]]
    return pq.ParquetWriter(
        file,
        rows.schema,
        compression="zstd",
        compression_level=1,
        use_dictionary=[*spelled, *positions, *_FEW_VALUES],
        write_statistics=["dialogue_id"],
        store_schema=False,  # Readers then see plain strings, and not dictionaries.
    )


def _with_ids(job: Job, span: Span) -> pa.RecordBatch:
    rows = span.selection.rows(job)
    ids = numbers(span.ids.repeat(np.diff(dialogue_offsets(rows))), np.int64)
    return rows.set_column(0, "dialogue_id", ids)


def _row_groups(slices: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Whole dialogues, grouped and encoded alike wherever the pieces were cut."""
    for _, group in groupby(_numbered_by_group(slices), key=itemgetter(0)):
        runs = [
            pa.record_batch(list(map(compacted, rows.columns)), schema=rows.schema)
            for _, rows in group
        ]
        yield joined(runs)


def _numbered_by_group(slices: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
    """A dialogue's row group follows from the size of all that comes before it in the part."""
    written = 0
    for rows in slices:
        dialogues = dialogue_offsets(rows)
        sizes = as_numpy(pc.binary_length(rows["text"])) + _ROW_BYTES
        before = written + offsets_of(sizes)[dialogues]
        groups, firsts = np.unique(before[:-1] // ROW_GROUP_BYTES, return_index=True)
        bounds = [*dialogues[firsts], rows.num_rows]
        for group, (start, stop) in zip(groups, pairwise(bounds), strict=True):
            yield group, rows[start:stop]
        written = before[-1]
