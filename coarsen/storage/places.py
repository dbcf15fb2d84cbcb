"""A folder of named files, on this machine or at a URL. A name is relative, with `/` in it."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import file_digest
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

from coarsen.core.paths import StrPath
from coarsen.storage.atomic import replacing
from coarsen.storage.urls import is_url, local_path, public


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
        from coarsen.storage.buckets import RemoteFolder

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
