"""One split of a built data set, read in place."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import index as as_index
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.ragged import Ints, offsets_of
from coarsen.loaders.batches import FEWEST_TOKENS, Batch, Grid, cut
from coarsen.loaders.checks import require_at_least
from coarsen.store import layout
from coarsen.store.manifest import read_manifest
from coarsen.store.mapping import MappedPart, Span, damaged, gather, joined, map_part

# A part takes up to 8 maps and Linux allows a process 65,530, so three splits fit with room over.
MAPPED_PARTS = 2048


class Dataset:
    """The dialogues of one split. Opening reads the manifest; arrays are mapped on first use."""

    def __init__(self, path: StrPath, split: str = "train") -> None:
        self._manifest = read_manifest(path)
        self.path = Path(path).resolve()
        self.split = split
        self.corpus = self._manifest.corpus.name
        self.markers = self._manifest.corpus.markers
        self.streams = self._manifest.streams
        self.fingerprint = self._manifest.fingerprint
        if not self._manifest.splits.get(split):
            cause = f"an empty {split} split" if split in layout.SPLITS else f"no split {split!r}"
            filled = ", ".join(name for name in layout.SPLITS if self._manifest.splits[name])
            raise CoarsenError(f"{path} has {cause}. The splits with dialogues are: {filled}.")
        self._parts = self._manifest.parts(split)
        self._part_starts = offsets_of([counts.dialogues for _, counts in self._parts])
        self._stamp = self._manifest_stamp()
        self._part = lru_cache(MAPPED_PARTS)(self._map_part)
        self._vocabularies: dict[str, tuple[str, ...]] = {}

    def __repr__(self) -> str:
        return f"Dataset({str(self.path)!r}, split={self.split!r})"

    def __getstate__(self) -> tuple[Path, str, str]:
        return self.path, self.split, self.fingerprint

    def __setstate__(self, state: tuple[Path, str, str]) -> None:
        path, split, fingerprint = state
        Dataset.__init__(self, path, split)
        if self.fingerprint != fingerprint:
            raise _replaced(path)

    def __len__(self) -> int:
        return int(self._part_starts[-1])

    def __iter__(self) -> Iterator[Batch]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Batch:
        """One dialogue. Its ids and speakers are read-only views of the files."""
        [(part, first, end)] = self._locate(self._checked([as_index(index)]))
        dialogue = {"speakers": np.asarray(part.speakers[first:end])}
        for stream, offsets in part.offsets.items():
            dialogue[stream] = np.asarray(part.tokens[stream][offsets[first] : offsets[end]])
            dialogue[f"{stream}_lengths"] = np.diff(offsets[first : end + 1])
        return dialogue

    def batch(
        self,
        indices: Sequence[int] | Ints,
        *,
        streams: Sequence[str] | None = None,
        flat: bool = False,
        max_utterances: int | None = None,
        max_tokens: int | None = None,
    ) -> Batch:
        """These dialogues as int32 arrays, padded with zeros.

        A stream is [dialogue, utterance, token], or [dialogue, token] if `flat`. Every stream
        keeps the same last `max_utterances` utterances, each of at most `max_tokens` ids.
        """
        require_at_least(1, max_utterances=max_utterances)
        require_at_least(FEWEST_TOKENS, max_tokens=max_tokens)
        checked = self._checked(indices)
        spans = self._locate(checked, max_utterances)
        utterances = np.array([end - first for _, first, end in spans], np.int32)
        speakers = joined([part.speakers[first:end] for part, first, end in spans])
        grid = Grid(utterances)
        batch = {
            "indices": checked.astype(np.int32),
            "utterances": utterances,
            "speakers": grid.spread(speakers),
        }
        names = [streams] if isinstance(streams, str) else streams or self.streams
        for stream in map(self._stream, names):
            ids, lengths = gather(spans, stream)
            if max_tokens:
                ids, lengths = cut(ids, lengths, max_tokens, stream, self._manifest.corpus)
            batch[stream] = grid.flat(ids, lengths) if flat else grid.nested(ids, lengths)
            batch[f"{stream}_lengths"] = grid.spread(lengths)
        return batch

    def lengths(self, unit: str = "tokens") -> Ints:
        """Each dialogue's number of `utterances`, or of word `tokens` with their markers."""
        if unit not in ("tokens", "utterances"):
            raise CoarsenError(f"There is no unit {unit!r}. Choose from: tokens, utterances.")
        lengths = []
        for part in map(self._part, range(len(self._parts))):
            bounds = np.asarray(part.dialogues)
            if unit == "tokens":
                bounds = np.asarray(part.offsets[layout.WORDS])[bounds]
            lengths.append(np.diff(bounds))
        return np.concatenate(lengths)

    def vocabulary(self, stream: str = layout.WORDS) -> tuple[str, ...]:
        """The stream's tokens, in the order of their ids."""
        if stream not in self._vocabularies:
            path = self.path / layout.vocabulary_path(self._stream(stream))
            self._refuse_if_replaced()
            try:
                table = pq.ParquetFile(path).read(["token"])
            except (OSError, ValueError) as error:
                raise damaged(path, error) from error
            self._vocabularies[stream] = tuple(table["token"].to_pylist())
        return self._vocabularies[stream]

    def decode(self, ids: ArrayLike, stream: str = layout.WORDS) -> list[str]:
        """The tokens that these ids stand for, in reading order and without the padding."""
        tokens = self.vocabulary(stream)
        flat = np.asarray(ids).ravel()
        if len(stray := flat[(flat < 0) | (flat >= len(tokens))]):
            raise CoarsenError(
                f"{stray[0]} is not an id of {stream}, which runs from 0 to {len(tokens) - 1}. "
                "Name the stream that the ids came from."
            )
        return [tokens[id_] for id_ in flat[flat != layout.PAD_ID].tolist()]

    def _stream(self, name: str) -> str:
        if (stream := layout.stream_of(name)) not in self.streams:
            raise CoarsenError(
                f"{self.path} has no stream {name!r}. Choose from: {', '.join(self.streams)}."
            )
        return stream

    def _checked(self, indices: Sequence[int] | Ints) -> Ints:
        array = np.asarray(indices)
        if array.ndim != 1 or not len(array) or array.dtype.kind not in "iu":
            raise CoarsenError("A batch needs a list of one or more dialogue numbers.")
        if len(stray := array[(array < -len(self)) | (array >= len(self))]):
            raise IndexError(f"{self} has {len(self):,} dialogues, and none numbered {stray[0]}.")
        return array.astype(np.int64) % len(self)

    def _locate(self, indices: Ints, keep: int | None = None) -> list[Span]:
        numbers = np.searchsorted(self._part_starts, indices, side="right") - 1
        rows = indices - self._part_starts[numbers]
        spans = []
        for part, row in zip(map(self._part, numbers.tolist()), rows.tolist(), strict=True):
            first, end = part.dialogues[row], part.dialogues[row + 1]
            spans.append((part, max(first, end - keep) if keep else first, end))
        return spans

    def _map_part(self, number: int) -> MappedPart:
        self._refuse_if_replaced()
        return map_part(self.path, *self._parts[number], self.streams)

    def _manifest_stamp(self) -> int | None:
        path = self.path / layout.MANIFEST
        return path.stat().st_mtime_ns if path.exists() else None

    def _refuse_if_replaced(self) -> None:
        """Files are opened late, so a rebuild in the meantime would mix two vocabularies."""
        if self._manifest_stamp() != self._stamp and read_manifest(self.path) != self._manifest:
            raise _replaced(self.path)


def _replaced(path: Path) -> CoarsenError:
    return CoarsenError(f"{path} was built again after it was opened. Open it anew.")
