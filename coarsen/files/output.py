"""Claim the folder, URL or file that a command writes to, and keep its unfinished work.

It is a hidden folder in the output. For an output at a URL, the run works in a folder of this
machine's cache, and the hidden folder in the bucket gets what is uploaded or written by a cluster.

A run claims the folder, which the guard must allow. It writes into a locked work folder, and only
a whole result is published. In a bucket the result is first uploaded to the work folder, so that a
broken transfer cannot harm the output that is there.
"""

import errno
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from uuid import uuid4

import msgspec

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.processes import cleaning_up_on_termination
from coarsen.core.terminal import shown
from coarsen.files.cache import cache_folder, unusable_cache
from coarsen.files.folders import (
    Folder,
    LocalFolder,
    file_faults,
    folder_at,
    remove_if_empty,
    replacing,
    stray_files,
)
from coarsen.files.own_folders import MANIFEST, check_spoils_no_data_set
from coarsen.files.publishing import Plan, finish_publishing, is_publishing, publish
from coarsen.files.remote import RemoteFolder, check_writable, describe, is_directory
from coarsen.files.urls import is_url, local_path, public


class OutputKind(NamedTuple):
    name: str
    """With its article, as in "a data set"."""
    work: str
    """The name of its work folder, one of `outputs_found.WORK_FOLDERS`."""
    files: re.Pattern[str]
    """Every name that one of its files can have. No other file is ever deleted."""
    folders: Sequence[str]
    """Its subfolders, which hold nothing else."""
    is_in: Callable[[Folder], bool]
    """Whether a folder holds one, even a damaged one."""
    writer: str = "run"
    """What writes it, for messages."""

    def check_may_write(self, folder: Folder) -> None:
        """Raise unless the folder is new, empty, or holds an output of this kind."""
        entries = folder.entries()
        if not entries and folder.is_file():
            raise CoarsenError(f"{folder.label} is a file. Give a new or empty folder.")
        in_the_way = sorted(entries, key=self._could_own)
        if self.work in entries:  # A log put beside an unfinished run is in nobody's way.
            is_half_done = is_publishing(folder / self.work)
            in_the_way = [] if is_half_done else list(filter(self._could_own, entries))
        if in_the_way and not self.is_in(folder):
            raise CoarsenError(
                f"{folder.label} exists, and is left as it is: it is not {self.name}, and holds "
                f"other files such as {shown(in_the_way[0])}. Give a new or empty folder."
            )

    def files_to_replace(self, folder: Folder) -> list[str]:
        """The files of the output in a folder. A stranger's file among its parts is an error."""
        within = folder.files_in(self.folders)
        for name in within:
            if not self.files.fullmatch(name):
                raise CoarsenError(
                    f"{(folder / name).label} is no part of {self.name}, and could be taken for "
                    "one. Move it elsewhere."
                )
        return [*filter(self.files.fullmatch, folder.entries()), *within]

    def _could_own(self, entry: str) -> bool:
        return entry in self.folders or bool(self.files.fullmatch(entry))


LOCK = "lock"
# The workers of a killed build may hold its lock for a moment longer.
PATIENCE_SECONDS = 3.0


@contextmanager
def locked(work: Path, refusal: str) -> Iterator[None]:
    """Make the work folder and lock it. Afterwards it goes, unless it holds work."""
    from filelock import FileLock, Timeout

    lock = FileLock(work / LOCK)  # The system lets go of it even if this process is killed.
    try:
        with suppress(FileNotFoundError):  # A run that is just ending may remove the folder.
            lock.acquire(PATIENCE_SECONDS)
        if not lock.is_locked:
            lock.acquire(PATIENCE_SECONDS)
    except Timeout:
        raise CoarsenError(refusal) from None
    try:
        yield
    finally:
        (work / LOCK).unlink(missing_ok=True)
        lock.release()
        remove_if_empty([work])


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


