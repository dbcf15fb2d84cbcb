"""What the exports share. Each is a module with `file_names` and `write`, listed in export.py."""

from collections.abc import Callable
from typing import BinaryIO, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import ASSISTANT
from coarsen.store.layout import PartPaths
from coarsen.store.manifest import Manifest, Part
from coarsen.store.rows import read_rows
from coarsen.store.schema import stored_names
from coarsen.store.snapshot import Snapshot

Create: TypeAlias = Callable[[str], BinaryIO]
"""Opens the file of this name. It appears when the whole export has succeeded."""
WITH_BAD_REPLY = "with a reply of weight 0, left out"


def find_bad_dialogues(
    snapshot: Snapshot[Manifest], part: tuple[PartPaths, Part]
) -> dict[int, int]:
    """Map the place in this part of each dialogue with a bad reply to its id.

    A form with no loss mask must leave them out.
    """
    manifest = snapshot.manifest
    names = stored_names(manifest.streams, manifest.kept_columns, manifest.format_version)
    if "weight" not in names:
        return {}
    batches = read_rows(snapshot, part, ["dialogue_id", "role", names["weight"]])
    ids, roles, weights = (each.combine_chunks() for each in pa.Table.from_batches(batches).columns)
    bad = ids.filter(pc.and_(pc.less_equal(weights, 0), pc.equal(roles, ASSISTANT))).unique()
    return dict(zip(pc.index_in(bad, ids.unique()).to_pylist(), bad.to_pylist(), strict=True))
