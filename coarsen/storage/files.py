"""One input file, wherever its bytes come from."""

import os
import stat
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from hashlib import file_digest
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.terminal import shown
from coarsen.storage.globs import expand
from coarsen.storage.streams import READ_ERRORS, Pipe, unreadable
from coarsen.storage.urls import is_url, public

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zstd")


@dataclass(slots=True)
class InputFile:
    location: str
    """The path as the user would know it, or a URL without its credentials."""
    name: str
    """What its dialogues give as their source. It has no absolute part."""
    size: int | None
    """None if only this process can read it, and only from its start."""
    open: Callable[[], BinaryIO] = field(repr=False)
    """Gives its bytes as they are stored. For a stored file, a worker can call it too."""
    format: str = "lines"
    corpus: Corpus | None = None
    """The corpus that its format or markers imply."""

    @property
    def path(self) -> Path | None:
        """None for standard input and other pipes, and for a URL."""
        return None if self.size is None or is_url(self.location) else Path(self.location)

    @property
    def label(self) -> str:
        return shown(self.location) if is_url(self.location) else label_of(self.location)

    @property
    def suffix(self) -> str:
        """The ending that tells its form: `.csv` for `Train.CSV.gz`."""
        stem, dot, ending = self.name.lower().rpartition("/")[2].rpartition(".")
        if dot + ending in _COMPRESSED:
            stem, dot, ending = stem.rpartition(".")
        return dot and dot + ending

    def sha256(self) -> str:
        with self.opened() as stream:
            return file_digest(cast(BufferedReader, stream), "sha256").hexdigest()

    def stamp(self) -> object:
        """What changes when the file is written to. None for a pipe."""
        return None if self.size is None else stamp_of(self.location)

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """Like `open`, with a message for a file that cannot be read."""
        try:
            with self.open() as stream:
                yield stream
        except READ_ERRORS as error:
            raise unreadable(f"{self.label}, at its start", error) from error


def stamp_of(path: str) -> tuple[int, int] | None:
    """A file's size and time. None if it cannot be seen."""
    try:
        status = os.stat(path)  # noqa: PTH116  # A Path for each of a million files is slow.
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def label_of(location: str) -> str:
    return "standard input" if location == "-" else public(location)


def find_files(paths: StrPath | Iterable[StrPath]) -> list[InputFile]:
    """The files that paths and globs name, without a look inside them."""
    return [named_file(path) for path in expand(paths)]


def named_file(path: str) -> InputFile:
    if path == "-":
        if not hasattr(sys.stdin, "buffer"):
            raise CoarsenError("Standard input is closed or gives no bytes. Name a file instead.")
        return InputFile(path, "-", None, Pipe(sys.stdin.buffer).open)
    if is_url(path):
        from coarsen.storage.remote_inputs import remote_file

        return remote_file(path)
    name = shown(Path(path).name)
    try:
        status = Path(path).stat()
        if stat.S_ISREG(status.st_mode):
            return stored_file(path, name, status.st_size)
        stream = _open(path)
    except OSError as error:
        raise unreadable(shown(path), error) from error
    pipe = Pipe(stream)
    weakref.finalize(pipe, stream.close)
    # The name of <(zcat x) is a number that changes from run to run.
    return InputFile(path, "pipe" if name.isdigit() else name, None, pipe.open)


def stored_file(path: str, name: str, size: int) -> InputFile:
    return InputFile(path, name, size, partial(_open, os.path.join(os.getcwd(), path)))  # noqa: PTH109, PTH118


def _open(path: str) -> BinaryIO:
    return open(path, "rb")  # noqa: PTH123
