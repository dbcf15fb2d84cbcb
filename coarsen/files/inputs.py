"""Find the files that paths, URLs, globs and folders name, in the same order everywhere.

A file on a disk or in a bucket has a size, and any worker opens any range of it. Other files, such
as a web server's, have none: like a pipe, they are read from their start by one process.
"""

import glob
import os
import re
import stat
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, lru_cache, partial
from hashlib import file_digest, sha256
from io import BufferedReader, BytesIO
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import unquote
from uuid import uuid4

from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.terminal import quoted, shown
from coarsen.files.cache import cache_folder
from coarsen.files.folders import Folder, LocalFolder
from coarsen.files.own_folders import is_output, is_unfinished
from coarsen.files.publishing import MANIFEST
from coarsen.files.remote import Details, describe, is_bucket, is_directory, list_folder, open_url
from coarsen.files.streams import READ_ERRORS, Pipe, Spool, Spooled, unreadable
from coarsen.files.urls import below, is_url, is_web, local_path, public, without_secrets

_NUMBER = re.compile(r"(?=[0-9])0*([0-9]*)")
# logrotate's number or date, and the ending of a compressed file.
_AFTER_SUFFIX = re.compile(
    r"(?:(?<=[a-z])(?:\.\d{1,3}|-\d{8}(?:\d\d)?))?(?:\.(?:gz|bz2|xz|zstd?))?\Z"
)
_SMALL = 1 << 18
_downloading = threading.Lock()
_spools: weakref.WeakValueDictionary[int, Spool] = weakref.WeakValueDictionary()
"""By process. One lasts while a download refers to it."""


@dataclass(slots=True)
class InputFile:
    """A file to read: on a disk, in an archive, behind a URL or in a pipe."""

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
        """The ending that tells its form: `.csv` for `Train.CSV.gz`, `.log` for `a.log.2.gz`."""
        name = _AFTER_SUFFIX.sub("", self.name.lower().rpartition("/")[2])
        _, dot, ending = name.rpartition(".")
        return dot and dot + ending

    def sha256(self) -> str:
        with self.opened() as stream:
            return file_digest(cast(BufferedReader, stream), "sha256").hexdigest()

    def stamp(self) -> object:
        """Return what changes when the file is written to, or None for a pipe."""
        return None if self.size is None else stamp_of(self.location)

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """Open it, with a message if it cannot be read."""
        try:
            with self.open() as stream:
                yield stream
        except READ_ERRORS as error:
            raise unreadable(f"{self.label}, at its start", error) from error


@dataclass(slots=True)
class _InBucket(InputFile):
    version: str | None = None
    is_stamped: bool = False

    def stamp(self) -> object:
        """Return the size and the version. The first time, they are those of the listing."""
        if self.is_stamped:
            details = describe(self.location)
            return details.get("size"), _find_version(details)
        self.is_stamped = True
        return self.size, self.version

    def sha256(self) -> str:
        """Hash each version once, so that a nightly append does not download the old days again."""
        if self.version and self.version.startswith("sha256:"):
            return self.version.removeprefix("sha256:")
        digests = LocalFolder(cache_folder() / "digests")
        key = sha256(repr((self.location, (self.size, self.version))).encode()).hexdigest()
        with suppress(OSError):
            if self.version and len(known := digests.read(key) or b"") == len(key):
                return known.decode()
        digest = InputFile.sha256(self)
        if self.version and _find_version(describe(self.location)) == self.version:
            with suppress(OSError):
                digests.write(key, digest.encode())
        return digest


def _find_version(details: Details) -> str | None:
    """Return what changes with a file's content in S3, in Google's buckets or on the Hub."""
    if large := details.get("lfs"):
        return f"sha256:{large['sha256']}"
    keys = ("ETag", "generation", "blob_id", "xet_hash")
    return next((str(details[key]) for key in keys if details.get(key)), None)


@dataclass(frozen=True)
class _Small:
    """Opens a small file in a bucket, which one download serves for its look, hash and reading."""

    url: str
    size: int
    listing: int
    """Keeps a later run from getting this one's bytes."""

    def __call__(self) -> BinaryIO:
        return BufferedReader(BytesIO(_download_small(self)))


@lru_cache(128)
def _download_small(file: _Small) -> bytes:
    with open_url(file.url, file.size) as stream:
        return stream.read()


