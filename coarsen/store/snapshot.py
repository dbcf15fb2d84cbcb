"""One whole data set, as it was when it was opened.

Files are opened late, so a rebuild in the meantime could mix two data sets. A rebuild removes the
manifest before it touches any other file. So if the manifest is still the same after a file has
been opened, that file was this data set's own.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.store.layout import CARD, MANIFEST
from coarsen.store.manifest import Manifest, manifest_in, parse_manifest


class Listing(Protocol):
    """What a snapshot needs of a manifest."""

    @property
    def files(self) -> Mapping[str, str]: ...

    @property
    def sizes(self) -> Mapping[str, int]: ...


Kind = TypeVar("Kind", bound=Listing)


class Snapshot(Generic[Kind]):
    def __init__(self, location: StrPath, parse: Callable[[bytes, str], Kind]) -> None:
        self.label = str(location)
        """As the user gave it, for messages."""
        self.location: Path | str = Path(location).resolve()
        """What opens it again from any working folder: an absolute path, or a URL."""
        self._parse = parse
        self._stamp = self._manifest_stamp()
        path = manifest_in(location)
        self.manifest = parse(path.read_bytes(), str(path))

    def path(self, name: str) -> Path:
        """Where a file of the manifest is on this machine. Open it within `reading`."""
        path = Path(self.location) / name
        try:
            size = path.stat().st_size
        except OSError as error:
            raise damaged(path, error.strerror) from error
        if size != (expected := self.manifest.sizes.get(name, size)):
            raise damaged(path, f"it has {size:,} bytes, and the manifest says {expected:,}")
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
        """An append is no change, since it leaves every file but the card as it was."""
        if (stamp := self._manifest_stamp()) == self._stamp:
            return
        try:
            files = self._parse((Path(self.location) / MANIFEST).read_bytes(), self.label).files
        except (OSError, CoarsenError):
            files = {}
        own = self.manifest.files.items()
        if any(files.get(name) != digest for name, digest in own if name != CARD):
            raise replaced(self.label)
        self._stamp = stamp

    def _manifest_stamp(self) -> tuple[int, int, int] | None:
        try:
            status = (Path(self.location) / MANIFEST).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def open_data_set(location: StrPath) -> Snapshot[Manifest]:
    return Snapshot(location, parse_manifest)


def replaced(label: object) -> CoarsenError:
    return CoarsenError(f"{label} was built again after it was opened. Open it anew.")


def damaged(path: object, cause: object) -> CoarsenError:
    return CoarsenError(
        f"{path} cannot be read: {cause}. Check the data set with `coarsen verify`."
    )
