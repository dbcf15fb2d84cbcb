"""One whole data set, as it was when it was opened.

Files are opened late, so a rebuild in the meantime could mix two data sets. A rebuild removes the
manifest before it touches any other file. So if the manifest is still the same after a file has
been opened, that file was this data set's own. A file from a URL is checked against its hash as
it comes into the cache, and so cannot be another data set's.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.files.cache import fetch
from coarsen.files.folders import Folder, folder_at
from coarsen.files.own_folders import is_unfinished
from coarsen.files.urls import is_url, public
from coarsen.store.layout import CARD, MANIFEST, WORK
from coarsen.store.manifest import Manifest, parse_manifest

_CHANGED = "it has changed since it was built"


class Listing(Protocol):
    """What a snapshot needs of a manifest."""

    @property
    def files(self) -> Mapping[str, str]: ...

    @property
    def sizes(self) -> Mapping[str, int]: ...


Kind = TypeVar("Kind", bound=Listing)


class Snapshot(Generic[Kind]):
    def __init__(self, location: StrPath, parse: Callable[[bytes, str], Kind]) -> None:
        self.folder = folder_at(location)
        self.label = self.folder.label
        """As the user gave it but for credentials, for messages."""
        self.location = self.folder.location
        """What opens it again from any working folder: an absolute path, or a URL."""
        self._parse = parse
        self._stamp = self._manifest_stamp()
        if (content := self.folder.read(MANIFEST)) is None:
            raise _no_manifest(self.folder)
        self.manifest = parse(content, self.label_of(MANIFEST))

    def label_of(self, name: str) -> str:
        """One of its files, for messages."""
        return (self.folder / name).label

    def path(self, name: str) -> Path:
        """Where a file of the manifest is on this machine. Open it within `reading`."""
        if is_url(self.location):
            return self._fetch(name)
        path = Path(self.location) / name
        try:
            size = path.stat().st_size
        except OSError as error:
            raise damaged(path, error.strerror) from error
        expected = self.manifest.sizes.get(name, size)
        if size != expected and self.folder.sha256(name) != self.manifest.files[name]:
            raise damaged(path, f"it has {size:,} bytes, and the manifest says {expected:,}")
        return path

    def check_hash(self, name: str) -> Path:
        """Give a file's `path`, if the file has the manifest's SHA-256."""
        with self.reading():
            path = self.path(name)
            if not is_url(self.location) and self.folder.sha256(name) != self.manifest.files[name]:
                raise damaged(path, _CHANGED)
        return path

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Fail at the block's end if the data set was replaced, whatever else that caused."""
        try:
            yield
        except Exception:
            self.check_unchanged()
            raise
        self.check_unchanged()

    def check_unchanged(self) -> None:
        if (stamp := self._manifest_stamp()) != self._stamp:
            self.check_not_replaced()
            self._stamp = stamp

    def check_not_replaced(self) -> None:
        """Read the manifest again. An append is no change, since it alters only the card."""
        content, files = self.folder.read(MANIFEST), {}
        with suppress(CoarsenError):
            files = dict(self._parse(content or b"", self.label).files)
        own = self.manifest.files.items()
        if any(files.get(name) != digest for name, digest in own if name != CARD):
            raise replaced(self.label)

    def _fetch(self, name: str) -> Path:
        try:
            if path := fetch(self.folder, name, self.manifest.files[name]):
                return path
            cause = _CHANGED
        except FileNotFoundError:
            cause = "it is missing"
        self.check_not_replaced()
        raise damaged(self.label_of(name), cause)

    def _manifest_stamp(self) -> tuple[int, int, int] | None:
        if is_url(self.location):
            return None
        try:
            status = (Path(self.location) / MANIFEST).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def open_data_set(location: StrPath) -> Snapshot[Manifest]:
    return Snapshot(location, parse_manifest)


def replaced(label: object) -> CoarsenError:
    return CoarsenError(f"{public(str(label))} was built again after it was opened. Open it anew.")


def damaged(path: object, cause: object) -> CoarsenError:
    return CoarsenError(
        f"{public(str(path))} cannot be read: {cause}. Check the data set with `coarsen verify`."
    )


def _no_manifest(folder: Folder) -> CoarsenError:
    entries = folder.entries()
    if is_unfinished(entries):
        run, command = ("build", "`coarsen build`") if WORK in entries else ("run", "command")
        return CoarsenError(
            f"{folder.label} holds an unfinished {run}. Run the same {command} again to finish it."
        )
    is_there = is_url(folder.location) or Path(folder.location).is_dir()
    cause = f"it has no {MANIFEST}" if is_there else "there is no such folder"
    return CoarsenError(
        f"{folder.label} is not a data set: {cause}. Make one with `coarsen build`."
    )
