"""A folder at a URL."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from coarsen.core.errors import CoarsenError
from coarsen.storage.downloads import open_url
from coarsen.storage.listing import describe, list_entries, list_files
from coarsen.storage.places import Folder
from coarsen.storage.remote import back_end_of, connect, reaching
from coarsen.storage.urls import WEB, below, public, scheme_of


class RemoteFolder(Folder):
    """A web server's folder is never listed here, since its index may be any page or none."""

    location: str

    def __init__(self, url: str) -> None:
        self.location, self.label = url, public(url)
        self._is_web = scheme_of(url) in WEB

    def __truediv__(self, name: str) -> "RemoteFolder":
        return RemoteFolder(below(self.location, name))

    def is_file(self) -> bool:
        return not self._is_web and describe(self.location).get("type") == "file"

    def entries(self) -> list[str]:
        return [] if self._is_web else sorted(list_entries(self.location))

    def sizes(self) -> dict[str, int]:
        if self._is_web:
            return {}
        return {name: details["size"] for name, details in list_files(self.location).items()}

    def size(self, name: str) -> int | None:
        details = describe(below(self.location, name))
        return details["size"] if details.get("type") == "file" else None

    def open(self, name: str) -> BinaryIO:
        return open_url(below(self.location, name))

    def read(self, name: str) -> bytes | None:
        url = below(self.location, name)
        if not back_end_of(url).is_bucket:
            return super().read(name)
        files, path = connect(url)
        # In one request, since an append may replace a manifest between two.
        with suppress(FileNotFoundError), reaching(url):
            return bytes(files.cat_file(path))
        return None

    @contextmanager
    def on_this_machine(self, name: str) -> Iterator[Path]:
        with TemporaryDirectory(prefix="coarsen-") as scratch:
            path = Path(scratch, "copy")
            with self.open(name) as source, path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            yield path

    def write(self, name: str, content: bytes) -> None:
        self._store([name], lambda files, path, _: files.pipe_file(path, content))

    def upload(self, files: Mapping[str, Path]) -> None:
        self._store(files, lambda system, path, name: system.put_file(str(files[name]), path))

    def take(self, source: Folder, names: Iterable[str]) -> None:
        _, folder = connect(str(source.location))
        self._store(names, lambda files, path, name: files.cp_file(f"{folder}/{name}", path))

    def remove(self, names: Iterable[str]) -> None:
        files, folder = connect(self.location)

        def remove_one(name: str) -> None:
            with suppress(FileNotFoundError), reaching(below(self.location, name)):
                files.rm_file(f"{folder}/{name}")

        self._for_each(remove_one, names)

    def remove_all(self) -> None:
        self.remove(self.sizes())

    def _store(self, names: Iterable[str], store: Callable[[Any, str, str], object]) -> None:
        """`store` takes the file system, a file's path in it, and the file's name."""
        files, folder = connect(self.location)

        def store_one(name: str) -> None:
            with reaching(below(self.location, name)):
                path = f"{folder.removesuffix('/')}/{name}"
                if not back_end_of(self.location).is_bucket:  # There it would make the bucket.
                    files.makedirs(path.rpartition("/")[0], exist_ok=True)
                store(files, path, name)

        try:
            self._for_each(store_one, names)
        except FileNotFoundError:
            raise CoarsenError(
                f"{self.label} cannot be written: its bucket does not exist, or a file has just "
                "gone from it. Check the bucket's name, and that no other run writes there."
            ) from None

    def _for_each(self, act: Callable[[str], None], names: Iterable[str]) -> None:
        pool = ThreadPoolExecutor(back_end_of(self.location).transfers)
        try:
            list(pool.map(act, names))
        finally:
            pool.shutdown(cancel_futures=True)


def check_writable(url: str) -> None:
    if scheme_of(url) in WEB:
        raise CoarsenError(
            f"{public(url)} is a web address, which can only be read. "
            "Write to this machine, or to a bucket such as s3://BUCKET/NAME."
        )
