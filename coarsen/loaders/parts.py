"""One part's arrays, mapped into memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from coarsen.dataset.layout import PartPaths
from coarsen.dataset.manifest import Part
from coarsen.errors import CoarsenError
from coarsen.ragged import Ints


class MappedPart(NamedTuple):
    dialogues: Ints
    speakers: Ints
    tokens: dict[str, Ints]
    offsets: dict[str, Ints]


Span: TypeAlias = tuple[MappedPart, int, int]
"""A dialogue: its part, and the rows of its first utterance and of the one after its last."""


def gather(spans: list[Span], stream: str) -> tuple[Ints, Ints]:
    """The ids, and the utterances' lengths, end to end.

    A dialogue is one slice, so the cost is the same however many parts a batch draws on.
    """
    bounds = [part.offsets[stream][first : end + 1] for part, first, end in spans]
    ids = [part.tokens[stream][b[0] : b[-1]] for (part, _, _), b in zip(spans, bounds, strict=True)]
    lengths = np.concatenate([b[1:] for b in bounds]) - np.concatenate([b[:-1] for b in bounds])
    return np.concatenate(ids), lengths


def map_part(folder: Path, paths: PartPaths, counts: Part, streams: Iterable[str]) -> MappedPart:
    return MappedPart(
        dialogues=map_array(folder / paths.dialogues, counts.dialogues + 1),
        speakers=map_array(folder / paths.speakers, counts.utterances),
        tokens={s: map_array(folder / paths.tokens(s), counts.ids[s]) for s in streams},
        offsets={s: map_array(folder / paths.offsets(s), counts.utterances + 1) for s in streams},
    )


def map_array(path: Path, length: int) -> Ints:
    """A read-only view of a .npy file that should hold this many whole numbers.

    NumPy's own maps keep their files open, and 128 parts would use up the usual limit of 1,024.
    Arrow's map outlives its file descriptor.
    """
    try:
        with pa.memory_map(str(path)) as file:
            np.lib.format.read_magic(file)
            _, _, dtype = np.lib.format.read_array_header_1_0(file)
            array: Ints = np.frombuffer(file.read_buffer(), dtype)
    except (OSError, ValueError) as error:
        raise damaged(path, error) from error
    if len(array) != length:
        raise damaged(path, f"it holds {len(array):,} numbers, and the manifest says {length:,}")
    return array


def damaged(path: Path, cause: object) -> CoarsenError:
    return CoarsenError(
        f"{path} cannot be read: {cause}. Check the data set with `coarsen verify`."
    )