@dataclass
class _Download:
    """Opens a file that is downloaded whole when it is first opened.

    A run looks at the start of every input before it reads any, and a server would not keep so
    many connections waiting.
    """

    url: str
    copy: Spooled | None = None

    def __call__(self) -> BinaryIO:
        if self.copy is None:
            with _downloading, open_url(self.url) as source:
                spool = _spools.get(os.getpid()) or _spools.setdefault(os.getpid(), Spool())
                self.copy = spool.add(source)
        return self.copy()


def expand(paths: StrPath | Iterable[StrPath]) -> list[str]:
    """Return the paths in the order given, with each glob replaced by its matches."""
    if isinstance(paths, str | bytes) or not isinstance(paths, Iterable):
        paths = [paths]
    given = [_as_text(path) for path in paths]
    if not given:
        raise CoarsenError("No input was given. Name a file or a folder, or - for standard input.")
    if given.count("-") > 1:
        raise CoarsenError("Standard input can be read only once. Give - once.")
    _check_distinct(filter(is_url, given))
    return [match for path in given for match in _find_matches(path)]


def _as_text(path: object) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise CoarsenError(f"{quoted(path)} is not a path. Give a str or a Path.")
    return os.fsdecode(path)


def _find_matches(path: str) -> list[str]:
    if is_url(path):
        matches = _match_url(path)
    elif (path := local_path(path)) == "-" or os.path.lexists(path):
        return [path]
    else:
        matches = _match_path(path)
    if not matches:
        fault = "matches no file" if glob.has_magic(path) else "does not exist"
        raise CoarsenError(f"{public(path) or repr(path)} {fault}. Check the path.")
    # `**` matches a folder and its files too, which must not be read twice.
    places = {match: Path(without_secrets(match)) for match in matches}
    found = set(places.values())
    outermost = (match for match, place in places.items() if found.isdisjoint(place.parents))
    return sorted(outermost, key=lambda match: natural_key(without_secrets(match)))


def _match_path(pattern: str) -> set[str]:
    """Return a glob's matches outside the folders that coarsen has written, such as the output."""
    named = len(list(takewhile(lambda step: not glob.has_magic(step), Path(pattern).parts)))

    @cache
    def is_in_output(folder: str) -> bool:
        path = Path(folder)
        return len(path.parts) > named and (is_in_output(str(path.parent)) or _is_output(path))

    matches = glob.glob(pattern, recursive=True) if "\0" not in pattern else []  # noqa: PTH207
    return {m for m in matches if not is_in_output(m if os.path.isdir(m) else os.path.dirname(m))}  # noqa: PTH112, PTH120


def _match_url(url: str) -> set[str]:
    """Return the URL itself if there is something at it, or else the matches of its glob."""
    if describe(url):
        return {url}
    address, mark, query = url.partition("?") if is_web(url) else (url, "", "")
    steps = address.split("/")
    # A scheme and a host are no pattern.
    first = next((at for at, step in enumerate(steps) if at > 2 and glob.has_magic(step)), None)
    if first is None:
        raise CoarsenError(f"{public(url)} does not exist. Check the address.")
    top = "/".join(steps[:first]) + mark + query
    return set(_match_steps(top, list_folder(top), steps[first:]))


def _match_steps(url: str, entries: dict[str, Details], steps: list[str]) -> Iterator[str]:
    """Yield a glob's matches. fsspec's own passes over a folder that it fails to list."""
    if steps in ([], [""], ["**"]):
        yield from [url] if entries else ()
        return
    step, *rest = steps
    if step == "**":  # It stands for no folder, or for one folder and itself again.
        yield from _match_steps(url, entries, rest)
        step, rest = "*", steps
    for name, entry in entries.items():
        if not fnmatchcase(name, step) or (name.startswith(".") and not step.startswith(".")):
            continue
        if not is_directory(entry):
            yield from () if rest else [entry["link"]]
        elif not is_output(Folder(entry["link"]), list(within := list_folder(entry["link"]))):
            yield from _match_steps(entry["link"], within, rest)


def _is_output(path: Path) -> bool:
    folder = LocalFolder(path)
    with suppress(OSError):  # Reading it will tell what is wrong.
        return is_output(folder, folder.entries())
    return False


def _check_distinct(urls: Iterable[str]) -> None:
    """Refuse two URLs that only a query tells apart, since it may be secret and is never kept."""
    first: dict[str, str] = {}
    for url in urls:
        if first.setdefault(without_secrets(url), url) != url:
            raise CoarsenError(
                f"Two inputs are {public(url)} but for their queries or users. "
                "Download them under two names."
            )


