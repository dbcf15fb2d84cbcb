"""Reach a URL through fsspec: list it, read it, and write a folder there."""

import errno
import io
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple, TypeAlias
from urllib.parse import quote, unquote

from coarsen.core.errors import CoarsenError
from coarsen.files.folders import Folder
from coarsen.files.urls import WEB, below, has_user, public, scheme_of, without_secrets

SILENT_SECONDS = 60


class BackEnd(NamedTuple):
    install: str | None = None
    """The command that installs it."""
    is_bucket: bool = False
    """Whether any machine can read any range of a file, and folders need not be made."""
    transfers: int = 8
    """How many files may be written at once."""


_REMOTE_EXTRA = "pip install '.[remote]' in a clone of coarsen, or pip install"
_BACK_ENDS = {
    **dict.fromkeys(("s3", "s3a"), BackEnd(f"{_REMOTE_EXTRA} s3fs", is_bucket=True)),
    **dict.fromkeys(("gs", "gcs"), BackEnd("pip install gcsfs", is_bucket=True)),
    # Each write to a repository is a commit, and two at once can collide.
    "hf": BackEnd("pip install huggingface_hub", is_bucket=True, transfers=1),
    **dict.fromkeys(WEB, BackEnd(f"{_REMOTE_EXTRA} aiohttp")),
}


def back_end_of(url: str) -> BackEnd:
    return _BACK_ENDS.get(str(scheme_of(url)), BackEnd())


def connect(url: str) -> tuple[Any, str]:
    """The fsspec file system of a URL, and the URL's path in it."""
    import fsspec

    scheme = str(scheme_of(url))
    _check_back_end(url, scheme)
    # A listing that is kept would hide what another machine has written since.
    options: dict[str, Any] = {"use_listings_cache": False}
    if scheme in WEB:
        from aiohttp import ClientTimeout

        # By default a download is cut off after five minutes, however well it goes.
        options["timeout"] = ClientTimeout(sock_connect=SILENT_SECONDS, sock_read=SILENT_SECONDS)
        options["encoded"] = "%" in url  # A signature holds only for its own spelling.
    with reaching(url):
        kind = fsspec.get_filesystem_class(scheme)
        url = scheme + url[len(scheme) :]
        return kind(**kind._get_kwargs_from_urls(url), **options), kind._strip_protocol(url)


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Raise FileNotFoundError for a missing file, and CoarsenError for any other failure.

    A library's own words are never passed on, since they can quote a URL or a header.
    """
    try:
        yield
    except CoarsenError:
        raise
    except Exception as error:
        raise _explain(url, error) from None


def broken_transfer(url: str, cause: str) -> CoarsenError:
    return CoarsenError(
        f"{public(url)}: the transfer failed ({cause}). "
        "Check the address and the connection, and run the same command again."
    )


def _check_back_end(url: str, scheme: str) -> None:
    import fsspec

    back_end = back_end_of(url)
    if back_end.is_bucket and has_user(url):
        raise CoarsenError(
            f"{public(url)} was given with a user or a key in it. Leave that out, and put the "
            "credentials in their usual place, such as AWS_ACCESS_KEY_ID or HF_TOKEN."
        )
    try:
        fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        remedy = f"Run {back_end.install}" if back_end.install else str(error)
        raise CoarsenError(f"{public(url)} needs a library that is missing. {remedy}") from None
    except ValueError:
        raise CoarsenError(
            f"{public(url)} is of an unknown kind. Give a path, or a URL that starts with "
            "s3://, gs://, hf:// or https://."
        ) from None


def _explain(url: str, error: Exception) -> Exception:
    # Some back ends say "not found" for any failure, and keep the truth as its cause.
    cause = error.__cause__ or error
    if scheme_of(url) not in WEB and not _http_status(cause):
        cause = error
    status, kind = _http_status(cause), type(cause).__name__
    is_refusal = "Credential" in kind or str(cause).startswith("Forbidden")
    if is_refusal or isinstance(cause, PermissionError) or status in (401, 403):
        return CoarsenError(
            f"{public(url)}: access is refused. Check the address, the keys and their rights."
        )
    if isinstance(cause, FileNotFoundError) or status == 404:
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), public(url))
    return broken_transfer(url, f"HTTP status {status}" if status else kind)


def _http_status(error: BaseException) -> int | None:
    """Where aiohttp, Hugging Face and gcsfs keep it."""
    places = [(error, "status"), (getattr(error, "response", None), "status_code"), (error, "code")]
    found = (getattr(holder, name, None) for holder, name in places)
    return next((status for status in found if isinstance(status, int)), None)


Details: TypeAlias = dict[str, Any]
"""What fsspec knows of a file or a folder, such as its `type` and `size`."""


def describe(url: str) -> Details:
    """Empty if there is nothing at the URL."""
    files, path = connect(url)
    with suppress(FileNotFoundError), reaching(url):
        details = dict(files.info(path))
        is_index = details.get("mimetype") == "text/html" and _ends_in_slash(
            details.get("url", url)
        )
        return details | {"type": "directory"} if is_index else details
    return {}


def is_directory(details: Details) -> bool:
    return details.get("type") == "directory"


def url_of(folder: str, name: str) -> str:
    return below(folder, quote(name) if scheme_of(folder) in WEB else name)


def list_entries(url: str) -> dict[str, Details]:
    """The files and folders at a folder's top, by name. A web server's are its index's links."""
    is_web = scheme_of(url) in WEB
    files, path = connect(url)
    prefix = (path.partition("?")[0] if is_web else path).rstrip("/") + "/"
    entries = {}
    with suppress(FileNotFoundError), reaching(url):
        for details in files.ls(prefix if is_web else path, detail=True):
            name = details["name"].removeprefix(prefix).removeprefix("./").removesuffix("/")
            leads_elsewhere = "/" in name or (is_web and not set(name).isdisjoint("?#"))
            if name not in ("", ".", "..", path) and not leads_elsewhere:
                entries[unquote(name) if is_web else name] = details
    return entries


