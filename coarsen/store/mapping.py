"""Map a part's arrays into memory, each on first use and after the checks that are cheap."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from coarsen.core.ragged import Ints
from coarsen.store.layout import PartPaths, id_dtype
from coarsen.store.manifest import Manifest, Part
from coarsen.store.snapshot import Snapshot, damaged


class MappedPart(NamedTuple):
    """Memory views, which are several times quicker to index and slice than arrays."""

    dialogues: memoryview
    speakers: memoryview
    tokens: dict[str, memoryview]
    """By stream, like `offsets`. A stream's file is opened when it is first looked up."""
    offsets: dict[str, memoryview]


Span: TypeAlias = tuple[MappedPart, int, int]
"""A dialogue: its part, and the rows of its first utterance and of the one after its last."""


class _OnFirstUse(dict[str, memoryview]):
    def __init__(self, map_stream: Callable[[str], memoryview]) -> None:
        self._map_stream = map_stream

    def __missing__(self, stream: str) -> memoryview:
        return self.setdefault(stream, self._map_stream(stream))


def gather(spans: list[Span], stream: str) -> tuple[Ints, Ints]:
    """Collect the dialogues' ids, and their utterances' lengths, end to end.

    A dialogue is one slice, so the cost is the same however many parts a batch draws on.
    """
    ids, starts, ends = [], [], []
    for part, first, end in spans:
        offsets = part.offsets[stream]
        ids.append(part.tokens[stream][offsets[first] : offsets[end]])
        starts.append(offsets[first:end])
        ends.append(offsets[first + 1 : end + 1])
    return join_views(ids), join_views(ends) - join_views(starts)


def join_views(views: list[memoryview]) -> Ints:
    return np.frombuffer(b"".join(views), views[0].format)


def map_part(snapshot: Snapshot[Manifest], paths: PartPaths, counts: Part) -> MappedPart:
    map_file = partial(_map_file, snapshot)

    def map_tokens(stream: str) -> memoryview:
        dtype = id_dtype(snapshot.manifest.vocabularies[stream])
        return map_file(paths.tokens(stream), dtype, counts.ids[stream])

    def map_offsets(stream: str) -> memoryview:
        return map_file(paths.offsets(stream), "<i8", counts.utterances + 1, counts.ids[stream])

    return MappedPart(
        dialogues=map_file(paths.dialogues, "<i8", counts.dialogues + 1, counts.utterances),
        speakers=map_file(paths.speakers, "<i4", counts.utterances),
        tokens=_OnFirstUse(map_tokens),
        offsets=_OnFirstUse(map_offsets),
    )


def _map_file(
    snapshot: Snapshot[Manifest], name: str, dtype: str, length: int, rises_to: int | None = None
) -> memoryview:
    with snapshot.reading():
        path = snapshot.path(name)
        array = np.asarray(view := map_array(path, length))
        if array.dtype != dtype:
            raise damaged(path, f"it holds {array.dtype}, not {np.dtype(dtype)}")
        if rises_to is not None and not _rises(array, rises_to):
            raise damaged(path, f"its offsets do not rise from 0 to {rises_to:,}")
    return view


def _rises(offsets: Ints, end: int) -> bool:
    """Tell whether offsets rise to their end. Nothing is empty, so none repeats."""
    return bool(offsets[0] == 0 and offsets[-1] == end and (offsets[1:] > offsets[:-1]).all())


def map_array(path: Path, length: int) -> memoryview:
    """Map a .npy file that should hold this many whole numbers, as a read-only view.

    NumPy's own maps keep their files open, and 128 parts would use up the usual limit of 1,024.
    Arrow's map outlives its file descriptor.
    """
    try:
        with pa.memory_map(str(path)) as file:
            np.lib.format.read_magic(file)
            _, _, dtype = np.lib.format.read_array_header_1_0(file)
            array = np.frombuffer(file.read_buffer(), dtype)
    except (OSError, ValueError) as error:
        raise damaged(path, error) from error
    if len(array) != length:
        raise damaged(path, f"it holds {len(array):,} numbers, and the manifest says {length:,}")
    return array.data
