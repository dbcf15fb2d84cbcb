"""One whole data set, as it was when it was opened.

Files are opened late, so a rebuild or an append in the meantime could mix two data sets. On a disk,
either removes the manifest before it touches any other file. So if the manifest still lists the
same hash after a file has been opened, that file was this data set's own. A file from a URL is
checked against its hash as it comes into the cache, and so cannot be another data set's.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic_ns
from typing import Generic, Protocol, TypeVar

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.files.cache import fetch
from coarsen.files.folders import Folder, folder_at
from coarsen.files.own_folders import is_unfinished
from coarsen.files.publishing import PLAN, WORK_FOLDERS, PendingFolder, view_published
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
    """A manifest and its files. One that has been written again since is an error to read."""

    def __init__(self, location: StrPath, parse: Callable[[bytes, str], Kind]) -> None:
        self._place = folder_at(location)
        self.label = self._place.label
        """As the user gave it but for credentials, for messages."""
        self.location = self._place.location
        """What opens it again from any working folder: an absolute path, or a URL."""
        self._parse, self._stamp = parse, self._take_stamp()
        self.folder, content = self._read_manifest()
        if content is None:
            raise _explain_no_manifest(self._place)
        self.manifest = parse(content, self.label_of(MANIFEST))
        self._rewritten: set[str] = set()
        self._given: dict[str, int] = {}
        """When each file's path was last given out."""

    def label_of(self, name: str) -> str:
        """Return what messages call one of its files."""
        return (self.folder / name).label

    def path(self, name: str) -> Path:
        """Return where a file of the manifest is on this machine. Open it within `reading`."""
        if is_url(self.location):
            return self._fetch(name)
        self._given[name] = monotonic_ns()
        self._check_files([name])
        folder = self.folder
        holder = folder.find_holder(name) if isinstance(folder, PendingFolder) else folder
        path = Path(holder.location, name)
        try:
            size = path.stat().st_size
        except OSError as error:
            raise damaged(path, error.strerror) from error
        expected = self.manifest.sizes.get(name, size)
        if size != expected and self.folder.sha256(name) != self.manifest.files[name]:
            raise damaged(path, f"it has {size:,} bytes, and the manifest says {expected:,}")
        return path

    def check_hash(self, name: str) -> Path:
        """Return a file's `path`, if the file has the manifest's SHA-256."""
        with self.reading():
            path = self.path(name)
            if not is_url(self.location) and self.folder.sha256(name) != self.manifest.files[name]:
                raise damaged(path, _CHANGED)
        return path

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Fail at the block's end if a file that it used was replaced, whatever that caused."""
        start = monotonic_ns()
        try:
            yield
        except Exception as error:
            self.check_unchanged(start)
            if isinstance(self.folder, PendingFolder) and isinstance(error, FileNotFoundError):
                raise replaced(self.label) from error  # It was moved before it could be opened.
            raise
        self.check_unchanged(start)

    def check_unchanged(self, since: int = 0) -> None:
        """Raise if a file has been replaced whose path was given out."""
        if self._rewritten or self._take_stamp() != self._stamp:
            self._check_files([name for name, time in list(self._given.items()) if time >= since])

    def check_not_replaced(self) -> None:
        """Read the manifest again, and raise if any file but the card has been replaced."""
        if self._find_rewritten() - {CARD}:
            raise replaced(self.label)

    def _check_files(self, names: list[str]) -> None:
        if (stamp := self._take_stamp()) != self._stamp:
            self._rewritten |= self._find_rewritten()
            self._stamp = stamp
        if not self._rewritten.isdisjoint(names):
            raise replaced(self.label)

    def _find_rewritten(self) -> set[str]:
        files: Mapping[str, str] = {}
        content = self._read_manifest()[1]
        with suppress(CoarsenError):
            files = self._parse(content or b"", self.label).files
        return {name for name, digest in self.manifest.files.items() if files.get(name) != digest}

    def _read_manifest(self) -> tuple[Folder, bytes | None]:
        folder = view_published(self._place)
        if (content := folder.read(MANIFEST)) is None:  # A run may have begun to publish just now.
            content = (folder := view_published(self._place)).read(MANIFEST)
        return folder, content

    def _fetch(self, name: str) -> Path:
        try:
            if path := fetch(self.folder, name, self.manifest.files[name]):
                return path
            cause = _CHANGED
        except FileNotFoundError:
            cause = "it is missing"
        except CoarsenError:  # A file that has shrunk looks like a broken transfer.
            if name not in self._find_rewritten():
                raise
            raise replaced(self.label) from None
        if name in self._find_rewritten():
            raise replaced(self.label)
        raise damaged(self.label_of(name), cause)

    def _take_stamp(self) -> object:
        """Return what changes when a run begins or ends publishing to a folder on this machine."""
        plans = [f"{work}/{PLAN}" for work in WORK_FOLDERS]
        for name in () if is_url(self.location) else [MANIFEST, *plans]:
            with suppress(OSError):
                status = Path(self.location, name).stat()
                return status.st_ino, status.st_mtime_ns, status.st_ctime_ns
        return None


def open_data_set(location: StrPath) -> Snapshot[Manifest]:
    return Snapshot(location, parse_manifest)


def replaced(label: object) -> CoarsenError:
    return CoarsenError(f"{public(str(label))} was built again after it was opened. Open it anew.")


def damaged(path: object, cause: object) -> CoarsenError:
    return CoarsenError(
        f"{public(str(path))} cannot be read: {cause}. Check the data set with `coarsen verify`."
    )


def _explain_no_manifest(folder: Folder) -> CoarsenError:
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
