"""Megatron-LM's indexed data set: an utterance is a sequence, and a dialogue a document."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from coarsen.core.ragged import Ints
from coarsen.exporters.destination import Create
from coarsen.store.manifest import Manifest
from coarsen.store.mapping import MappedPart, map_part

_HEADER = struct.Struct("<9sQBQQ")
_MAGIC, _VERSION = b"MMIDIDX\0\0", 1
_TYPE_CODES = {"uint16": 8, "int32": 4}


def file_names(split: str, stream: str) -> list[str]:
    return [f"{split}.{stream}.bin", f"{split}.{stream}.idx"]


def write(folder: Path, manifest: Manifest, split: str, create: Create) -> dict[str, int]:
    for stream in manifest.streams:
        ids, index = map(create, file_names(split, stream))
        parts = [map_part(folder, *part, [stream]) for part in manifest.parts(split)]
        ids.writelines(part.tokens[stream] for part in parts)
        write_index(index, parts, stream)
    return {}


def write_index(file: BinaryIO, parts: list[MappedPart], stream: str) -> None:
    dtype = np.asarray(parts[0].tokens[stream]).dtype
    offsets = [np.asarray(part.offsets[stream]) for part in parts]
    dialogues = [np.asarray(part.dialogues) for part in parts]
    sequences, documents = (sum(len(b) - 1 for b in bounds) for bounds in (offsets, dialogues))
    file.write(_HEADER.pack(_MAGIC, _VERSION, _TYPE_CODES[dtype.name], sequences, documents + 1))
    file.writelines(np.diff(bounds).astype("<i4").data for bounds in offsets)
    file.writelines((first * dtype.itemsize).astype("<i8").data for first in _starts(offsets))
    file.writelines(first.astype("<i8").data for first in _starts(dialogues))
    file.write(struct.pack("<q", sequences))


def _starts(offsets: list[Ints]) -> Iterator[Ints]:
    """Where each list starts, counting on from one part to the next."""
    before = 0
    for bounds in offsets:
        yield bounds[:-1] + before
        before += int(bounds[-1])
