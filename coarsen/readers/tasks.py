"""Read tasks: the shares of the input that the driver hands to the workers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, Protocol, Self

import msgspec

from coarsen.core.dialogue import Dialogue
from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.files.streams import Spooled
from coarsen.readers.reading import Content, Reader, Span


class ReadTask(Protocol):
    """It can be pickled, and reading it takes a bounded amount of memory."""

    @property
    def size(self) -> int:
        """The bytes of input that it stands for, to show progress."""

    @property
    def name(self) -> str:
        """Given the same input files and settings, tasks of one name read the same dialogues."""

    def read(self, report: Report) -> Iterable[Dialogue]: ...


def is_shared(file: InputFile) -> bool:
    """Whether a worker can open it: it is neither a pipe nor a member of an archive."""
    return file.size is not None and not isinstance(file.open, Spooled)


@dataclass(frozen=True)
class ReadFiles:
    """Whole files, or a range of one file, which the worker opens itself."""

    contents: list[Content]
    span: Span | None
    size: int
    options: Settings
    names_empty_files: bool

    @cached_property
    def name(self) -> str:
        names = [content.file.name for content in self.contents]
        return sha256(msgspec.msgpack.encode((names, self.span))).hexdigest()

    def read(self, report: Report) -> Iterator[Dialogue]:
        reader = Reader(self.options, report, names_empty_files=self.names_empty_files)
        for content in self.contents:
            yield from reader.read(content, self.span)


@dataclass(frozen=True)
class ReadAlready:
    """Dialogues that the driver has read itself, from an input that cannot be cut."""

    dialogues: list[Dialogue]
    size: int
    left_out: Report
    """What was left out on the way. It travels along, so that the report stays in order."""

    @classmethod
    def of(cls, dialogues: list[Dialogue], size: int) -> Self:
        return cls(dialogues, size, Report())

    @cached_property
    def name(self) -> str:
        return sha256(msgspec.msgpack.encode(self.dialogues)).hexdigest()

    def read(self, report: Report) -> list[Dialogue]:
        report.add(self.left_out)
        report.drops += self.left_out.drops
        return self.dialogues

    def __reduce__(self) -> tuple[Any, ...]:
        # Several times as fast as pickle.
        return _unpack, (msgspec.msgpack.encode(self.dialogues), self.size, self.left_out)


def _unpack(packed: bytes, size: int, left_out: Report) -> ReadAlready:
    return ReadAlready(msgspec.msgpack.decode(packed, type=list[Dialogue]), size, left_out)


@dataclass(frozen=True)
class ReadFailed:
    """A fault that the driver met. It waits its turn, since a worker may meet an earlier one."""

    error: CoarsenError
    size: int = 0
    name: str = "failed"

    def read(self, report: Report) -> list[Dialogue]:
        raise self.error
