"""A build's first two steps: the driver cuts the input into pieces, and a task annotates each."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coarsen.builder.job import Job
from coarsen.builder.rows import as_rows, dialogue_offsets
from coarsen.builder.splitting import draw_splits, text_hashes
from coarsen.builder.tools import annotate
from coarsen.core.dialogue import Dialogue, batched
from coarsen.core.paths import replacing
from coarsen.core.ragged import Ints, rows_of
from coarsen.store.columns import as_numpy
from coarsen.store.layout import SPLITS, column_of
from coarsen.store.vocabulary import Counts, count_ids

PIECE_CHARACTERS = 1_500_000


class Piece(NamedTuple):
    number: int
    first_id: int
    split: str | None
    """Of ready-made splits. Otherwise each dialogue's is drawn."""


class Share(NamedTuple):
    """What the driver needs to know of the dialogues that a piece gave to one split."""

    sizes: Ints
    hashes: NDArray[np.uint64]
    counts: dict[str, Counts]
    """By stream, and only for train."""


def cut(job: Job, dialogues: Iterable[tuple[str | None, Iterable[Dialogue]]]) -> Iterator[Piece]:
    number = first_id = 0
    for split, stream in dialogues:
        for batch in batched(stream, PIECE_CHARACTERS):
            job.folder.mkdir(exist_ok=True)
            with replacing(job.raw_piece(number)) as draft:
                draft.write_bytes(msgspec.msgpack.encode(batch))
            yield Piece(number, first_id, split)
            number, first_id = number + 1, first_id + len(batch)


def annotate_piece(job: Job, piece: Piece) -> dict[str, Share]:
    raw = job.raw_piece(piece.number).read_bytes()
    dialogues = msgspec.msgpack.decode(raw, type=list[Dialogue])
    hashes = text_hashes(dialogues, job.settings.seed)
    shares = {}
    for split, indices in _by_split(job, piece, dialogues, hashes).items():
        path = job.annotated_piece(piece.number, split)
        if not _is_finished(path):
            chosen = [dialogues[index] for index in indices.tolist()]
            annotation = annotate(job, list(chain.from_iterable(d.texts for d in chosen)))
            _write_rows(as_rows(chosen, piece.first_id + indices, annotation), path)
        shares[split] = _share(job, split, read_rows(path), hashes[indices])
    return shares


def read_rows(path: Path) -> pa.RecordBatch:
    with pa.memory_map(str(path)) as file:
        return pa.ipc.open_file(file).get_batch(0)


def _is_finished(path: Path) -> bool:
    try:
        read_rows(path)
    except (FileNotFoundError, pa.ArrowInvalid):  # A power cut can leave a renamed file empty.
        return False
    return True


def _write_rows(rows: pa.RecordBatch, path: Path) -> None:
    with (
        replacing(path) as draft,
        draft.open("wb") as file,
        pa.ipc.new_file(file, rows.schema) as writer,
    ):
        writer.write_batch(rows)


def _by_split(
    job: Job, piece: Piece, dialogues: list[Dialogue], hashes: NDArray[np.uint64]
) -> dict[str, Ints]:
    if job.settings.split is None:
        return {str(piece.split): np.arange(len(dialogues))}
    drawn = draw_splits(dialogues, hashes, job.settings.split, job.settings.seed)
    return {split: np.flatnonzero(drawn == n) for n, split in enumerate(SPLITS) if n in drawn}


def _share(job: Job, split: str, rows: pa.RecordBatch, hashes: NDArray[np.uint64]) -> Share:
    dialogues = dialogue_offsets(rows)
    counts = {}
    if split == "train" and not job.settings.vocab_from:
        counts = {stream: _count(rows[column_of(stream)], dialogues) for stream in job.streams}
    return Share(np.diff(as_numpy(rows["tokens"].offsets)[dialogues]), hashes, counts)


def _count(column: pa.ListArray, dialogues: Ints) -> Counts:
    tokens = column.flatten()
    owners = rows_of(as_numpy(column.offsets)[dialogues])
    # A copy, so that the counts do not keep the piece's file mapped.
    distinct = pa.concat_arrays([tokens.dictionary])
    return count_ids(distinct, as_numpy(tokens.indices), owners)
