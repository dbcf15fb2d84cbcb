"""Find the dialogues that copy an earlier one. Workers make keys, and the driver compares them."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.core.ragged import Ints, Strings

REASONS = {"exact": "exact duplicates", "near": "near duplicates"}
ORIGINAL = -1

Keys: TypeAlias = NDArray[np.uint64]
"""One row a dialogue. The number of columns follows from the kind alone."""


class Words(NamedTuple):
    """The tokens of some dialogues."""

    spellings: Strings
    ids: Ints
    """Places in `spellings`, end to end."""
    utterances: Ints
    """Offsets into `ids`."""
    dialogues: Ints
    """Offsets into the utterances."""


def copy_keys(kind: str, words: Words, roots: Sequence[str | None]) -> Keys:
    """A dialogue's keys depend on its own tokens and thread, and on nothing else."""
    tokens = words.spellings[words.ids].tolist()
    bounds = pairwise(words.utterances[words.dialogues].tolist())
    texts = (" ".join(tokens[start:end]).lower() for start, end in bounds)
    digests = b"".join(blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8").reshape(-1, 1)


class Originals:
    """The dialogues seen so far, numbered from 0 in the order given, copies included."""

    def __init__(self, kind: str) -> None:
        self._numbers: dict[int, int] = {}
        self._count = 0

    def add(self, keys: Keys) -> Ints:
        """For each dialogue, the number of the original that it copies, or ORIGINAL."""
        own = np.arange(self._count, self._count + len(keys))
        self._count += len(keys)
        firsts = list(map(self._numbers.setdefault, keys[:, 0].tolist(), own.tolist()))
        return np.where(firsts == own, ORIGINAL, firsts)

    def remember(self, keys: Keys) -> None:
        """Take all of these as originals, as those of a data set that is appended to."""
        self.add(keys)
