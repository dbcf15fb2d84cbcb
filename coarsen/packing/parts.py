"""Gather sequences into parts, fit each part's into rows, and write the packed folder.

A part closes after a fixed number of tokens. So memory stays flat, and the rows depend only on the
order of the dialogues, not on the workers or on how the data set is cut into files. Each finished
part leaves a record, from which a stopped run goes on.
"""

import csv
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import asdict

from coarsen.core.ragged import Ints, offsets_of
from coarsen.packing.sequences import Job, Sequences
from coarsen.store import packed
from coarsen.store.hashes import file_sha256
from coarsen.store.layout import MANIFEST, SPLITS, id_dtype
from coarsen.store.packed import PackAccount, PackedManifest, PackedPart, Packing, array_path

PART_TOKENS = 1 << 22
FEWEST_ROWS = 64
"""A part ends with a row that is not full, so it must have many, however long they are."""
_EXAMPLES = 5
_TOTALS = {
    "replies": "replies",
    "learned_replies": "learned_replies",
    "own_sequences": "own_sequences",
    "cut": "is_cut",
}


class Finished(msgspec.Struct):
    """The record of a run of dialogues. A split's last may have given no row."""

    part: PackedPart | None
    files: dict[str, str]
    totals: dict[str, int]
    left_out: list[tuple[int, str, str, int]]
    """A dialogue's id, a unit, a reason and a count."""


class FolderWriter:
    def __init__(self, work: Path, job: Job) -> None:
        self.folder, self._work, self._job = work / "staged", work, job

    def resume(self, split: str) -> tuple[int, int]:
        """Return how many parts of a split are finished and whole, and their dialogues."""
        sizes = [each.totals["dialogues"] for each in takewhile(self._is_whole, self._read(split))]
        return len(sizes), sum(sizes)

    def write_split(self, split: str, first: int, dialogues: Iterable[Sequences]) -> None:
        """Write the parts from number `first` on."""
        for number, gathered in enumerate(self._gather(dialogues), first):
            packed_ones = [dialogue for dialogue in gathered if dialogue.ids]
            part = self._write_part(split, number, packed_ones) if packed_ones else None
            names = [array_path(split, number, name) for name in packed.ARRAYS if part]
            totals = {key: sum(getattr(d, name) for d in gathered) for key, name in _TOTALS.items()}
            finished = Finished(
                part,
                {name: file_sha256(self.folder / name) for name in names},
                totals | {"dialogues": len(gathered)},
                [(d.dialogue_id, *why, n) for d in gathered for why, n in d.left_out.items()],
            )
            self._record_path(split, number).write_bytes(msgspec.json.encode(finished))

    def write_spelling(self, spelt: list[bytes]) -> None:
        save_array(self.folder / packed.SPELLING_BYTES, np.frombuffer(b"".join(spelt), np.uint8))
        offsets = offsets_of([*map(len, spelt)]).astype("<i8")
        save_array(self.folder / packed.SPELLING_OFFSETS, offsets)

    def finish(self, packing: Packing) -> PackedManifest:
        """Write the list of what was left out, and the manifest."""
        splits: dict[str, list[PackedPart]] = {split: [] for split in SPLITS}
        files, totals, dropped = dict[str, str](), Counter[str](), Counter[tuple[str, str]]()
        examples = defaultdict[str, list[int]](list)
        with (self.folder / packed.DROPPED).open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow(["dialogue_id", "split", "unit", "reason", "count"])
            for split, each in ((name, each) for name in SPLITS for each in self._read(name)):
                splits[split] += [each.part] if each.part else []
                files |= each.files
                totals.update(each.totals)
                for dialogue_id, unit, reason, number in each.left_out:
                    table.writerow([dialogue_id, split, unit, reason, number])
                    dropped[unit, reason] += number
                    if len(ids := examples[f"{unit} {reason}"]) < _EXAMPLES:
                        ids.append(dialogue_id)
        for name in (packed.DROPPED, packed.SPELLING_BYTES, packed.SPELLING_OFFSETS):
            files[name] = file_sha256(self.folder / name)
        account: dict[str, Any] = {name: totals[name] for name in ("dialogues", *_TOTALS)}
        for unit in packed.UNITS:
            reasons = {why: n for (of, why), n in sorted(dropped.items()) if of == unit}
            account[f"dropped_{unit}"] = reasons
        manifest = PackedManifest(
            **asdict(packing),
            kind="packed",
            format_version=packed.FORMAT_VERSION,
            fingerprint=packed.fingerprint_of(files),
            vocabulary=self._job.model.vocabulary,
            pad_id=self._job.model.pad_id,
            splits=splits,
            account=PackAccount(**account, examples=dict(sorted(examples.items()))),
            files=dict(sorted(files.items())),
            sizes={name: (self.folder / name).stat().st_size for name in sorted(files)},
        )
        content = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
        (self.folder / MANIFEST).write_bytes(content)
        return manifest

    def _record_path(self, split: str, number: int) -> Path:
        return self._work / f"{split}-{number:05}.json"

    def _read(self, split: str) -> Iterator[Finished]:
        """Yield a split's records, up to one that is absent or half written."""
        for number in count():
            try:
                record = self._record_path(split, number).read_bytes()
                yield msgspec.json.decode(record, type=Finished)
            except (FileNotFoundError, msgspec.DecodeError):
                return

    def _is_whole(self, finished: Finished) -> bool:
        paths = {self.folder / name: digest for name, digest in finished.files.items()}
        return all(path.is_file() and file_sha256(path) == paths[path] for path in paths)

    def _gather(self, dialogues: Iterable[Sequences]) -> Iterator[list[Sequences]]:
        context, part, tokens = self._job.context, [], 0
        for dialogue in dialogues:
            part.append(dialogue)
            if self._job.model.leaking_design:
                tokens += len(dialogue.kinds) * context
            else:
                tokens += sum(map(len, dialogue.kinds))
            if tokens >= max(PART_TOKENS, FEWEST_ROWS * context):
                yield part
                part, tokens = [], 0
        if part:
            yield part

    def _write_part(self, split: str, number: int, dialogues: list[Sequences]) -> PackedPart:
        model, context = self._job.model, self._job.context
        ids = [each for dialogue in dialogues for each in dialogue.ids]
        kinds = [each for dialogue in dialogues for each in dialogue.kinds]
        owners = np.array([dialogue.dialogue_id for dialogue in dialogues for _ in dialogue.ids])
        lengths = np.array([*map(len, kinds)])
        rows = (
            [[n] for n in range(len(ids))] if model.leaking_design else fit_rows(lengths, context)
        )
        order = [sequence for row in rows for sequence in row]
        laid_ids = _lay_out(rows, ids, np.int32(model.pad_id).tobytes() * context)
        arrays = {
            "ids": laid_ids.view(np.int32).astype(id_dtype(model.vocabulary)),
            "kinds": _lay_out(rows, kinds, bytes([packed.PADDING]) * context),
            "offsets": offsets_of([*map(len, rows)]).astype("<i8"),
            "lengths": lengths[order].astype("<i4"),
            "dialogue_ids": owners[order].astype("<i8"),
        }
        for name, array in arrays.items():
            save_array(self.folder / array_path(split, number, name), array)
        tokens = {
            name: int(np.count_nonzero(arrays["kinds"] == kind))
            for kind, name in enumerate(packed.KIND_NAMES)
        }
        return PackedPart(len(rows), len(order), len(dialogues), tokens)


