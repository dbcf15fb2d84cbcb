"""Gather sequences into parts, fit each part's into rows, and write its arrays.

A part closes after a fixed number of tokens. So memory stays flat, and the rows depend only on the
order of the dialogues, not on the workers or on how the data set is cut into files.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from coarsen.core.ragged import Ints, offsets_of
from coarsen.packing.best_fit import best_fit
from coarsen.packing.sequences import Sequences
from coarsen.store.layout import id_dtype
from coarsen.store.packed import KIND_NAMES, PADDING, PackedPart, array_path

PART_TOKENS = 1 << 22
FEWEST_ROWS = 64
"""A part ends with a row that is not full, so it must have many, however long they are."""


class PartWriter:
    def __init__(self, folder: Path, context: int, vocabulary: int, pad_id: int) -> None:
        self._folder, self._context = folder, context
        self._dtype, self._pad = id_dtype(vocabulary), np.int32(pad_id).tobytes()

    def write_split(self, split: str, dialogues: Iterable[Sequences]) -> list[PackedPart]:
        parts = enumerate(self._gather(dialogues))
        return [self._write_part(split, number, part) for number, part in parts]

    def _gather(self, dialogues: Iterable[Sequences]) -> Iterator[list[Sequences]]:
        part, tokens = [], 0
        for dialogue in dialogues:
            part.append(dialogue)
            tokens += sum(map(len, dialogue.kinds))
            if tokens >= max(PART_TOKENS, FEWEST_ROWS * self._context):
                yield part
                part, tokens = [], 0
        if part:
            yield part

    def _write_part(self, split: str, number: int, dialogues: list[Sequences]) -> PackedPart:
        ids = [each for dialogue in dialogues for each in dialogue.ids]
        kinds = [each for dialogue in dialogues for each in dialogue.kinds]
        owners = np.array([dialogue.dialogue_id for dialogue in dialogues for _ in dialogue.ids])
        lengths = np.array([*map(len, kinds)])
        rows = best_fit(lengths, self._context)
        order = [sequence for row in rows for sequence in row]
        arrays = {
            "ids": self._lay_out(rows, ids, self._pad).view(np.int32).astype(self._dtype),
            "kinds": self._lay_out(rows, kinds, bytes([PADDING])),
            "offsets": offsets_of([*map(len, rows)]).astype("<i8"),
            "lengths": lengths[order].astype("<i4"),
            "dialogue_ids": owners[order].astype("<i8"),
        }
        for name, array in arrays.items():
            save_array(self._folder / array_path(split, number, name), array)
        tokens = {
            name: int(np.count_nonzero(arrays["kinds"] == kind))
            for kind, name in enumerate(KIND_NAMES)
        }
        return PackedPart(len(rows), len(order), len(dialogues), tokens)

    def _lay_out(
        self, rows: list[list[int]], sequences: list[bytes] | list[bytearray], pad: bytes
    ) -> Ints:
        """The rows' bytes as [row, byte]."""
        padding = pad * self._context
        laid = bytearray()
        for row in rows:
            filled = b"".join([sequences[number] for number in row])
            laid += filled + padding[len(filled) :]
        return np.frombuffer(laid, np.uint8).reshape(len(rows), -1)


def save_array(path: Path, array: Ints) -> None:
    """Not `np.save`, whose error on a full disk does not say so."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.data)
