"""One split of a packed folder, read in place."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial
from operator import index as as_index
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coarsen.core.errors import CoarsenError, import_extra
from coarsen.core.paths import StrPath
from coarsen.core.ragged import Ints, offsets_of, ranges
from coarsen.store import packed
from coarsen.store.packed_rows import Rows, Spelling, map_rows
from coarsen.store.snapshot import replaced

NO_LOSS = -100
# A part takes 5 maps and Linux allows a process 65,530, so three splits fit with room over.
_MAPPED_PARTS = 2048
_PER_TOKEN = ("input_ids", "labels", "position_ids", "token_kinds")


class Packed:
    """The rows of one split that `coarsen pack` wrote.

    `[i]` is a dictionary of int64 arrays. Four are `context` long: `input_ids`; `labels`, which
    are unshifted, and -100 wherever there is no loss; `position_ids`, from 0 in each dialogue and
    again in the padding; and `token_kinds`, each one of PADDING, CONTEXT, PLAN, REPLY and PROMPT.
    `lengths` and `dialogue_ids` have an entry for each dialogue in the row.

    Args:
        path: The packed folder, or its URL.
        split: `train`, `validation` or `test`.

    Attributes:
        context: The length of a row.
        model: The name of the model that the rows are for.
        fingerprint: It changes with any number in the rows.
    """

    PADDING, CONTEXT, PLAN, REPLY, PROMPT = range(len(packed.KIND_NAMES))

    def __init__(self, path: StrPath, split: str = "train") -> None:
        self._snapshot = packed.open_packed(path)
        manifest = self._snapshot.manifest
        if not manifest.splits.get(split):
            cause = f"an empty {split} split" if split in manifest.splits else f"no split {split!r}"
            filled = ", ".join(name for name, parts in manifest.splits.items() if parts)
            raise CoarsenError(
                f"{self._snapshot.label} has {cause}. The splits with rows are: {filled}."
            )
        self.split, self.context, self.model = split, manifest.context, manifest.model
        self.fingerprint = manifest.fingerprint
        self._part_starts = offsets_of([part.rows for part in manifest.splits[split]])
        self._part = lru_cache(_MAPPED_PARTS)(partial(map_rows, self._snapshot, split))

    def __repr__(self) -> str:
        return f"Packed({self._snapshot.label!r}, split={self.split!r})"

    def __getstate__(self) -> tuple[Path | str, str, str]:
        return self._snapshot.location, self.split, self.fingerprint

    def __setstate__(self, state: tuple[Path | str, str, str]) -> None:
        location, split, fingerprint = state
        Packed.__init__(self, location, split)
        if self.fingerprint != fingerprint:
            raise replaced(self._snapshot.label)

    def __len__(self) -> int:
        return int(self._part_starts[-1])

    def __iter__(self) -> Iterator[dict[str, Ints]]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> dict[str, Ints]:
        part, row = self._locate(as_index(index))
        ids, kinds = part.ids[row].astype(np.int64), part.kinds[row].astype(np.int64)
        lengths = part.lengths[part.sequences(row)].astype(np.int64)
        with_padding = np.append(lengths, self.context - lengths.sum())
        return {
            "input_ids": ids,
            "labels": np.where(kinds >= packed.PLAN, ids, NO_LOSS),
            "position_ids": ranges(np.zeros_like(with_padding), with_padding),
            "token_kinds": kinds,
            "lengths": lengths,
            "dialogue_ids": part.dialogue_ids[part.sequences(row)].astype(np.int64),
        }

    def batch(self, indices: Sequence[int] | Ints) -> dict[str, Ints]:
        """Stack some rows, as the loaders do.

        Args:
            indices: The rows' numbers.

        Returns:
            int32 arrays: `indices`, and as [row, context] the four that are `context` long.
        """
        numbers = np.asarray(indices)
        if numbers.ndim != 1 or not len(numbers) or numbers.dtype.kind not in "iu":
            raise CoarsenError("A batch needs a list of one or more row numbers.")
        rows = [self[number] for number in numbers.tolist()]
        stacked = {name: np.array([row[name] for row in rows], np.int32) for name in _PER_TOKEN}
        return {"indices": (numbers.astype(np.int64) % len(self)).astype(np.int32), **stacked}

    def lengths(self, unit: str = "tokens") -> Ints:
        """Count what each row holds.

        Args:
            unit: `tokens`, without the padding, or `dialogues`.
        """
        if unit not in ("tokens", "dialogues"):
            raise CoarsenError(f"There is no unit {unit!r}. Choose from: tokens, dialogues.")
        parts = map(self._part, range(len(self._part_starts) - 1))
        return np.concatenate(
            [p.filled() if unit == "tokens" else np.diff(p.offsets) for p in parts]
        )

    def to_dataset(self) -> Any:
        """Return the rows as a `datasets.Dataset`, which TRL's `SFTTrainer` asks for.

        It has `input_ids`, `labels` and `seq_lengths`, whose last entry is any padding, and it
        lies in the cache folder of `datasets`.
        """
        datasets = import_extra("datasets", "finetune")
        numbers = datasets.Sequence(datasets.Value("int32"))
        features = datasets.Features(dict.fromkeys(("input_ids", "labels", "seq_lengths"), numbers))
        return datasets.Dataset.from_generator(_list_examples, features, gen_kwargs={"rows": self})

    def decode(self, ids: ArrayLike) -> str:
        """Spell out ids as text, with no need of the model's tokenizer.

        Args:
            ids: Input ids or labels. -100 is passed over.
        """
        flat = np.asarray(ids, np.int64).ravel()
        flat = flat[flat != NO_LOSS]
        if len(stray := flat[(flat < 0) | (flat >= self._snapshot.manifest.vocabulary)]):
            raise CoarsenError(f"{stray[0]} is not an id of {self.model}. Give ids from its rows.")
        return self._spelling.text(flat)

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling(self._snapshot)

    def _locate(self, index: int) -> tuple[Rows, int]:
        if not -len(self) <= index < len(self):
            raise IndexError(f"{self} has {len(self):,} rows, and none numbered {index}.")
        index %= len(self)
        number = int(np.searchsorted(self._part_starts, index, side="right")) - 1
        return self._part(number), index - int(self._part_starts[number])


def _list_examples(rows: Packed) -> Iterator[dict[str, Ints]]:
    for row in rows:
        lengths = np.diff(np.flatnonzero(row["position_ids"] == 0), append=rows.context)
        yield {"input_ids": row["input_ids"], "labels": row["labels"], "seq_lengths": lengths}