def _lay_out(rows: list[list[int]], sequences: Sequence[bytes | bytearray], padding: bytes) -> Ints:
    """Return the rows' bytes as [row, byte]. `padding` is a whole row of it."""
    laid = bytearray()
    for row in rows:
        filled = b"".join([sequences[number] for number in row])
        laid += filled + padding[len(filled) :]
    return np.frombuffer(laid, np.uint8).reshape(len(rows), -1)


def save_array(path: Path, array: Ints) -> None:
    """Save an array as `np.save` does, whose error on a full disk does not say so."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.data)


def fit_rows(lengths: Ints, context: int) -> list[list[int]]:
    """Group the sequences into rows: the longest first, each into the fullest row with room."""
    rows: list[list[int]] = []
    rows_by_room: defaultdict[int, list[list[int]]] = defaultdict(list)
    rooms: list[int] = []  # The keys of `rows_by_room` that have a row, in order.
    order = np.argsort(-lengths, kind="stable")
    for number, length in zip(order.tolist(), lengths[order].tolist(), strict=True):
        if (at := bisect_left(rooms, length)) == len(rooms):
            rows.append([])
            room, row = context, rows[-1]
        else:
            room = rooms[at]
            row = rows_by_room[room].pop()
            if not rows_by_room[room]:
                del rooms[at]
        row.append(number)
        if not rows_by_room[room - length]:
            insort(rooms, room - length)
        rows_by_room[room - length].append(row)
    # By the place of each row's longest sequence, so that the rows are not in order of length.
    return sorted(rows)