def list_files(url: str) -> dict[str, Details]:
    """The files below a folder, by their relative names."""
    if back_end_of(url).is_bucket:
        return _list_bucket(url)
    found: dict[str, Details] = {}
    for name, details in list_entries(url).items():
        if is_directory(details):
            within = list_files(url_of(url, name))
            found |= {f"{name}/{inner}": its_details for inner, its_details in within.items()}
        else:
            found[name] = details
    return found


def _list_bucket(url: str) -> dict[str, Details]:
    files, path = connect(url)
    prefix = f"{path.removesuffix('/')}/"
    with suppress(FileNotFoundError), reaching(url):
        return {
            name.removeprefix(prefix): details
            for name, details in files.find(path, detail=True).items()
            # A web console makes an empty object for each folder.
            if name.startswith(prefix) and not name.endswith("/")
        }
    return {}


def _ends_in_slash(url: str) -> bool:
    return without_secrets(url).endswith("/")


_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 18, 1 << 24


def open_url(url: str, size: int | None = None) -> BinaryIO:
    """Open a file for reading. One in a bucket can seek, and `size` then saves a request."""
    files, path = connect(url)
    with reaching(url):
        if back_end_of(url).is_bucket:
            return io.BufferedReader(_Ranges(url, files.size(path) if size is None else size))
        # A web server may ignore a request for a range, and send the file from its start.
        options = {"block_size": 0} if scheme_of(url) in WEB else {}
        return io.BufferedReader(_Stream(url, files.open(path, "rb", **options)), _FIRST_BLOCK)


class _Stream(io.RawIOBase):
    def __init__(self, url: str, file: Any) -> None:
        self._url, self._file, self._position = url, file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with reaching(self._url):
            if scheme_of(self._url) == "memory":  # Its readers all share one file object.
                self._file.seek(self._position)
            chunk = self._file.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)

    def close(self) -> None:
        self._file.close()
        super().close()


class _Ranges(io.RawIOBase):
    """Blocks double while the reading goes straight on, so a glance is cheap and a scan is fast."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size = url, size
        self._position = self._block_start = 0
        self._block = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("a seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if not 0 <= self._position - self._block_start < len(self._block):
            self._fetch_block(len(buffer))
        chunk = memoryview(self._block)[self._position - self._block_start :][: len(buffer)]
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)

    def _fetch_block(self, wanted: int) -> None:
        goes_on = self._position == self._block_start + len(self._block)
        length = max(wanted, _FIRST_BLOCK, 2 * len(self._block) if goes_on else 0)
        start, end = self._position, min(self._position + min(length, _LARGEST_BLOCK), self._size)
        files, path = connect(self._url)
        with reaching(self._url):
            block = files.cat_file(path, start=start, end=end)
        if len(block) != end - start:
            raise broken_transfer(self._url, f"{len(block):,} of {end - start:,} bytes came")
        self._block, self._block_start = block, start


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
