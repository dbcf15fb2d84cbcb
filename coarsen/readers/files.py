"""From the paths that the user gave to a list of files."""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from coarsen.errors import CoarsenError
from coarsen.paths import StrPath
from coarsen.readers.streams import Pipe


@dataclass(slots=True)
class InputFile:
    name: str
    label: str
    size: int | None
    open: Callable[[], BinaryIO]
    format: str = "lines"

    @property
    def path(self) -> Path | None:
        """None for standard input and other pipes, which can be read only once."""
        return None if self.size is None else Path(self.label)


def find_files(paths: StrPath | Iterable[StrPath]) -> list[InputFile]:
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    return [_file(os.fspath(path)) for path in paths]


def _file(given: str) -> InputFile:
    if given == "-":
        return InputFile("-", "standard input", None, Pipe(sys.stdin.buffer).open)
    path = Path(given)
    if not path.is_file():
        raise CoarsenError(f"{given} does not exist. Check the path.")
    return InputFile(path.name, given, path.stat().st_size, partial(path.open, "rb"))
