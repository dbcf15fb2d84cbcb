"""One packed row for people to read, with its learned part marked."""

from itertools import pairwise

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.printing import Lines
from coarsen.core.ragged import Ints, offsets_of
from coarsen.core.terminal import visible
from coarsen.store import packed
from coarsen.store.packed_rows import Spelling, map_rows

_BRACKETS = {packed.PLAN: ("⟪", "⟫"), packed.REPLY: ("⟦", "⟧"), packed.PROMPT: ("⟨", "⟩")}
_SPELLING = (packed.SPELLING_BYTES, packed.SPELLING_OFFSETS)


def show_row(folder: StrPath, split: str, number: int) -> Lines:
    """Yield a row's sequences line by line, with each learned kind in its own brackets."""
    snapshot = packed.open_packed(folder)
    manifest = snapshot.manifest
    starts = offsets_of([part.rows for part in manifest.splits[split]])
    if number >= starts[-1]:
        raise CoarsenError(
            f"{snapshot.label} has {starts[-1]:,} {split} rows, and none numbered {number}. "
            "Rows count from 0 in each --split."
        )
    part = int(np.searchsorted(starts, number, side="right")) - 1
    with snapshot.reading():
        for name in (*(packed.array_path(split, part, a) for a in packed.ARRAYS), *_SPELLING):
            snapshot.check_hash(name)
        rows, spelling = map_rows(snapshot, split, part), Spelling(snapshot)
    row = number - int(starts[part])
    ids, kinds, sequences = rows.ids[row], rows.kinds[row], rows.sequences(row)
    bounds = offsets_of(rows.lengths[sequences]).tolist()
    learned = [
        f"{np.count_nonzero(kinds == kind):,} {opening}{packed.KIND_NAMES[kind]}{closing}"
        for kind, (opening, closing) in _BRACKETS.items()
        if kind in kinds
    ]
    yield f"Row {number} of {split}: {bounds[-1]:,} of {manifest.context:,} tokens"
    yield f"Learned: {', '.join(learned)}"
    for dialogue, (start, end) in zip(rows.dialogue_ids[sequences], pairwise(bounds), strict=True):
        yield ""
        yield f"Dialogue {dialogue}, {end - start:,} tokens"
        text = _mark(ids[start:end], kinds[start:end], spelling)
        for line in text.removesuffix("\n").split("\n"):
            yield f"  {visible(line.expandtabs(4))}".rstrip()


def _mark(ids: Ints, kinds: Ints, spelling: Spelling) -> str:
    changes = np.flatnonzero(np.diff(kinds)) + 1
    pieces = []
    for start, end in pairwise([0, *changes.tolist(), len(ids)]):
        opening, closing = _BRACKETS.get(int(kinds[start]), ("", ""))
        pieces.append(opening + spelling.text(ids[start:end]) + closing)
    return "".join(pieces)
