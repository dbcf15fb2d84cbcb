"""Megatron-LM's indexed data set: a dialogue is a document of one sequence or of several.

The `.bin` file holds the ids end to end. The `.idx` file is little-endian. Its header has the magic
bytes, the version (u64), the ids' type code (u8), and the numbers of sequences and of documents
plus one (u64). Then come each sequence's length (i32), each sequence's offset in bytes (i64), and
the documents' bounds as numbers of sequences (i64).
"""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints, offsets_of, ranges
from coarsen.exporters.common import WITH_BAD_REPLY, Create
from coarsen.store.layout import id_dtype
from coarsen.store.manifest import Manifest
from coarsen.store.mapping import map_part
from coarsen.store.rows import find_bad_dialogues
from coarsen.store.snapshot import Snapshot

_SEQUENCES = ("dialogue", "utterance")
_HEADER = struct.Struct("<9sQBQQ")
_MAGIC, _VERSION = b"MMIDIDX\0\0", 1
_TYPE_CODES = {"uint16": 8, "int32": 4}


def file_names(split: str, stream: str) -> list[str]:
    return [f"{split}.{stream}.bin", f"{split}.{stream}.idx"]


def write(
    snapshot: Snapshot[Manifest], split: str, create: Create, *, sequence: str = "dialogue"
) -> dict[str, int]:
    if sequence not in _SEQUENCES:
        raise CoarsenError(
            f"There is no sequence {sequence!r}. Choose from: {', '.join(_SEQUENCES)}."
        )
    manifest = snapshot.manifest
    parts = [(*part, [*find_bad_dialogues(snapshot, part)]) for part in manifest.parts(split)]
    for stream in manifest.streams:
        ids, index = map(create, file_names(split, stream))
        offsets, documents = [], []
        for paths, counts, bad in parts:
            for name in (paths.dialogues, paths.offsets(stream), paths.tokens(stream)):
                snapshot.check_hash(name)
            part = map_part(snapshot, paths, counts)
            tokens = np.asarray(part.tokens[stream])
            bounds, dialogues = np.asarray(part.offsets[stream]), np.asarray(part.dialogues)
            if bad:
                good = np.delete(np.arange(len(dialogues) - 1), bad)
                utterances, dialogues = _select_lists(dialogues, good)
                places, bounds = _select_lists(bounds, utterances)
                tokens = tokens[places]
            ids.write(tokens.data)
            if sequence == "dialogue":
                bounds, dialogues = bounds[dialogues], np.arange(len(dialogues))
            offsets.append(bounds)
            documents.append(dialogues)
        write_index(index, id_dtype(manifest.vocabularies[stream]), offsets, documents)
    left_out = sum(len(bad) for *_, bad in parts)
    return {WITH_BAD_REPLY: left_out} if left_out else {}


def _select_lists(offsets: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """Return the places of the chosen lists' items, and the offsets of those lists alone."""
    lengths = np.diff(offsets)[chosen]
    return ranges(offsets[chosen], lengths), offsets_of(lengths)


def write_index(file: BinaryIO, id_type: str, offsets: list[Ints], dialogues: list[Ints]) -> None:
    """Write the index. A part's `offsets` cut ids into sequences, and its `dialogues` cut those."""
    dtype = np.dtype(id_type)
    sequences, documents = (sum(len(b) - 1 for b in bounds) for bounds in (offsets, dialogues))
    file.write(_HEADER.pack(_MAGIC, _VERSION, _TYPE_CODES[dtype.name], sequences, documents + 1))
    file.writelines(np.diff(bounds).astype("<i4").data for bounds in offsets)
    file.writelines((first * dtype.itemsize).astype("<i8").data for first in _starts(offsets))
    file.writelines(first.astype("<i8").data for first in _starts(dialogues))
    file.write(struct.pack("<q", sequences))


def _starts(offsets: list[Ints]) -> Iterator[Ints]:
    """Yield where each list starts, counting on from one part to the next."""
    before = 0
    for bounds in offsets:
        yield bounds[:-1] + before
        before += int(bounds[-1])
