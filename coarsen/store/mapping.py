"""One part's arrays, mapped into memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints
from coarsen.store.layout import PartPaths
from coarsen.store.manifest import Part


class MappedPart(NamedTuple):
    """Memory views, which are several times quicker to index and slice than arrays."""

    dialogues: memoryview
    speakers: memoryview
    tokens: dict[str, memoryview]
    offsets: dict[str, memoryview]


Span: TypeAlias = tuple[MappedPart, int, int]
"""A dialogue: its part, and the rows of its first utterance and of the one after its last."""


def gather(spans: list[Span], stream: str) -> tuple[Ints, Ints]:
    """The ids, and the utterances' lengths, end to end.

    A dialogue is one slice, so the cost is the same however many parts a batch draws on.
    """
    ids, starts, ends = [], [], []
    for part, first, end in spans:
        offsets = part.offsets[stream]
        ids.append(part.tokens[stream][offsets[first] : offsets[end]])
        starts.append(offsets[first:end])
        ends.append(offsets[first + 1 : end + 1])
    return joined(ids), joined(ends) - joined(starts)


def joined(views: list[memoryview]) -> Ints:
    return np.frombuffer(b"".join(views), views[0].format)


def map_part(folder: Path, paths: PartPaths, counts: Part, streams: Iterable[str]) -> MappedPart:
    return MappedPart(
        dialogues=map_array(folder / paths.dialogues, counts.dialogues + 1),
        speakers=map_array(folder / paths.speakers, counts.utterances),
        tokens={s: map_array(folder / paths.tokens(s), counts.ids[s]) for s in streams},
        offsets={s: map_array(folder / paths.offsets(s), counts.utterances + 1) for s in streams},
    )


def map_array(path: Path, length: int) -> memoryview:
    """A read-only view of a .npy file that should hold this many whole numbers.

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


def damaged(path: Path, cause: object) -> CoarsenError:
    return CoarsenError(
        f"{path} cannot be read: {cause}. Check the data set with `coarsen verify`."
    )
