"""A build's third step: one task a part writes its Parquet file and its arrays."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby, pairwise
from operator import itemgetter
from typing import BinaryIO

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coarsen.builder.arrays import PartArrays
from coarsen.builder.job import Job
from coarsen.builder.pieces import read_rows
from coarsen.builder.planning import Span
from coarsen.builder.rows import dialogue_offsets
from coarsen.builder.tools import checked_annotator
from coarsen.core.paths import replacing
from coarsen.core.ragged import offsets_of
from coarsen.store.columns import as_numpy, compacted, joined
from coarsen.store.hashes import file_faults, file_sha256
from coarsen.store.layout import PartPaths, column_of
from coarsen.store.manifest import Part
from coarsen.store.vocabulary import read_vocabulary

ROW_GROUP_BYTES = 4_000_000
_ROW_BYTES = 32  # Even a row without text takes memory.


class Receipt(msgspec.Struct, frozen=True):
    """Written last, so a part that has one is finished."""

    part: Part
    files: dict[str, str]
    reserved: dict[str, list[list[int]]]
    """By stream: how often each reserved id occurs, and in how many dialogues."""


def write_part(job: Job, plan: tuple[PartPaths, list[Span]]) -> Receipt:
    paths, spans = plan
    checked_annotator(job)
    if job.receipt(paths).exists():
        receipt = msgspec.json.decode(job.receipt(paths).read_bytes(), type=Receipt)
        if not file_faults(job.staged, receipt.files):
            return receipt
    arrays = _write_files(job, paths, _row_groups(_slices(job, paths.split, spans)))
    files = {name: file_sha256(job.staged / name) for name in paths.files(job.streams)}
    receipt = Receipt(arrays.part(), files, arrays.reserved_counts())
    with replacing(job.receipt(paths)) as draft:
        draft.write_bytes(msgspec.json.encode(receipt))
    return receipt


def _write_files(job: Job, paths: PartPaths, groups: Iterable[pa.RecordBatch]) -> PartArrays:
    vocabularies = {s: read_vocabulary(job.vocabulary(s)).tokens for s in job.streams}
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
        use_dictionary=[*spelled, *positions, "turn", "utterance", "speaker", "tense", "source"],
        write_statistics=["dialogue_id"],
        store_schema=False,  # Readers then see plain strings, and not dictionaries.
    )


def _slices(job: Job, split: str, spans: list[Span]) -> Iterator[pa.RecordBatch]:
    for span in spans:
        rows = read_rows(job.annotated_piece(span.piece, split))
        offsets = dialogue_offsets(rows)
        yield rows[offsets[span.start] : offsets[span.stop]]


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
