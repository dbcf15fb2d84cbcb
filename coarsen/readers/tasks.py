"""Read tasks: the shares of the input that the driver hands to the workers."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from typing import Protocol, Self

import msgspec

from coarsen.core.dialogue import Dialogue
from coarsen.core.report import Report


class ReadTask(Protocol):
    """It can be pickled, and reading it takes a bounded amount of memory."""

    @property
    def size(self) -> int:
        """The bytes of input that it stands for, to show progress."""

    @property
    def name(self) -> str:
        """Given the same input files and settings, tasks of one name read the same dialogues."""

    def read(self, report: Report) -> Iterable[Dialogue]: ...


@dataclass(frozen=True)
class ReadAlready:
    """Dialogues that the driver has read itself, from an input that cannot be cut."""

    packed: bytes
    size: int

    @classmethod
    def of(cls, dialogues: list[Dialogue], size: int) -> Self:
        return cls(msgspec.msgpack.encode(dialogues), size)  # Several times as fast as pickle.

    @property
    def name(self) -> str:
        return sha256(self.packed).hexdigest()

    def read(self, report: Report) -> list[Dialogue]:
        return msgspec.msgpack.decode(self.packed, type=list[Dialogue])
