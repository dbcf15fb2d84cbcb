"""Turn rows into the arrays' ids, each utterance's between its markers, and write them."""

from itertools import product
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from coarsen.core.corpora import SPEAKER_MARKERS, Corpus
from coarsen.core.ragged import Ints, offsets_of, ranges
from coarsen.store.columns import as_numpy, lengths_of
from coarsen.store.layout import UNK_ID, id_dtype, reserved_tokens


class Markers(NamedTuple):
    """The ids of the markers on one side of each utterance, end to end."""

    ids: Ints
    lengths: Ints


class Packed(NamedTuple):
    ids: Ints
    lengths: Ints
    """Of each utterance, with its markers."""


def markers_around(rows: pa.RecordBatch, corpus: Corpus) -> tuple[Markers, Markers]:
    """Return the opening and the closing markers of rows that hold whole dialogues."""
    ends_dialogue = np.append(as_numpy(rows["utterance"])[1:] == 0, True)
    ends_turn = np.append(np.diff(as_numpy(rows["turn"])) != 0, True) | ends_dialogue
    speakers = as_numpy(rows["speaker"]).clip(0, len(SPEAKER_MARKERS) - 1)
    openings = [corpus.opening(speaker) for speaker in range(len(SPEAKER_MARKERS))]
    closings = [
        corpus.closing(ends_turn=turn, ends_dialogue=dialogue)
        for turn, dialogue in product((False, True), repeat=2)
    ]
    endings = 2 * ends_turn + ends_dialogue
    return _choose(openings, speakers, corpus), _choose(closings, endings, corpus)


def _choose(choices: list[tuple[str, ...]], chosen: Ints, corpus: Corpus) -> Markers:
    reserved = reserved_tokens(corpus)
    ids = np.array([reserved.index(marker) for choice in choices for marker in choice], int)
    sizes = np.array(list(map(len, choices)))
    return Markers(ids[ranges(offsets_of(sizes)[chosen], sizes[chosen])], sizes[chosen])


def encode(tokens: pa.DictionaryArray, vocabulary: pa.Array, corpus: Corpus) -> Ints:
    """Return the ids. A token is <unk> if it has no id, or if it only spells a reserved one."""
    first = len(reserved_tokens(corpus))
    found = pc.index_in(tokens.dictionary, value_set=vocabulary[first:])
    ids = np.full(len(found), UNK_ID, id_dtype(len(vocabulary)))
    ids[as_numpy(pc.indices_nonzero(found.is_valid()))] = as_numpy(found.drop_null()) + first
    encoded: Ints = ids.take(as_numpy(tokens.indices))
    return encoded


def pack(
    column: pa.ListArray, markers: tuple[Markers, Markers], vocabulary: pa.Array, corpus: Corpus
) -> Packed:
    opening, closing = markers
    body = encode(column.flatten().dictionary_encode(), vocabulary, corpus)
    lengths = opening.lengths + lengths_of(column) + closing.lengths
    offsets = offsets_of(lengths)
    ids = np.zeros(offsets[-1], body.dtype)
    ids[ranges(offsets[:-1], opening.lengths)] = opening.ids
    ids[ranges(offsets[1:] - closing.lengths, closing.lengths)] = closing.ids
    ids[ids == 0] = body  # No marker has the id 0, so the gaps are just the tokens' places.
    return Packed(ids, lengths)


class ArrayWriter:
    def __init__(self, file: BinaryIO, dtype: str) -> None:
        self._file = file
        self._dtype = dtype
        self.length = 0
        self.append([])

    def append(self, values: ArrayLike) -> None:
        array = np.ascontiguousarray(values, self._dtype)
        self.length += len(array)
        # NumPy pads the header so that a longer shape takes no more room.
        header = {"descr": self._dtype, "fortran_order": False, "shape": (self.length,)}
        self._file.seek(0)
        np.lib.format.write_array_header_1_0(self._file, header)
        self._file.seek(0, 2)
        self._file.write(array.data)


class OffsetsWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._array = ArrayWriter(file, "<i8")
        self._array.append([0])
        self._end = 0
        self.count = 0

    def append(self, lengths: Ints) -> None:
        self._array.append(self._end + np.cumsum(lengths, dtype=np.int64))
        self._end += int(lengths.sum(dtype=np.int64))
        self.count += len(lengths)
