"""What the exports share. Each is a module with `file_names` and `write`, listed in export.py."""

from collections.abc import Callable
from typing import BinaryIO, TypeAlias

import numpy as np
import pyarrow.compute as pc

from coarsen.core.messages import ASSISTANT, as_mask
from coarsen.store.layout import PartPaths
from coarsen.store.manifest import Manifest, Part
from coarsen.store.rows import read_messages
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
    found, before = {}, 0
    for messages in read_messages(snapshot, part):
        is_bad = pc.and_(
            pc.less_equal(messages["weight"], 0), pc.equal(messages["role"], ASSISTANT)
        )
        rows = np.flatnonzero(as_mask(is_bad))
        places, ids = before + messages.owners[rows], messages.numbers("dialogue_id")[rows]
        found |= dict(zip(places.tolist(), ids.tolist(), strict=True))
        before += messages.dialogue_count
    return found
