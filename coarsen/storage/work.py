"""Where a run keeps its unfinished work.

It is a hidden folder in the output. For an output at a URL, the run works in a folder of this
machine's cache, and the hidden folder in the bucket gets what is uploaded or written by a cluster.
"""

import errno
from collections.abc import Callable
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import msgspec

from coarsen.core.errors import CoarsenError
from coarsen.storage.cache import cache_folder, unusable_cache
from coarsen.storage.guard import OutputKind
from coarsen.storage.lock import LOCK, locked
from coarsen.storage.places import Folder, LocalFolder, remove_if_empty
from coarsen.storage.publishing import is_publishing

STARTED = ".started"
"""An empty file in a bucket's folder for one recipe, while its run goes on."""
_SCRATCH = "scratch"
_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR)


class WorkFolder:
    def __init__(self, output: Folder, kind: OutputKind, stack: ExitStack) -> None:
        """Lock it until `stack` is closed."""
        self._label, self._stack = output.label, stack
        self.shared = output / kind.work
        """The one in the output."""
        self._here = self.shared if isinstance(self.shared, LocalFolder) else _in_cache(output)
        self.read_only: OSError | None = None
        """Why it cannot be made. That is no fault yet, since the output may be up to date."""
        self._lock(kind.writer)

    def scratch(self) -> Path:
        """A place on this machine for a folder that goes when the run ends."""
        if self.read_only:
            return Path(self._stack.enter_context(TemporaryDirectory(prefix="coarsen-")))
        self._stack.callback((self._here / _SCRATCH).remove_all)
        return self._here.location / _SCRATCH

    def start(self, recipe: object | None) -> Path:
        """Make the folder for this recipe's work, and delete the work of any other."""
        if self.read_only:
            raise CoarsenError(
                f"{self._label} cannot be written: {self.read_only.strerror}. "
                "Check the path and its permissions."
            )
        name = sha256(msgspec.json.encode(uuid4() if recipe is None else recipe)).hexdigest()[:16]
        self.clear(keep=name)
        if self.shared is not self._here:  # A bucket that refuses does so now, and not hours later.
            self.shared.write(f"{name}/{STARTED}", b"")
            self._at_end(lambda: self.shared.remove([f"{name}/{STARTED}"]))
        folder = self._here.location / name
        folder.mkdir(exist_ok=True)
        self._stack.callback(_remove_if_it_holds_no_file, LocalFolder(folder))
        if recipe is None:
            self._at_end(self._clear_unless_publishing)
        return folder

    def name_of(self, path: Path) -> str:
        """The name in `shared` of a path within `start`'s folder."""
        return path.relative_to(self._here.location).as_posix()

    def in_bucket(self, folder: Path) -> Folder | None:
        """The twin in the bucket of `start`'s folder. None for an output on this machine."""
        return None if self.shared is self._here else self.shared / self.name_of(folder)

    def share(self, staged: Path) -> list[str]:
        """Upload what `shared` still lacks of a folder, and give the names of all its files."""
        twin = self.shared / self.name_of(staged)
        there, here = _finished_files(twin), _finished_files(LocalFolder(staged))
        twin.upload({name: staged / name for name in here if there.get(name) != here[name]})
        return sorted(there | here)

    def is_intact(self, path: Path) -> bool:
        """False if a run on another machine has cleared the work that this path is part of."""
        recipe = self.name_of(path).partition("/")[0]
        return self.shared is self._here or self.shared.size(f"{recipe}/{STARTED}") is not None

    def clear(self, keep: str | None = None) -> None:
        for folder in () if self.read_only else {self._here, self.shared}:
            for name in set(folder.entries()) - {LOCK, _SCRATCH, keep}:
                if (folder / name).is_file():
                    folder.remove([name])
                else:
                    (folder / name).remove_all()

    def _clear_unless_publishing(self) -> None:
        if not is_publishing(self.shared):
            self.clear()

    def _lock(self, writer: str) -> None:
        path = self._here.location
        self._stack.callback(
            remove_if_empty, [above for above in path.parents if not above.exists()]
        )
        refusal = (
            f"Another {writer} is writing to {self._label}. Wait for it, or choose another folder."
        )
        try:
            self._stack.enter_context(locked(path, refusal))
        except OSError as error:
            if self.shared is not self._here:
                raise unusable_cache(error) from error
            if error.errno not in _UNWRITABLE:
                raise
            self.read_only = error

    def _at_end(self, tidy: Callable[[], object]) -> None:
        def try_to_tidy() -> None:
            with suppress(CoarsenError):  # It must not hide the error that ended the run.
                tidy()

        self._stack.callback(try_to_tidy)


def _in_cache(output: Folder) -> LocalFolder:
    name = sha256(output.label.rstrip("/").encode()).hexdigest()[:16]
    return LocalFolder(cache_folder() / "work" / name)


def _finished_files(folder: Folder) -> dict[str, int]:
    """A killed worker leaves its draft, whose name is hidden."""
    return {name: size for name, size in folder.sizes().items() if "/." not in f"/{name}"}


def _remove_if_it_holds_no_file(folder: Folder) -> None:
    if not folder.sizes():
        folder.remove_all()