__all__ = ["Output", "OutputKind", "claimed"]

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Output:
    """An output folder that `claimed` has given to one run."""

    def __init__(self, location: StrPath, kind: OutputKind, stack: ExitStack) -> None:
        self.location, self.folder, self._kind = location, folder_at(location), kind
        self.label = self.folder.label
        kind.check_may_write(self.folder)
        self.work = WorkFolder(self.folder, kind, stack)
        if not self.work.read_only and finish_publishing(self.folder, self.work.shared):
            self.clear_work()
        kind.check_may_write(self.folder)
        self._manifest = self.folder.read(MANIFEST)

    def is_taken(self) -> bool:
        """Whether an earlier output of this kind is here."""
        return self._kind.is_in(self.folder)

    def faults(
        self, hashes: Mapping[str, str], sizes: Mapping[str, int], *, thorough: bool
    ) -> list[str]:
        """How the files differ from their manifest. In a bucket only `thorough` reads them."""
        thorough = thorough or not is_url(self.location)
        faults = file_faults(self.folder, hashes, sizes, thorough=thorough)
        return faults + stray_files(self.folder, self._kind.folders, hashes)

    def allow_replacing(self, faults: list[str], *, force: bool) -> None:
        """Raise unless the output that is here, which differs in these ways, may be replaced."""
        if not force:
            listed = "; ".join(faults[:3]) + ("; and more" if faults[3:] else "")
            raise CoarsenError(
                f"{self.label} holds another {self._kind.name.partition(' ')[2]}: {listed}. "
                "Pass --force to replace it, or choose another folder."
            )
        self._kind.files_to_replace(self.folder)

    def work_on(self, recipe: object | None) -> Path:
        """Make a folder on this machine for a recipe's work, and delete that of any other.

        The recipe must decide the bytes, since its work outlives a failure. With None it does not.
        """
        return self.work.start(recipe)

    def clear_work(self) -> None:
        """Delete the work of earlier runs, where that is allowed."""
        with suppress(CoarsenError):
            self.work.clear()

    def publish(self, staged: Path) -> None:
        """Put the files of `staged`, a folder within `work_on`'s, in the place of the old ones."""
        self._kind.check_may_write(self.folder)
        self._publish(staged, self._kind.files_to_replace(self.folder))

    def add(self, staged: Path) -> None:
        """Put the files of `staged` beside the old ones, whose manifest holds until the end."""
        self._publish(staged, ())

    def _publish(self, staged: Path, stale: Sequence[str]) -> None:
        names = sorted(self.work.share(staged), key=MANIFEST.__eq__)
        # No lock on a bucket stops a run on another machine.
        if self.folder.read(MANIFEST) != self._manifest or not self.work.is_intact(staged):
            raise CoarsenError(
                f"Another {self._kind.writer} has written to {self.label} in the meantime. "
                "Run the same command again."
            )
        publish(self.folder, self.work.shared, Plan(self.work.name_of(staged), names, stale))
        self.clear_work()


@contextmanager
def claimed(location: StrPath, kind: OutputKind) -> Iterator[Output]:
    """Claim a folder or a URL for one run. If the run fails, it leaves no new empty folder."""
    check_writable(os.fspath(location))
    path = Path(local_path(location))
    if not is_url(location) and path.is_symlink() and not path.exists():
        raise CoarsenError(f"{path} is a link to nowhere. Create the folder that it names.")
    check_spoils_no_data_set(location)
    try:
        with cleaning_up_on_termination(), ExitStack() as stack:
            yield Output(location, kind, stack)
    except OSError as error:
        if error.errno not in _FULL:
            raise
        if is_url(location):
            raise unusable_cache(error) from error
        raise CoarsenError(
            f"{path} cannot be written: {error.strerror}. "
            "Make room, and run the same command again."
        ) from error


@contextmanager
def output_file(location: StrPath) -> Iterator[Path]:
    """Give a draft that takes its place at a path or a URL only if the block succeeds."""
    check_writable(os.fspath(location))
    check_spoils_no_data_set(location)
    drafting = _uploading(str(location)) if is_url(location) else replacing(local_path(location))
    with cleaning_up_on_termination(), drafting as draft:
        yield draft


@contextmanager
def _uploading(url: str) -> Iterator[Path]:
    folder, _, name = url.rpartition("/")
    if not name or not is_url(folder) or is_directory(describe(url)):
        raise CoarsenError(f"{public(url)} is a folder. Give the name of a file to write.")
    with TemporaryDirectory(prefix="coarsen-") as scratch:
        yield Path(scratch, "draft")
        RemoteFolder(folder).upload({name: Path(scratch, "draft")})
