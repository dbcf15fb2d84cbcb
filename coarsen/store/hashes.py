"""The SHA-256 of files, and the fingerprint of a data set's content."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.store.columns import as_numpy
from coarsen.store.layout import SPLITS, PartPaths, vocabulary_path
from coarsen.store.vocabulary import read_vocabulary

FINGERPRINT_DIGITS = 16
_STEP = 1 << 22


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def file_faults(folder: Path, hashes: Mapping[str, str]) -> list[str]:
    faults = []
    for name, expected in hashes.items():
        if not (folder / name).is_file():
            faults.append(f"{name} is missing")
        elif file_sha256(folder / name) != expected:
            faults.append(f"{name} has changed since it was built")
    return faults


def vocabulary_digest(files: Iterable[Path]) -> str:
    """Of the tokens and their counts, however Parquet happens to store them."""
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
    folder: Path,
    streams: tuple[str, ...],
    parts: Sequence[PartPaths],
    pool: Executor,
    before: str | None = None,
) -> str:
    """Of the vocabularies and these parts.

    An append gives the fingerprint from `before` it in the place of the vocabularies, so that it
    need not read the old parts.
    """
    arrays = []
    for split in SPLITS:
        own = [part for part in parts if part.split == split]
        arrays.append(_Array([part.dialogues for part in own], holds_offsets=True))
        for stream in streams:
            arrays.append(_Array([part.tokens(stream) for part in own], holds_offsets=False))
            arrays.append(_Array([part.offsets(stream) for part in own], holds_offsets=True))
    tasks = [pool.submit(_array_digest, folder, array) for array in arrays]
    start = before or vocabulary_digest(folder / vocabulary_path(stream) for stream in streams)
    digests = [start, *(task.result() for task in tasks)]
    return sha256(" ".join(digests).encode()).hexdigest()[:FINGERPRINT_DIGITS]


def _array_digest(folder: Path, array: _Array) -> str:
    """Offsets count as lengths, which are the same wherever the parts are cut."""
    digest = sha256()
    for name in array.files:
        values = np.load(folder / name, mmap_mode="r")
        for start in range(0, len(values), _STEP):
            if array.holds_offsets:
                digest.update(np.diff(values[start : start + _STEP + 1]).astype("<i8", copy=False))
            else:
                digest.update(values[start : start + _STEP])
    return digest.hexdigest()
