"""Input files, folders and globs at URLs.

A file in a bucket has a size, and any worker opens any range of it. Other files, such as a web
server's, have none: like a pipe, they are read from their start by one process.
"""

import glob
import io
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from hashlib import sha256
from typing import BinaryIO
from urllib.parse import unquote

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.core.terminal import shown
from coarsen.files.cache import cache_folder
from coarsen.files.folders import LocalFolder
from coarsen.files.inputs import InputFile
from coarsen.files.own_folders import MANIFEST, is_output, is_unfinished, note_passed_over
from coarsen.files.remote import (
    Details,
    RemoteFolder,
    back_end_of,
    describe,
    is_directory,
    list_entries,
    list_files,
    open_url,
    url_of,
)
from coarsen.files.streams import Pulled
from coarsen.files.urls import WEB, public, scheme_of, without_secrets


class _Spool:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)


_lock = threading.Lock()
_spools: weakref.WeakValueDictionary[int, _Spool] = weakref.WeakValueDictionary()
"""By process. One lasts while a download refers to it."""


class Download:
    """Opens a file that is downloaded whole when it is first opened.

    A run looks at the start of every input before it reads any, and a server would not keep so
    many connections waiting. All downloads share one temporary file, since open files are few.
    """

    def __init__(self, url: str) -> None:
        self._url = url
        self._place: tuple[_Spool, int, int] | None = None

    def __call__(self) -> BinaryIO:
        spool, position, end = self._place = self._place or self._download()

        def read(size: int) -> bytes:
            nonlocal position
            chunk = os.pread(spool.file.fileno(), min(size, end - position), position)
            position += len(chunk)
            return chunk

        return io.BufferedReader(Pulled(read), 1 << 16)

    def _download(self) -> tuple[_Spool, int, int]:
        with _lock, open_url(self._url) as source:
            spool = _spools.get(os.getpid()) or _spools.setdefault(os.getpid(), _Spool())
            start = spool.file.tell()
            shutil.copyfileobj(source, spool.file)
            spool.file.flush()
            return spool, start, spool.file.tell()


# What changes with a file's content in S3, in Google's buckets, and on Hugging Face.
_VERSIONS = ("ETag", "generation", "blob_id")


@dataclass(slots=True)
class _InBucket(InputFile):
    url: str = field(default="", repr=False)
    version: str | None = None
    is_stamped: bool = False

    def stamp(self) -> object:
        """The first one dates from the listing, as its size does."""
        if self.is_stamped:
            details = describe(self.url)
            return details.get("size"), _version(details)
        self.is_stamped = True
        return self.size, self.version

    def sha256(self) -> str:
        """Kept for each version, so that a nightly append does not download the old days again."""
        digests, stamp = LocalFolder(cache_folder() / "digests"), (self.size, self.version)
        key = sha256(repr((self.location, stamp)).encode()).hexdigest()
        with suppress(OSError):
            if self.version and len(known := digests.read(key) or b"") == len(key):
                return known.decode()
        digest = InputFile.sha256(self)
        if self.version and _version(describe(self.url)) == self.version:
            with suppress(OSError):
                digests.write(key, digest.encode())
        return digest


def remote_file(url: str) -> InputFile:
    details = describe(url)
    if not details:
        raise CoarsenError(f"{public(url)} does not exist. Check the address.")
    if details.get("mimetype") == "text/html":
        raise CoarsenError(f"{public(url)} is a web page. Give the address of the file itself.")
    return _input_file(url, shown(_location(url).rpartition("/")[2]), details)


def remote_files_in(url: str, report: Report) -> list[InputFile]:
    files = list_files(url)
    outputs = tuple(_outputs_among(url, files))
    for output in outputs:
        note_passed_over(url_of(url, output), report)
    return [
        _input_file(url_of(url, name), name, details)
        for name, details in files.items()
        if not name.startswith(outputs)
    ]


def remote_matches(url: str) -> list[str]:
    """The URL itself if there is something at it, and else the matches of its glob."""
    steps = (url.partition("?")[0] if scheme_of(url) in WEB else url).split("/")
    # A scheme and a host are no pattern.
    first = next((at for at, step in enumerate(steps) if at > 2 and glob.has_magic(step)), None)
    if describe(url):
        return [url]
    if first is None:
        raise CoarsenError(f"{public(url)} does not exist. Check the address.")
    root = "/".join(steps[:first])
    return list(_matches(root, list_entries(root), steps[first:]))


def _matches(url: str, entries: dict[str, Details], steps: list[str]) -> Iterator[str]:
    """fsspec's own glob passes in silence over a folder that it fails to list."""
    if steps in ([], [""], ["**"]):
        yield from [url] if entries else ()
        return
    step, *rest = steps
    if step == "**":  # It stands for no folder, or for one folder and itself again.
        yield from _matches(url, entries, rest)
        step, rest = "*", steps
    for name, details in entries.items():
        if not fnmatchcase(name, step) or (name.startswith(".") and not step.startswith(".")):
            continue
        match = url_of(url, name)
        if not is_directory(details):
            yield from () if rest else [match]
        elif not is_output(RemoteFolder(match), list(within := list_entries(match))):
            yield from _matches(match, within, rest)


def _outputs_among(url: str, files: dict[str, Details]) -> Iterator[str]:
    """The subfolders that coarsen has written, each with a slash at its end."""
    signs: dict[str, list[str]] = {}
    for steps in (name.split("/") for name in files):
        for depth, step in enumerate(steps[1:], 1):
            if is_unfinished([step]) or step == MANIFEST:
                signs.setdefault("/".join(steps[:depth]), []).append(step)
    for folder in sorted(signs):
        if is_output(RemoteFolder(url_of(url, folder)), signs[folder]):
            yield f"{folder}/"


def _input_file(url: str, name: str, details: Details) -> InputFile:
    if not back_end_of(url).is_bucket:
        return InputFile(_location(url), name, None, Download(url))
    size, version = details["size"], _version(details)
    opener = partial(open_url, url, size)
    return _InBucket(_location(url), name, size, opener, url=url, version=version)


def _location(url: str) -> str:
    return unquote(without_secrets(url)) if scheme_of(url) in WEB else without_secrets(url)


def _version(details: Details) -> str | None:
    return next((str(details[key]) for key in _VERSIONS if details.get(key)), None)