def natural_key(path: str) -> str:
    """Return a key that sorts folder by folder, numbers by value, and all else by code point."""
    counted = _NUMBER.sub(lambda number: f"{len(number[1]):03}{number[1]}", path)
    return counted.replace("/", "\1") + "\0" + path


def stamp_of(path: str) -> tuple[int, int] | None:
    """Return a file's size and time, or None if it cannot be seen."""
    try:
        status = os.stat(path)  # noqa: PTH116  # A Path for each of a million files is slow.
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def label_of(location: str) -> str:
    return "standard input" if location == "-" else public(location)


def find_files(paths: StrPath | Iterable[StrPath]) -> list[InputFile]:
    """Return the files that paths and globs name, without a look inside them."""
    return [named_file(path) for path in expand(paths)]


def named_file(path: str) -> InputFile:
    """Return the file at a path or a URL, or standard input for `-`."""
    if path == "-":
        if not hasattr(sys.stdin, "buffer"):
            raise CoarsenError("Standard input is closed or gives no bytes. Name a file instead.")
        return InputFile(path, "-", None, Pipe(sys.stdin.buffer).open)
    if is_url(path):
        if not (details := describe(path)):
            raise CoarsenError(f"{public(path)} does not exist. Check the address.")
        if details.get("mimetype") == "text/html":
            raise CoarsenError(f"{public(path)} is a web page. Give the address of the file.")
        return _make_remote_file(path, None, details)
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


def _make_remote_file(url: str, name: str | None, details: Details) -> InputFile:
    location = unquote(without_secrets(url)) if is_web(url) else without_secrets(url)
    name = name or shown(location.rpartition("/")[2])
    if not is_bucket(url):
        return InputFile(location, name, None, _Download(url))
    size, version = details["size"], _find_version(details)
    opener = partial(open_url, url, size) if size > _SMALL else _Small(url, size, uuid4().int)
    return _InBucket(location, name, size, opener, version=version)


def _open(path: str) -> BinaryIO:
    return open(path, "rb")  # noqa: PTH123


def is_folder(path: str) -> bool:
    if is_url(path):
        return is_directory(describe(path))
    return path != "-" and Path(path).is_dir()


def files_in(folder: str, report: Report) -> list[InputFile]:
    """Return the files of a folder at any depth, with names that are relative to it.

    A subfolder that coarsen has written is passed over, so that no build reads its own output.
    """
    try:
        return list((_walk_url if is_url(folder) else _walk_disk)(folder, report))
    except OSError as error:
        raise unreadable(shown(error.filename or folder), error) from error


def _walk_disk(folder: str, report: Report) -> Iterator[InputFile]:
    waiting, seen = [(folder, "")], {Path(folder).resolve()}
    while waiting:
        path, prefix = waiting.pop()
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        if prefix and is_output(LocalFolder(Path(path)), [entry.name for entry in entries]):
            _note_output(path, report)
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


def _walk_url(url: str, report: Report) -> Iterator[InputFile]:
    files, outputs = list_folder(url, deep=True), set()
    signs = {
        ("/".join(steps[:depth]), step)
        for steps in (name.split("/") for name in files)
        for depth, step in enumerate(steps[1:], 1)
        if step == MANIFEST or is_unfinished([step])
    }
    for folder, sign in sorted(signs):
        if f"{folder}/" not in outputs and is_output(Folder(below(url, folder)), [sign]):
            outputs.add(f"{folder}/")
            _note_output(below(url, folder), report)
    for name, details in files.items():
        if not name.startswith(tuple(outputs)):
            yield _make_remote_file(details["link"], name, details)


def _note_output(folder: str, report: Report) -> None:
    # A note and not a count, since a build's own output must not change its manifest.
    report.notes.append(f"Passed over the output folder {public(folder)}.")


def make_names_distinct(files: list[InputFile]) -> None:
    """Put as many of their folders before the names as it takes to tell the files apart."""
    stored = [file for file in files if file.size is not None or is_url(file.location)]
    if len({file.name for file in stored}) == len(stored):
        return
    places = [shown(_make_absolute(file.location)) for file in stored]
    while len({file.name for file in stored}) < len({place.lstrip("/") for place in places}):
        for file, place in zip(stored, places, strict=True):
            file.name = "/".join(Path(place).parts[1:][-file.name.count("/") - 2 :])


def _make_absolute(location: str) -> str:
    """Return an absolute path, in which a URL's host is the first folder."""
    if is_url(location):
        return "/" + location.partition("://")[2].lstrip("/")
    return os.path.abspath(location)  # noqa: PTH100
