"""A folder of named files, on this machine or at a URL. A name is relative, with `/` in it."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import file_digest
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast
from uuid import uuid4

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.terminal import shown
from coarsen.files.urls import is_url, local_path, public


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Give a draft path that takes the place of `path` only if the block succeeds.

    A file that is replaced keeps its mode and, where that is allowed, its owner and group.
    """
    if Path(path).is_dir():
        raise CoarsenError(f"{path} is a folder. Give the name of a file to write.")
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A pipe or a device such as /dev/null must not be renamed over.
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise CoarsenError(f"{path} cannot be written: its folder does not exist. Create it first.")
    draft = target.with_name(f".{uuid4().hex[:12]}.{target.name[-50:]}")
    try:
        if target.exists():
            draft.touch(0o600)  # The file may be private, and then its draft must be too.
        yield draft
        with suppress(OSError):
            os.chown(draft, target.stat().st_uid, target.stat().st_gid)
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


class Folder(ABC):
    """It can be pickled, and need not exist."""

    label: str
    """For messages."""
    location: Path | str
    """An absolute path, or a URL that may hold credentials."""

    @abstractmethod
    def __truediv__(self, name: str) -> "Folder": ...

    @abstractmethod
    def is_file(self) -> bool:
        """Whether a file has this folder's name."""

    @abstractmethod
    def entries(self) -> list[str]:
        """The sorted names of the files and folders at its top."""

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """The bytes of its files at any depth, by name."""

    @abstractmethod
    def size(self, name: str) -> int | None:
        """None if there is no such file."""

    @abstractmethod
    def open(self, name: str) -> BinaryIO: ...

    @abstractmethod
    def on_this_machine(self, name: str) -> AbstractContextManager[Path]:
        """The file itself, or a copy that lasts for the block."""

    @abstractmethod
    def write(self, name: str, content: bytes) -> None:
        """Write a small file, whole or not at all."""

    @abstractmethod
    def upload(self, files: Mapping[str, Path]) -> None:
        """Copy files from this machine, each whole or not at all."""

    @abstractmethod
    def take(self, source: "Folder", names: Iterable[str]) -> None:
        """Move or copy files from a folder in the same place. Pass over those that have moved."""

    @abstractmethod
    def remove(self, names: Iterable[str]) -> None:
        """Delete those of these files that exist."""

    @abstractmethod
    def remove_all(self) -> None: ...

    def read(self, name: str) -> bytes | None:
        """A small file's content, or None if there is no such file."""
        try:
            with self.open(name) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

    def sha256(self, name: str) -> str:
        with self.open(name) as file:
            return file_digest(cast(BufferedReader, file), "sha256").hexdigest()

    def files_in(self, subfolders: Iterable[str]) -> list[str]:
        """The sorted files of these subfolders, apart from a file manager's hidden notes."""
        names = (f"{top}/{name}" for top in subfolders for name in (self / top).sizes())
        return sorted(name for name in names if not name.rpartition("/")[2].startswith("."))


def folder_at(location: StrPath) -> Folder:
    if is_url(location):
        from coarsen.files.remote import RemoteFolder

        return RemoteFolder(os.fspath(location))
    return LocalFolder(Path(local_path(location)).resolve(), public(location))


class LocalFolder(Folder):
    location: Path

    def __init__(self, path: Path, label: str | None = None) -> None:
        self.location, self.label = path, public(path) if label is None else label

    def __truediv__(self, name: str) -> "LocalFolder":
        return LocalFolder(self.location / name, f"{self.label.removesuffix('/')}/{public(name)}")

    def is_file(self) -> bool:
        return self.location.exists() and not self.location.is_dir()

    def entries(self) -> list[str]:
        try:
            return sorted(path.name for path in self.location.iterdir())
        except (FileNotFoundError, NotADirectoryError):
            return []

    def sizes(self) -> dict[str, int]:
        paths = (Path(top, name) for top, _, names in os.walk(self.location) for name in names)
        names = (path.relative_to(self.location).as_posix() for path in paths)
        return {name: self.size(name) or 0 for name in names}

    def size(self, name: str) -> int | None:
        path = self.location / name
        with suppress(FileNotFoundError):
            return path.stat().st_size if path.is_file() else None
        return None

    def open(self, name: str) -> BinaryIO:
        return (self.location / name).open("rb")

    @contextmanager
    def on_this_machine(self, name: str) -> Iterator[Path]:
        yield self.location / name

    def write(self, name: str, content: bytes) -> None:
        with replacing(self._with_parents(name)) as draft:
            draft.write_bytes(content)

    def upload(self, files: Mapping[str, Path]) -> None:
        for name, path in files.items():
            with replacing(self._with_parents(name)) as draft:
                shutil.copyfile(path, draft)

    def take(self, source: Folder, names: Iterable[str]) -> None:
        for name in names:
            if (path := Path(source.location, name)).exists():
                path.replace(self._with_parents(name))

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self.location / name).unlink(missing_ok=True)
            remove_if_empty(self.location / parent for parent in Path(name).parents[:-1])

    def remove_all(self) -> None:
        shutil.rmtree(self.location, ignore_errors=True)

    def _with_parents(self, name: str) -> Path:
        (self.location / name).parent.mkdir(parents=True, exist_ok=True)
        return self.location / name


def remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def file_faults(
    folder: Folder, hashes: Mapping[str, str], sizes: Mapping[str, int], *, thorough: bool
) -> list[str]:
    """Name the files that are missing or have changed. Only `thorough` reads them."""
    # One listing costs a bucket far less than a request for each file.
    found = {} if thorough else folder.sizes()
    faults = []
    for name, digest in hashes.items():
        size = found[name] if name in found else folder.size(name)
        if size is None:
            faults.append(missing(name))
        elif (thorough or size != sizes.get(name, size)) and folder.sha256(name) != digest:
            faults.append(changed(name))
    return faults


def stray_files(folder: Folder, subfolders: Iterable[str], known: Container[str]) -> list[str]:
    """DuckDB and `datasets` find the parts by pattern, so they would read a stray one."""
    strays = (name for name in folder.files_in(subfolders) if name not in known)
    return [f"{shown(name)} is not in the manifest" for name in strays]


def missing(name: str) -> str:
    return f"{shown(name)} is missing"


def changed(name: str) -> str:
    return f"{shown(name)} has changed since it was built"
