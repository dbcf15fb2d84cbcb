"""Which split a dialogue goes to, and which duplicates cross from one split to another."""

from array import array
from decimal import Decimal
from hashlib import sha256
from itertools import accumulate
from re import fullmatch
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Messages
from coarsen.core.ragged import Bools, Ints
from coarsen.core.settings import Settings
from coarsen.store.layout import SPLITS

SPLIT_RULE = 1
"""The rule of a new data set."""
Hashes: TypeAlias = NDArray[np.uint64]


def checked_shares(split: str) -> str:
    """Three percentages in their plainest spelling, so that equal ones are one setting."""
    fields = [field.strip() for field in split.split("/")]
    if len(fields) == len(SPLITS) and all(fullmatch(r"[0-9]+(\.[0-9]+)?", f) for f in fields):
        shares = list(map(Decimal, fields))
        if sum(shares) == 100:
            return "/".join(f"{share.normalize():f}" for share in shares)
    raise CoarsenError(
        f"--split is {split!r}. Give the percentages of train, validation and test, "
        "which add up to 100, as in 80/10/10."
    )


def text_hashes(messages: Messages, seed: int | None) -> Hashes:
    texts = pa.ListArray.from_arrays(pa.array(messages.offsets, pa.int32()), messages["text"])
    return _hashes(pc.binary_join(texts, "\0"), seed)


def draw_splits(messages: Messages, settings: Settings, rule: int) -> Ints:
    """Return each dialogue's index into SPLITS, from it as it was read and from no other."""
    seed, shares = settings.seed, str(settings.split)
    firsts, draws = messages.firsts(), text_hashes(messages, seed).copy()
    draws[~firsts.is_null("root")] = _hashes(firsts["root"].drop_null(), seed)
    # A draw loses a bit so that the bound of a 100% share fits in 64.
    bounds = [int(total * 2**63 / 100) for total in accumulate(map(Decimal, shares.split("/")))]
    return np.searchsorted(np.array(bounds, np.uint64), draws >> 1, side="right")


def _hashes(keys: pa.Array, seed: int | None) -> Hashes:
    start = f"{seed}\0".encode()
    digests = [sha256(start + key).digest()[:8] for key in keys.cast(pa.binary()).to_pylist()]
    return np.frombuffer(b"".join(digests), "<u8")


class Duplicates:
    """Holds eight bytes a dialogue."""

    def __init__(self) -> None:
        self._hashes = {split: array("Q") for split in SPLITS}

    def add(self, split: str, hashes: Hashes) -> None:
        self._hashes[split].frombytes(hashes.tobytes())

    def crossing(self) -> dict[str, int]:
        """For validation and test, how many dialogues have their text in an earlier split."""
        train, validation, test = (np.asarray(self._hashes[split]) for split in SPLITS)
        train.sort()
        validation.sort()
        return {
            "validation": int(_found(validation, train).sum()),
            "test": int((_found(test, train) | _found(test, validation)).sum()),
        }


def _found(hashes: Ints, among_sorted: Ints) -> Bools:
    return np.less(among_sorted.searchsorted(hashes), among_sorted.searchsorted(hashes, "right"))
