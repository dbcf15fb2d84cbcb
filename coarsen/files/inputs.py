"""Find the files that paths, globs and folders name, in an order that is the same everywhere."""

import glob
import os
import re
import stat
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from hashlib import file_digest
from io import BufferedReader
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO, cast

from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.terminal import quoted, shown
from coarsen.files.folders import LocalFolder
from coarsen.files.own_folders import is_output, note_passed_over
from coarsen.files.remote import describe, is_directory
from coarsen.files.streams import READ_ERRORS, Pipe, unreadable
from coarsen.files.urls import is_url, local_path, public, without_secrets

_NUMBER = re.compile(r"[0-9]+")


def expand(paths: StrPath | Iterable[StrPath]) -> list[str]:
    """The paths in the order given, with each glob replaced by its matches."""
    if isinstance(paths, str | bytes) or not isinstance(paths, Iterable):
        paths = [paths]
    given = [_as_text(path) for path in paths]
    if not given:
        raise CoarsenError("No input was given. Name a file or a folder, or - for standard input.")
    if given.count("-") > 1:
        raise CoarsenError("Standard input can be read only once. Give - once.")
    _check_distinct(filter(is_url, given))
    return [match for path in given for match in _matches(path)]


def _as_text(path: object) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise CoarsenError(f"{quoted(path)} is not a path. Give a str or a Path.")
    return os.fsdecode(path)


def _matches(path: str) -> list[str]:
    if is_url(path):
        from coarsen.files.remote_inputs import remote_matches

        matches = set(remote_matches(path))
    elif (path := local_path(path)) == "-" or os.path.lexists(path):
        return [path]
    else:
        matches = _local_matches(path)
    if not matches:
        fault = "matches no file" if glob.has_magic(path) else "does not exist"
        raise CoarsenError(f"{public(path) or repr(path)} {fault}. Check the path.")
    # `**` matches a folder and its files too, which must not be read twice.
    found = set(map(Path, matches))
    outermost = (match for match in matches if found.isdisjoint(Path(match).parents))
    return sorted(outermost, key=natural_key)


def _local_matches(pattern: str) -> set[str]:
    """Without those in a folder that coarsen has written, which may be this build's own output."""
    named = len(list(takewhile(lambda step: not glob.has_magic(step), Path(pattern).parts)))

    @cache
    def is_in_output(folder: str) -> bool:
        path = Path(folder)
        return len(path.parts) > named and (is_in_output(str(path.parent)) or _is_output(path))

    matches = glob.glob(pattern, recursive=True) if "\0" not in pattern else []  # noqa: PTH207
    return {m for m in matches if not is_in_output(m if os.path.isdir(m) else os.path.dirname(m))}  # noqa: PTH112, PTH120


def _is_output(path: Path) -> bool:
    folder = LocalFolder(path)
    with suppress(OSError):  # Reading it will tell what is wrong.
        return is_output(folder, folder.entries())
    return False


def _check_distinct(urls: Iterable[str]) -> None:
    """A query is never kept, since it may be a secret, so it cannot tell two inputs apart."""
    first: dict[str, str] = {}
    for url in urls:
        if first.setdefault(without_secrets(url), url) != url:
            raise CoarsenError(
                f"Two inputs are {public(url)} but for their queries or users. "
                "Download them under two names."
            )


def natural_key(path: str) -> str:
    """Orders folder by folder, numbers by value, and all else by code point."""
    counted = _NUMBER.sub(lambda digits: _sortable(digits[0].lstrip("0")), path)
    return counted.replace("/", "\1") + "\0" + path


def _sortable(digits: str) -> str:
    return f"{len(digits):03}{digits}"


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
        from coarsen.files.remote_inputs import remote_file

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


def is_folder(path: str) -> bool:
    if is_url(path):
        return is_directory(describe(path))
    return path != "-" and Path(path).is_dir()


def files_in(folder: str, report: Report) -> list[InputFile]:
    """The files of a folder, at any depth. Their names are relative to it.

    A subfolder that coarsen has written is passed over, so that no build reads its own output.
    """
    if is_url(folder):
        from coarsen.files.remote_inputs import remote_files_in

        return remote_files_in(folder, report)
    try:
        return list(_walk(folder, report))
    except OSError as error:
        raise unreadable(shown(error.filename or folder), error) from error


def _walk(folder: str, report: Report) -> Iterator[InputFile]:
    waiting, seen = [(folder, "")], {Path(folder).resolve()}
    while waiting:
        path, prefix = waiting.pop()
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        if prefix and is_output(LocalFolder(Path(path)), [entry.name for entry in entries]):
            note_passed_over(path, report)
            continue
        for entry in entries:
            if entry.is_file():
                yield stored_file(entry.path, prefix + entry.name, entry.stat().st_size)
            elif entry.is_dir() and (real := Path(entry.path).resolve()) not in seen:
                seen.add(real)
                waiting.append((entry.path, f"{prefix}{entry.name}/"))
            else:
                report.leave_out(
                    STRAY_FILES, f"{shown(entry.path)} (a pipe, or a link to nothing new)"
                )


def make_names_distinct(files: list[InputFile]) -> None:
    """Put as many of their folders before the names as it takes to tell the files apart."""
    stored = [file for file in files if file.size is not None or is_url(file.location)]
    if len({file.name for file in stored}) == len(stored):
        return
    places = [shown(_place(file.location)) for file in stored]
    while len({file.name for file in stored}) < len({place.lstrip("/") for place in places}):
        for file, place in zip(stored, places, strict=True):
            file.name = "/".join(Path(place).parts[1:][-file.name.count("/") - 2 :])


def _place(location: str) -> str:
    """An absolute path, in which a URL's host is the first folder."""
    if is_url(location):
        return "/" + location.partition("://")[2].lstrip("/")
    return os.path.abspath(location)  # noqa: PTH100
