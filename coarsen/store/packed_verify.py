"""Check that a packed folder's arrays agree with each other and with its manifest."""

from concurrent.futures import Executor
from functools import partial

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import offsets_of, rows_of
from coarsen.core.terminal import shown
from coarsen.store.layout import MANIFEST
from coarsen.store.packed import (
    CONTEXT,
    KIND_NAMES,
    PADDING,
    PackedManifest,
    PackedPart,
    array_path,
    fingerprint_of,
)
from coarsen.store.packed_rows import Rows, map_rows
from coarsen.store.snapshot import Snapshot


def packed_faults(snapshot: Snapshot[PackedManifest], pool: Executor) -> list[str]:
    """It trusts the manifest's hashes, so check the files against those first."""
    manifest = snapshot.manifest
    faults = list(filter(None, pool.map(partial(_part_fault, snapshot), manifest.parts())))
    if imbalance := manifest.imbalance():
        faults.append(f"{MANIFEST} does not add up: {imbalance}")
    if (found := fingerprint_of(manifest.files)) != manifest.fingerprint:
        given = shown(manifest.fingerprint)
        faults.append(f"{MANIFEST} gives the fingerprint {given}, and the files {found}")
    return faults


def _part_fault(
    snapshot: Snapshot[PackedManifest], part: tuple[str, int, PackedPart]
) -> str | None:
    split, number, counts = part
    try:
        rows = map_rows(snapshot, split, number)
    except CoarsenError as error:
        return str(error).partition(". Check")[0]
    if fault := _array_fault(rows, counts, snapshot.manifest):
        return f"{array_path(split, number, fault[0])} {fault[1]}"
    return None


def _array_fault(
    rows: Rows, counts: PackedPart, manifest: PackedManifest
) -> tuple[str, str] | None:
    is_padding = np.arange(manifest.context) >= rows.filled()[:, None]
    if rows.ids.min(initial=0) < 0 or rows.ids.max(initial=0) >= manifest.vocabulary:
        return "ids", "holds an id that the model lacks"
    if ((rows.kinds == PADDING) != is_padding).any():
        return "kinds", "does not end where the rows' sequences do"
    if (rows.ids[is_padding] != manifest.pad_id).any():
        return "ids", "is padded with another id"
    found = {name: np.count_nonzero(rows.kinds == kind) for kind, name in enumerate(KIND_NAMES)}
    if found != counts.tokens:
        return "kinds", "does not hold the manifest's counts"
    row, before = rows_of(rows.offsets), offsets_of(rows.lengths)
    if (rows.kinds[row, before[:-1] - before[rows.offsets[row]]] != CONTEXT).any():
        return "kinds", "puts loss on a sequence's first token"
    if len(np.unique(rows.dialogue_ids)) != counts.dialogues:
        return "dialogue_ids", f"does not hold {counts.dialogues:,} dialogues"
    return None
