"""The SHA-256 of files, and the fingerprint of a data set's content.

The fingerprint covers each vocabulary's tokens and counts, each split's ids in every stream, and
where each utterance and dialogue begins. It leaves out versions, settings, file names, the size of
the parts, the speakers, and the rows' text and tags. After an append it is taken from the hashes of
the array files, so that none need be read again.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.store.columns import as_numpy
from coarsen.store.layout import SPLITS, PartPaths
from coarsen.store.vocabulary import read_vocabulary

FINGERPRINT_DIGITS = 16
_STEP = 1 << 22

Locate: TypeAlias = Callable[[str], AbstractContextManager[Path]]
"""Gives a data set's file on this machine, by its name."""


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def vocabulary_digest(files: Iterable[Path]) -> str:
    """Hash the tokens and their counts, however Parquet happens to store them."""
    digest = sha256()
    for file in files:
        tokens, occurrences, dialogues = read_vocabulary(file)
        lengths = as_numpy(pc.binary_length(tokens))
        counts = np.concatenate(([len(tokens)], lengths, occurrences, dialogues), dtype="<i8")
        digest.update(counts.tobytes())
        digest.update(b"".join(tokens.cast(pa.binary()).to_pylist()))
    return digest.hexdigest()


class _Array(NamedTuple):
    """One array of a split, spread over the files of its parts."""

    files: list[str]
    holds_offsets: bool


def fingerprint(
    start: str,
    locate: Locate,
    streams: tuple[str, ...],
    parts: Sequence[PartPaths],
    run: Callable[..., Iterable[str]],
) -> str:
    """Work out the fingerprint of one build's parts, which is the same wherever they are cut.

    `start` is the `vocabulary_digest`, and `run` a `map`, which may use several cores.
    """
    arrays = []
    for split in SPLITS:
        own = [part for part in parts if part.split == split]
        arrays.append(_Array([part.dialogues for part in own], holds_offsets=True))
        for stream in streams:
            arrays.append(_Array([part.tokens(stream) for part in own], holds_offsets=False))
            arrays.append(_Array([part.offsets(stream) for part in own], holds_offsets=True))
    digests = [start, *run(partial(_array_digest, locate), arrays)]
    return sha256(" ".join(digests).encode()).hexdigest()[:FINGERPRINT_DIGITS]


def fingerprint_grown(
    start: str, files: Mapping[str, str], streams: tuple[str, ...], parts: Sequence[PartPaths]
) -> str:
    """Work out the fingerprint after an append, from the hashes that the manifest has."""
    digests = [start]
    for part in parts:
        names = [path(stream) for stream in streams for path in (part.tokens, part.offsets)]
        digests += [part.split, *(files[name] for name in (part.dialogues, *names))]
    return sha256(" ".join(digests).encode()).hexdigest()[:FINGERPRINT_DIGITS]


def _array_digest(locate: Locate, array: _Array) -> str:
    """Hash an array. Offsets count as lengths, which are the same wherever the parts are cut."""
    digest = sha256()
    for name in array.files:
        with locate(name) as path:
            values = np.load(path, mmap_mode="r")  # The map outlives a temporary copy's name.
        for start in range(0, len(values), _STEP):
            if array.holds_offsets:
                digest.update(np.diff(values[start : start + _STEP + 1]).astype("<i8", copy=False))
            else:
                digest.update(values[start : start + _STEP])
    return digest.hexdigest()
