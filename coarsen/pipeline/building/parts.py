"""Deal the dialogues into parts, and write each part's Parquet file and arrays in one task."""

from collections.abc import Iterable, Iterator, Mapping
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

from coarsen.core.corpora import Corpus
from coarsen.core.ragged import Ints, offsets_of
from coarsen.files.folders import file_faults, replacing
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.pieces import Piece, Selection
from coarsen.pipeline.building.splitting import Hashes
from coarsen.store.arrays import ArrayWriter, OffsetsWriter, Packed, markers_around, pack
from coarsen.store.columns import as_numpy, compacted, dialogue_offsets, joined, numbers
from coarsen.store.hashes import file_sha256
from coarsen.store.layout import UNK_ID, PartPaths, column_of, id_dtype, reserved_tokens
from coarsen.store.manifest import Part
from coarsen.store.vocabulary import read_vocabulary


class Span(NamedTuple):
    """The dialogues that one piece gives to one part, with the id and the hash of each."""

    selection: Selection
    ids: Ints
    hashes: Hashes


class PartPlanner:
    """Deals a split's dialogues, in order, into parts that close on reaching the shard size."""

    def __init__(self, shard_size: int) -> None:
        self.parts: list[list[Span]] = []
        self._shard_size = shard_size
        self._room = 0

    def add(self, piece: Piece, ids: Ints) -> None:
        """`ids` has an entry for each of the piece's dialogues. One that is negative is passed."""
        kept = np.flatnonzero(ids >= 0).astype(np.int32)
        offsets = offsets_of(piece.sizes[kept])
        start = 0
        while start < len(kept):
            if self._room <= 0:
                self.parts.append([])
                self._room = self._shard_size
            stop = min(int(np.searchsorted(offsets, int(offsets[start]) + self._room)), len(kept))
            chosen = kept[start:stop]
            span = Span(Selection(piece.name, chosen), ids[chosen], piece.hashes[chosen])
            self.parts[-1].append(span)
            self._room -= int(offsets[stop] - offsets[start])
            start = stop


class PartArrays:
    def __init__(
        self,
        files: Mapping[str, BinaryIO],
        paths: PartPaths,
        vocabularies: dict[str, pa.Array],
        corpus: Corpus,
    ) -> None:
        self._vocabularies = vocabularies
        self._corpus = corpus
        self._dialogues = OffsetsWriter(files[paths.dialogues])
        self._speakers = ArrayWriter(files[paths.speakers], "<i4")
        self._offsets = {s: OffsetsWriter(files[paths.offsets(s)]) for s in vocabularies}
        self._ids = {
            stream: ArrayWriter(files[paths.tokens(stream)], id_dtype(len(vocabulary)))
            for stream, vocabulary in vocabularies.items()
        }
        self._reserved = {s: np.zeros((2, len(reserved_tokens(corpus))), int) for s in vocabularies}

    def append(self, rows: pa.RecordBatch) -> None:
        """`rows` holds whole dialogues."""
        dialogues = dialogue_offsets(rows)
        self._dialogues.append(np.diff(dialogues))
        self._speakers.append(as_numpy(rows["speaker"]))
        markers = markers_around(rows, self._corpus)
        for stream, vocabulary in self._vocabularies.items():
            packed = pack(rows[column_of(stream)], markers, vocabulary, self._corpus)
            self._ids[stream].append(packed.ids)
            self._offsets[stream].append(packed.lengths)
            self._count_reserved(stream, packed, dialogues)

    def part(self, run: int) -> Part:
        ids = {stream: writer.length for stream, writer in self._ids.items()}
        counts = {stream: reserved[0].tolist() for stream, reserved in self._reserved.items()}
        return Part(
            dialogues=self._dialogues.count,
            utterances=self._speakers.length,
            ids=ids,
            tokens={stream: ids[stream] - sum(counts[stream][UNK_ID + 1 :]) for stream in ids},
            unknown={stream: counts[stream][UNK_ID] for stream in ids},
            run=run,
        )

    def reserved_counts(self) -> dict[str, list[list[int]]]:
        return {stream: counts.tolist() for stream, counts in self._reserved.items()}

    def _count_reserved(self, stream: str, packed: Packed, dialogues: Ints) -> None:
        """<unk> can be counted only now that the vocabulary is known."""
        starts = offsets_of(packed.lengths)[dialogues[:-1]]
        occurrences, in_dialogues = self._reserved[stream]
        for reserved_id in range(UNK_ID, len(occurrences)):
            found = packed.ids == reserved_id
            occurrences[reserved_id] += np.count_nonzero(found)
            in_dialogues[reserved_id] += np.logical_or.reduceat(found, starts).sum()


ROW_GROUP_BYTES = 4_000_000
_FEW_VALUES = (
    "turn",
    "utterance",
    "speaker",
    "tense",
    "source",
    "author",
    "role",
    "addressee",
    "channel",
)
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
