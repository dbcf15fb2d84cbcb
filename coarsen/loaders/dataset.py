"""One split of a built data set, read in place."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import lru_cache
from hashlib import sha256
from operator import index as as_index
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.ragged import Ints, offsets_of
from coarsen.loaders.batches import FEWEST_TOKENS, Batch, Grid, cut, require_at_least
from coarsen.store import layout
from coarsen.store.mapping import Span, gather, join_views, map_part
from coarsen.store.rows import find_bad_dialogues, read_tokens
from coarsen.store.snapshot import open_data_set, replaced

# Linux allows a process 65,530 maps, so three splits fit with room over.
MAPPED_FILES = 16_384
_State = tuple[Path | str, str, str, int, str, dict[str, int]]


class Dataset:
    """The dialogues of one split. Opening reads the manifest; arrays are mapped on first use.

    Args:
        path: The data set's folder or URL.
        split: `train`, `validation` or `test`.
    """

    def __init__(self, path: StrPath, split: str = "train") -> None:
        self._snapshot = snapshot = open_data_set(path)
        self._manifest = manifest = snapshot.manifest
        self.path = snapshot.location
        self.split = split
        self.corpus = manifest.corpus.name
        self.markers = manifest.corpus.markers
        self.streams = manifest.streams
        self.fingerprint = manifest.fingerprint
        if not manifest.splits.get(split):
            cause = f"an empty {split} split" if split in layout.SPLITS else f"no split {split!r}"
            filled = ", ".join(name for name in layout.SPLITS if manifest.splits[name])
            raise CoarsenError(
                f"{snapshot.label} has {cause}. The splits with dialogues are: {filled}."
            )
        self._use_parts(len(manifest.splits[split]))
        self._sizes = manifest.vocabularies
        self._vocabularies: dict[str, tuple[str, ...]] = {}

    def _use_parts(self, count: int) -> None:
        snapshot, parts = self._snapshot, self._manifest.parts(self.split)[:count]
        self._parts = parts
        self._part_starts = offsets_of([counts.dialogues for _, counts in parts])
        kept_mapped = max(1, MAPPED_FILES // (2 + 2 * len(self.streams)))
        self._part = lru_cache(kept_mapped)(lambda number: map_part(snapshot, *parts[number]))

    def __repr__(self) -> str:
        where = self.path if isinstance(self.path, Path) else self._snapshot.label
        return f"Dataset({str(where)!r}, split={self.split!r})"

    def __getstate__(self) -> _State:
        parts, digest = len(self._parts), self._digest_files()
        return self.path, self.split, self.fingerprint, parts, digest, self._sizes

    def __setstate__(self, state: _State) -> None:
        """Open the same parts again, as a loader's worker must, even if more were appended."""
        path, split, fingerprint, count, digest, sizes = state
        Dataset.__init__(self, path, split)
        self._use_parts(count)
        if self._digest_files() != digest:
            raise replaced(self._snapshot.label)
        self.fingerprint, self._sizes = fingerprint, sizes

    def _digest_files(self) -> str:
        names = [name for paths, _ in self._parts for name in paths.files(self.streams)]
        return sha256("".join(self._manifest.files[name] for name in names).encode()).hexdigest()

    def __len__(self) -> int:
        return int(self._part_starts[-1])

    def __iter__(self) -> Iterator[Batch]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Batch:
        """Give one dialogue. Its ids and speakers are read-only views of the files.

        Args:
            index: The dialogue's number in the split, from 0.
        """
        [(part, first, end)] = self._locate(self._check_indices([as_index(index)]))
        dialogue = {"speakers": np.asarray(part.speakers[first:end])}
        for stream in self.streams:
            offsets = part.offsets[stream]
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
        """Gather dialogues into int32 arrays, padded with zeros.

        Args:
            indices: The dialogues' numbers in the split.
            streams: The streams to give. By default, all.
            flat: Whether a stream is [dialogue, token], and not [dialogue, utterance, token].
            max_utterances: Keep only so many of each dialogue's last utterances.
            max_tokens: Shorten each utterance of each stream to so many ids, 4 or more.
        """
        require_at_least(1, max_utterances=max_utterances)
        require_at_least(FEWEST_TOKENS, max_tokens=max_tokens)
        checked = self._check_indices(indices)
        spans = self._locate(checked, max_utterances)
        utterances = np.array([end - first for _, first, end in spans], np.int32)
        speakers = join_views([part.speakers[first:end] for part, first, end in spans])
        grid = Grid(utterances)
        batch = {
            "indices": checked.astype(np.int32),
            "utterances": utterances,
            "speakers": grid.spread(speakers),
        }
        names = [streams] if isinstance(streams, str) else streams or self.streams
        for stream in map(self._find_stream, names):
            ids, lengths = gather(spans, stream)
            if max_tokens:
                closing = self._manifest.stream(stream).closing
                ids, lengths = cut(ids, lengths, max_tokens, closing, self._manifest.corpus)
            batch[stream] = grid.flat(ids, lengths) if flat else grid.nested(ids, lengths)
            batch[f"{stream}_lengths"] = grid.spread(lengths)
        return batch

    def lengths(self, unit: str = "tokens") -> Ints:
        """Measure every dialogue.

        Args:
            unit: `tokens` for its words with their markers, or `utterances`.
        """
        if unit not in ("tokens", "utterances"):
            raise CoarsenError(f"There is no unit {unit!r}. Choose from: tokens, utterances.")
        lengths = []
        for part in map(self._part, range(len(self._parts))):
            bounds = np.asarray(part.dialogues)
            if unit == "tokens":
                bounds = np.asarray(part.offsets[layout.WORDS])[bounds]
            lengths.append(np.diff(bounds))
        return np.concatenate(lengths)

    def with_bad_replies(self) -> Ints:
        """List the numbers of the dialogues with a reply of weight 0, such as a rejected one."""
        numbers = [
            start + place
            for start, part in zip(self._part_starts.tolist(), self._parts, strict=False)
            for place in find_bad_dialogues(self._snapshot, part)
        ]
        return np.array(numbers, np.intp)

    def vocabulary(self, stream: str = layout.WORDS) -> tuple[str, ...]:
        """List a stream's tokens, in the order of their ids.

        Args:
            stream: One of `streams`.
        """
        if stream not in self._vocabularies:
            name = self._find_stream(stream)
            try:
                tokens = read_tokens(self._snapshot, name)
            except CoarsenError:  # An append may have added ids. A copy opens these parts anew.
                tokens = read_tokens(copy(self)._snapshot, name)
            self._vocabularies[stream] = tokens[: self._sizes[name]]
        return self._vocabularies[stream]

    def decode(self, ids: ArrayLike, stream: str = layout.WORDS) -> list[str]:
        """Turn ids into their tokens, in reading order and without the padding.

        Args:
            ids: A list or an array of any shape.
            stream: The stream that they came from.
        """
        tokens = self.vocabulary(stream)
        flat = np.asarray(ids).ravel()
        if len(stray := flat[(flat < 0) | (flat >= len(tokens))]):
            raise CoarsenError(
                f"{stray[0]} is not an id of {stream}, which runs from 0 to {len(tokens) - 1}. "
                "Name the stream that the ids came from."
            )
        return [tokens[id_] for id_ in flat[flat != layout.PAD_ID].tolist()]

    def _find_stream(self, name: str) -> str:
        if (stream := layout.stream_of(name)) not in self.streams:
            raise CoarsenError(
                f"{self._snapshot.label} has no stream {name!r}. "
                f"Choose from: {', '.join(self.streams)}."
            )
        return stream

    def _check_indices(self, indices: Sequence[int] | Ints) -> Ints:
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
