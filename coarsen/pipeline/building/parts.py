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

from coarsen.annotation.annotator import release_annotator
from coarsen.core.corpora import Corpus
from coarsen.core.messages import run_offsets
from coarsen.core.ragged import Ints, offsets_of
from coarsen.files.folders import LocalFolder, file_faults, replacing
from coarsen.pipeline.building.job import Job
from coarsen.pipeline.building.numbering import Numbering
from coarsen.pipeline.building.pieces import Piece, Selection, write_rows
from coarsen.pipeline.building.splitting import Hashes
from coarsen.store.arrays import ArrayWriter, OffsetsWriter, Packed, markers_around, pack
from coarsen.store.columns import (
    as_numpy,
    compacted,
    dialogue_offsets,
    joined,
    lengths_of,
    lists,
    numbers,
)
from coarsen.store.hashes import file_sha256
from coarsen.store.layout import SPLITS, UNK_ID, PartPaths, column_of, id_dtype, reserved_tokens
from coarsen.store.manifest import Manifest, Part
from coarsen.store.rows import are_bad_replies
from coarsen.store.schema import stored_names
from coarsen.store.snapshot import Snapshot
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
        """Deal out a piece's dialogues, but for those whose entry in `ids` is negative."""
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
        weight_column: str,
    ) -> None:
        self._weight_column, self._bad_replies = weight_column, 0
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
        """Encode and write rows that hold whole dialogues."""
        dialogues = dialogue_offsets(rows)
        self._dialogues.append(np.diff(dialogues))
        self._speakers.append(as_numpy(rows["speaker"]))
        self._bad_replies += are_bad_replies(rows["role"], rows[self._weight_column]).true_count
        markers = markers_around(rows, self._corpus)
        for stream, vocabulary in self._vocabularies.items():
            packed = pack(rows[column_of(stream)], markers, vocabulary, self._corpus)
            self._ids[stream].append(packed.ids)
            self._offsets[stream].append(packed.lengths)
            self._count_reserved(stream, packed, dialogues)

    def part(self, run: int, last_id: int) -> Part:
        ids = {stream: writer.length for stream, writer in self._ids.items()}
        counts = {stream: reserved[0].tolist() for stream, reserved in self._reserved.items()}
        return Part(
            dialogues=self._dialogues.count,
            utterances=self._speakers.length,
            ids=ids,
            tokens={stream: ids[stream] - sum(counts[stream][UNK_ID + 1 :]) for stream in ids},
            unknown={stream: counts[stream][UNK_ID] for stream in ids},
            run=run,
            last_id=last_id,
            bad_replies=self._bad_replies,
            vocabularies={stream: len(tokens) for stream, tokens in self._vocabularies.items()},
        )

    def reserved_counts(self) -> dict[str, list[list[int]]]:
        return {stream: counts.tolist() for stream, counts in self._reserved.items()}

    def _count_reserved(self, stream: str, packed: Packed, dialogues: Ints) -> None:
        """Count the reserved ids. <unk> can be counted only now that the vocabulary is known."""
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
    replaces: str | None = None
    """The SHA-256 of the Parquet file that is there. If the rows are the same, that part stays."""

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


def write_part(job: Job, plan: PartPlan) -> Receipt | None:
    """Write a part's files, unless an earlier run has. Return None if the old part can stay."""
    release_annotator()
    with suppress(FileNotFoundError, msgspec.DecodeError):
        receipt = msgspec.json.decode(job.fetch(job.receipt(plan.name)).read_bytes(), type=Receipt)
        if not file_faults(job.kept(job.staged), receipt.files, receipt.sizes, thorough=True):
            return receipt
    paths = plan.paths
    arrays = _write_files(job, paths, _row_groups(_with_ids(job, span) for span in plan.spans))
    _write_keys(job, plan)
    names = paths.files(job.streams) + paths.key_files(has_copy_keys=bool(job.settings.dedup))
    receipt = Receipt(
        arrays.part(plan.run, int(plan.spans[-1].ids[-1])),
        {name: file_sha256(job.staged / name) for name in names},
        {name: (job.staged / name).stat().st_size for name in names},
        arrays.reserved_counts(),
    )
    if receipt.files[paths.parquet] == plan.replaces:
        LocalFolder(job.staged).remove(names)
        return None
    job.share(*(job.staged / name for name in names))
    with job.writing(job.receipt(plan.name)) as file:
        file.write(msgspec.json.encode(receipt))
    return receipt


def _write_keys(job: Job, plan: PartPlan) -> None:
    """Write the key files. A row of `copy_keys` is a dialogue's id, and then its keys."""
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
        names = stored_names(job.streams, [name for name, _ in job.settings.kept])
        arrays = PartArrays(files, paths, vocabularies, job.corpus, names["weight"])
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
    """Yield row groups of whole dialogues, which are the same wherever the pieces were cut."""
    for _, group in groupby(_numbered_by_group(slices), key=itemgetter(0)):
        runs = [
            pa.record_batch(list(map(compacted, rows.columns)), schema=rows.schema)
            for _, rows in group
        ]
        yield joined(runs)


