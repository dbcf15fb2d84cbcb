"""A folder of named files, on this machine or at a URL. A name is relative, with `/` in it."""

import errno
import os
import shutil
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from hashlib import file_digest
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, cast
from uuid import uuid4

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.terminal import shown
from coarsen.files.remote import (
    Details,
    describe,
    is_bucket,
    list_folder,
    open_url,
    reaching,
    read_url,
)
from coarsen.files.urls import below, is_url, is_web, local_path, public

_TRANSFERS = 8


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


class Folder:
    """A folder that fsspec reaches. It can be pickled, and need not exist.

    A web server's folder is never listed here, since its index may be any page or none.
    """

    def __init__(self, url: str) -> None:
        self.location: Path | str = url
        """An absolute path, or a URL that may hold credentials."""
        self.label = public(url)
        """What messages call it."""

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self._url(name))

    def is_file(self) -> bool:
        """Tell whether a file has this folder's name."""
        return self.size("") is not None

    def entries(self) -> list[str]:
        """Return the sorted names at its top, but for the one that the Hub gives a repository."""
        return sorted(self._list(deep=False).keys() - {".gitattributes"})

    def sizes(self) -> dict[str, int]:
        """Return the bytes of its files at any depth, by name."""
        return {name: details["size"] for name, details in self._list(deep=True).items()}

    def size(self, name: str) -> int | None:
        """Return a file's bytes, or None if there is no such file."""
        details = describe(self._url(name))
        return details["size"] if details.get("type") == "file" else None

    def open(self, name: str) -> BinaryIO:
        return open_url(self._url(name))

    def read(self, name: str) -> bytes | None:
        """Return a small file's content, or None if there is no such file."""
        with suppress(FileNotFoundError):
            return read_url(self._url(name))
        return None

    def sha256(self, name: str) -> str:
        with self.open(name) as file:
            return file_digest(cast(BufferedReader, file), "sha256").hexdigest()

    def files_in(self, subfolders: Iterable[str]) -> list[str]:
        """Return the sorted files of these subfolders, apart from a file manager's hidden notes."""
        names = (f"{top}/{name}" for top in subfolders for name in (self / top).sizes())
        return sorted(name for name in names if not name.rpartition("/")[2].startswith("."))

    @contextmanager
    def on_this_machine(self, name: str) -> Iterator[Path]:
        """Give the file itself, or a copy that lasts for the block."""
        with TemporaryDirectory(prefix="coarsen-") as scratch:
            with self.open(name) as source, Path(scratch, "copy").open("wb") as copy:
                shutil.copyfileobj(source, copy)
            yield Path(scratch, "copy")

    def write(self, name: str, content: bytes) -> None:
        """Write a small file, whole or not at all."""
        self._store([name], lambda system, path, _: system.pipe_file(path, content))

    def create(self, name: str, content: bytes) -> bool:
        """Write a small file unless there is one, and tell whether it now has this content."""

        def create_once(system: Any, path: str, _: str) -> None:
            try:
                system.pipe_file(path, content, mode="create")
            except OSError as error:  # Each server has its own way to say that a file is there.
                if self.read(name) is None and not isinstance(error, FileExistsError):
                    if error.errno != errno.ENOSYS:
                        raise
                    system.pipe_file(path, content)  # This one knows no conditional writes.

        self._store([name], create_once)
        return self.read(name) == content

    def upload(self, files: Mapping[str, Path]) -> None:
        """Copy files from this machine, each whole or not at all."""
        self._store(files, lambda system, path, name: system.put_file(str(files[name]), path))

    def take(self, source: "Folder", names: Iterable[str]) -> None:
        """Copy files from a folder in the same bucket, or move them on this machine."""
        with reaching(str(source.location)) as (_, top):
            self._store(names, lambda system, path, name: system.cp_file(f"{top}/{name}", path))

    def remove(self, names: Iterable[str]) -> None:
        """Delete those of these files that exist."""

        def remove_one(name: str) -> None:
            with suppress(FileNotFoundError), reaching(self._url(name)) as (system, path):
                system.rm_file(path)

        _run_transfers(remove_one, names)

    def remove_all(self) -> None:
        self.remove(self.sizes())

    def _url(self, name: str) -> str:
        return below(str(self.location), name) if name else str(self.location)

    def _list(self, *, deep: bool) -> dict[str, Details]:
        return {} if is_web(self.location) else list_folder(str(self.location), deep=deep)

    def _store(self, names: Iterable[str], store: Callable[[Any, str, str], object]) -> None:
        """Call `store` for each file with the file system, the path in it, and the name."""

        def store_one(name: str) -> None:
            with reaching(url := self._url(name)) as (system, path):
                if not is_bucket(url):  # There it would make the bucket.
                    system.makedirs(path.rpartition("/")[0], exist_ok=True)
                store(system, path, name)

        try:
            _run_transfers(store_one, names)
        except FileNotFoundError:
            raise CoarsenError(
                f"{self.label} cannot be written: its bucket does not exist, or a file has just "
                "gone from it. Check the bucket's name, and that no other run writes there."
            ) from None


def _run_transfers(transfer: Callable[[str], None], names: Iterable[str]) -> None:
    with ThreadPoolExecutor(_TRANSFERS) as pool:
        list(pool.map(transfer, names))  # A failure cancels those that still wait.


def folder_at(location: StrPath) -> Folder:
    """Return the folder at a path or a URL."""
    if is_url(location):
        return Folder(os.fspath(location))
    return LocalFolder(Path(local_path(location)).resolve(), public(location))


class LocalFolder(Folder):
    """A folder on this machine, where a rename is atomic and a lock keeps other runs out.

    fsspec's local file system is not used, since its listings do not follow links.
    """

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
        with suppress(FileNotFoundError):
            return path.stat().st_size if (path := self.location / name).is_file() else None
        return None

    def open(self, name: str) -> BinaryIO:
        return (self.location / name).open("rb")

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return (self.location / name).read_bytes()
        return None

    def on_this_machine(self, name: str) -> Any:
        return nullcontext(self.location / name)

    def write(self, name: str, content: bytes) -> None:
        with replacing(self._make_parents(name)) as draft:
            draft.write_bytes(content)

    def create(self, name: str, content: bytes) -> bool:
        self.write(name, content)
        return True

    def take(self, source: Folder, names: Iterable[str]) -> None:
        for name in names:
            if (path := Path(source.location, name)).exists():  # Or it has moved already.
                path.replace(self._make_parents(name))

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self.location / name).unlink(missing_ok=True)
            remove_if_empty(self.location / parent for parent in Path(name).parents[:-1])

    def remove_all(self) -> None:
        shutil.rmtree(self.location, ignore_errors=True)

    def _make_parents(self, name: str) -> Path:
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
    """Name the stray files, which DuckDB and `datasets` would read: they go by pattern."""
    strays = (name for name in folder.files_in(subfolders) if name not in known)
    return [f"{shown(name)} is not in the manifest" for name in strays]


def missing(name: str) -> str:
    return f"{shown(name)} is missing"


def changed(name: str) -> str:
    return f"{shown(name)} has changed since it was built"
