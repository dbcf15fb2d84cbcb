"""Checking that a part's arrays and Parquet rows say the same, as its manifest says."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from coarsen.core.corpora import Corpus
from coarsen.core.ragged import Ints
from coarsen.store.arrays import markers_around, pack
from coarsen.store.columns import as_numpy, dialogue_offsets, joined, lengths_of
from coarsen.store.layout import WORDS, PartPaths, column_of, id_dtype, vocabulary_path
from coarsen.store.manifest import Part
from coarsen.store.vocabulary import read_vocabulary

_BATCH_ROWS = 65_536


class Damage(Exception):
    """Its text starts with the name of the damaged file."""


def require(holds: object, name: str, fault: str) -> None:
    if not holds:
        raise Damage(f"{name} {fault}")


class PartCheck:
    def __init__(
        self,
        path_of: Callable[[str], Path],
        corpus: Corpus,
        sizes: dict[str, int],
        schema: pa.Schema,
        paths: PartPaths,
        part: Part,
    ) -> None:
        """`sizes` has the number of ids that each stream had when the part was written."""
        self._path_of, self._corpus, self._paths, self._part = path_of, corpus, paths, part
        self._schema = schema
        self._vocabularies = {
            stream: read_vocabulary(path_of(vocabulary_path(stream))).tokens[:size]
            for stream, size in sizes.items()
        }

    def run(self) -> None:
        """Raise at the first damage, since later checks rely on earlier ones."""
        paths, part = self._paths, self._part
        self._dialogues = self._load_offsets(paths.dialogues, part.dialogues, part.utterances)
        self._speakers = self._load(paths.speakers, "<i4", part.utterances)
        self._ids = {stream: self._load_ids(stream) for stream in self._vocabularies}
        self._offsets = {
            stream: self._load_offsets(paths.offsets(stream), part.utterances, part.ids[stream])
            for stream in self._vocabularies
        }
        try:
            first = 0
            for rows in self._rows():
                self._check_rows(rows)
                self._check_arrays(rows, first)
                first += rows.num_rows
        except (pa.ArrowException, OSError) as error:
            raise Damage(f"{paths.parquet} cannot be read as Parquet") from error

    def _load(self, name: str, dtype: str, length: int) -> Ints:
        try:
            array: Ints = np.load(self._path_of(name), mmap_mode="r")
        except (ValueError, EOFError) as error:
            raise Damage(f"{name} cannot be read as an array") from error
        require(array.dtype == dtype, name, f"holds {array.dtype}, not {np.dtype(dtype)}")
        require(array.shape == (length,), name, f"holds {array.size:,} numbers, not {length:,}")
        return array

    def _load_offsets(self, name: str, count: int, end: int) -> Ints:
        offsets = self._load(name, "<i8", count + 1)
        rises = offsets[0] == 0 and offsets[-1] == end and (offsets[1:] > offsets[:-1]).all()
        require(rises, name, f"holds offsets that do not rise from 0 to {end:,}")
        return offsets

    def _load_ids(self, stream: str) -> Ints:
        name, size = self._paths.tokens(stream), len(self._vocabularies[stream])
        ids = self._load(name, id_dtype(size), self._part.ids[stream])
        in_range = ids.min(initial=1) > 0 and ids.max(initial=1) < size
        require(in_range, name, f"holds an id outside the range 1 to {size - 1:,}")
        return ids

    def _rows(self) -> Iterator[pa.RecordBatch]:
        """Yield the rows in runs of whole dialogues, however the row groups lie."""
        name, schema = self._paths.parquet, self._schema
        with self._path_of(name).open("rb") as file:
            parquet = pq.ParquetFile(file)
            require(parquet.schema_arrow == schema, name, "lacks the format's columns")
            count, expected = parquet.metadata.num_rows, self._part.utterances
            require(count == expected, name, f"holds {count:,} rows, not {expected:,}")
            rest: list[pa.RecordBatch] = []
            for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
                rows = joined([*rest, batch])
                last = dialogue_offsets(rows)[-2:][0]
                rest = [rows[last:]]
                if last:
                    yield rows[:last]
            yield from rest

    def _check_rows(self, rows: pa.RecordBatch) -> None:
        name, words = self._paths.parquet, lengths_of(rows["tokens"])
        require((words == lengths_of(rows["tags"])).all(), name, "has tags out of step with tokens")
        for stream in self._vocabularies.keys() - {WORDS}:
            sizes, sources = lengths_of(rows[stream]), rows[f"{stream}_source"]
            require((sizes == lengths_of(sources)).all(), name, f"has {stream}_source out of step")
            positions = as_numpy(sources.flatten().flatten())
            ends = words.repeat(sizes).repeat(lengths_of(sources.flatten()))
            inside = ((positions >= 0) & (positions < ends)).all()
            require(inside, name, f"has a position in {stream}_source outside its utterance")

    def _check_arrays(self, rows: pa.RecordBatch, first: int) -> None:
        paths, stop = self._paths, first + rows.num_rows
        start, end = self._dialogues.searchsorted([first, stop])
        self._compare(
            paths.dialogues, self._dialogues[start : end + 1], first + dialogue_offsets(rows)
        )
        self._compare(paths.speakers, self._speakers[first:stop], as_numpy(rows["speaker"]))
        markers = markers_around(rows, self._corpus)
        for stream, vocabulary in self._vocabularies.items():
            packed = pack(rows[column_of(stream)], markers, vocabulary, self._corpus)
            offsets = self._offsets[stream][first : stop + 1]
            ids = self._ids[stream][offsets[0] : offsets[-1]]
            self._compare(paths.offsets(stream), np.diff(offsets), packed.lengths)
            self._compare(paths.tokens(stream), ids, packed.ids)

    def _compare(self, name: str, stored: Ints, from_rows: Ints) -> None:
        require(
            np.array_equal(stored, from_rows), name, f"is out of step with {self._paths.parquet}"
        )