def _numbered_by_group(slices: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Yield runs of dialogues with their row group, which follows from the size of all before."""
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


def plan_parts(
    job: Job, numbering: Numbering, old: Snapshot[Manifest] | None, run: int, *, rewrites_all: bool
) -> tuple[list[PartPlan], dict[PartPaths, Part]]:
    """Return the parts to write, and the old parts that are still there.

    A dialogue that has gone on stays in its part. New dialogues begin new parts.
    """
    plans: list[PartPlan] = []
    kept: dict[PartPaths, Part] = {}
    for split in SPLITS:
        count, before, withdrawn = 0, -1, numbering.list_withdrawn(split)
        for paths, part in old.manifest.parts(split) if old else ():
            assert old
            here = PartPaths(split, count)
            is_settled = here == paths and not rewrites_all
            first, stop = withdrawn.searchsorted([before, before := part.last_id], "right")
            if not is_settled or first < stop:
                if not (spans := _revise(*_reopen(job, old, paths), withdrawn, numbering)):
                    continue  # All its dialogues have gone, so the later parts move up.
                replaces = old.manifest.files[paths.parquet] if is_settled else None
                plans.append(PartPlan(here, spans, part.run, replaces))
            kept[here], count = part, count + 1
        planner = PartPlanner(job.settings.shard_size)
        for each in numbering.pieces:
            planner.add(
                each.piece, np.where(each.ids >= numbering.first_id, each.ids_in(split), -1)
            )
        for number, spans in enumerate(planner.parts, count):
            plans.append(PartPlan(PartPaths(split, number), spans, run))
    return plans, kept


def _revise(piece: Piece, ids: Ints, withdrawn: Ints, numbering: Numbering) -> list[Span]:
    """Return an old part's dialogues in order of id, with the new in the place of the withdrawn."""
    stays = np.flatnonzero(~np.isin(ids, withdrawn))
    gone = np.delete(ids, stays)
    givers = [(piece, stays, ids[stays])]
    for _, new, new_ids in numbering.pieces:
        places = np.flatnonzero(np.isin(new_ids, gone))
        givers.append((new, places, new_ids[places]))
    places, ids = (np.concatenate([each[column] for each in givers]) for column in (1, 2))
    owners = np.arange(len(givers)).repeat([len(each[1]) for each in givers])
    order = np.argsort(ids)
    places, ids, owners = places[order], ids[order], owners[order]
    # A selection's dialogues must rise.
    runs = np.cumsum((np.diff(owners, prepend=0) != 0) | (np.diff(places, prepend=0) < 0))
    spans = []
    for start, stop in pairwise(run_offsets(runs).tolist()):
        giver, chosen = givers[owners[start]][0], places[start:stop]
        spans.append(Span(Selection(giver.name, chosen), ids[start:stop], giver.hashes[chosen]))
    return spans


def _reopen(job: Job, old: Snapshot[Manifest], paths: PartPaths) -> tuple[Piece, Ints]:
    """Store an old part as a piece, to be written again. Return it, and its dialogues' ids."""
    with old.reading(), old.check_hash(paths.parquet).open("rb") as file:
        table = pq.ParquetFile(file).read(use_threads=False)
        hashes = np.load(old.check_hash(paths.text_hashes))
        keys = np.load(old.check_hash(paths.copy_keys))[:, 1:] if job.settings.dedup else None
    columns = {name: table[name].combine_chunks() for name in table.schema.names}
    for name in ("tags", *map(column_of, job.streams)):
        tokens = columns[name].flatten().dictionary_encode()
        columns[name] = lists(offsets_of(lengths_of(columns[name])), tokens)
    for stream in job.streams[1:]:
        sources = columns[f"{stream}_source"]
        inner = lists(offsets_of(lengths_of(sources.flatten())), sources.flatten().flatten())
        columns[f"{stream}_source"] = lists(offsets_of(lengths_of(sources)), inner)
    rows = pa.record_batch(
        columns | {n: columns[n].dictionary_encode() for n in ("tense", "source")}
    )
    name, starts = f"old-{paths.split}-{paths.number}", dialogue_offsets(rows)
    write_rows(job, name, rows)
    if keys is not None:
        with job.writing(job.copy_keys(name)) as copy:
            np.save(copy, keys)
    splits = np.full(len(hashes), SPLITS.index(paths.split), np.int8)
    sizes = np.diff(as_numpy(rows["tokens"].offsets)[starts])
    return Piece(name, splits, sizes, hashes, None), as_numpy(rows["dialogue_id"])[starts[:-1]]
