"""The arrays of one part, written and counted a row group at a time."""

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from coarsen.core.corpora import Corpus
from coarsen.core.ragged import Ints, offsets_of
from coarsen.store.columns import as_numpy, dialogue_offsets
from coarsen.store.encoding import Packed, markers_around, pack
from coarsen.store.layout import UNK_ID, PartPaths, column_of, id_dtype, reserved_tokens
from coarsen.store.manifest import Part
from coarsen.store.npy import ArrayWriter, OffsetsWriter


class PartArrays:
    def __init__(
        self,
        files: Mapping[str, BinaryIO],
        paths: PartPaths,
        vocabularies: dict[str, pa.Array],
        corpus: Corpus,
    ) -> None:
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
        """`rows` holds whole dialogues."""
        dialogues = dialogue_offsets(rows)
        self._dialogues.append(np.diff(dialogues))
        self._speakers.append(as_numpy(rows["speaker"]))
        markers = markers_around(rows, self._corpus)
        for stream, vocabulary in self._vocabularies.items():
            packed = pack(rows[column_of(stream)], markers, vocabulary, self._corpus)
            self._ids[stream].append(packed.ids)
            self._offsets[stream].append(packed.lengths)
            self._count_reserved(stream, packed, dialogues)

    def part(self, run: int) -> Part:
        ids = {stream: writer.length for stream, writer in self._ids.items()}
        counts = {stream: reserved[0].tolist() for stream, reserved in self._reserved.items()}
        return Part(
            dialogues=self._dialogues.count,
            utterances=self._speakers.length,
            ids=ids,
            tokens={stream: ids[stream] - sum(counts[stream][UNK_ID + 1 :]) for stream in ids},
            unknown={stream: counts[stream][UNK_ID] for stream in ids},
            run=run,
        )

    def reserved_counts(self) -> dict[str, list[list[int]]]:
        return {stream: counts.tolist() for stream, counts in self._reserved.items()}

    def _count_reserved(self, stream: str, packed: Packed, dialogues: Ints) -> None:
        """<unk> can be counted only now that the vocabulary is known."""
        starts = offsets_of(packed.lengths)[dialogues[:-1]]
        occurrences, in_dialogues = self._reserved[stream]
        for reserved_id in range(UNK_ID, len(occurrences)):
            found = packed.ids == reserved_id
            occurrences[reserved_id] += np.count_nonzero(found)
            in_dialogues[reserved_id] += np.logical_or.reduceat(found, starts).sum()
