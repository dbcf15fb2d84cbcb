"""Claim the folder, URL or file that a command writes to, and keep its unfinished work.

A run writes into a locked, hidden work folder in the output, and publishes only a whole result.
For an output at a URL it works in this machine's cache. The hidden folder in the bucket then gets
what is uploaded or written by a cluster, so a broken transfer cannot harm the output that is there.
"""

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from uuid import uuid4

import msgspec
from filelock import FileLock, Timeout

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.processes import cleaning_up_on_termination
from coarsen.core.terminal import shown
from coarsen.files import publishing
from coarsen.files.cache import cache_folder, explain_cache_error
from coarsen.files.folders import (
    Folder,
    LocalFolder,
    file_faults,
    folder_at,
    remove_if_empty,
    replacing,
    stray_files,
)
from coarsen.files.own_folders import check_spoils_no_data_set
from coarsen.files.publishing import MANIFEST, PLAN, Plan
from coarsen.files.remote import describe, is_directory
from coarsen.files.urls import is_url, is_web, local_path, public

STARTED = ".started"
"""An empty file in a bucket's folder for one recipe. A run that loses it must not publish."""
PATIENCE_SECONDS = 3.0
"""How long to wait for the lock, which the workers of a killed build may hold for a moment."""
_LOCK = "lock"
_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR)
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class OutputKind(NamedTuple):
    """What a command writes, such as a data set, and so what it may replace."""

    name: str
    """With its article, as in "a data set"."""
    work: str
    """The name of its work folder, one of `publishing.WORK_FOLDERS`."""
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
        in_the_way = sorted(entries, key=self.could_own)
        if self.work in entries:  # A log put beside an unfinished run is in nobody's way.
            is_half_done = (folder / self.work).size(PLAN) is not None
            in_the_way = [] if is_half_done else list(filter(self.could_own, entries))
        if in_the_way and not self.is_in(folder):
            raise CoarsenError(
                f"{folder.label} exists, and is left as it is: it is not {self.name}, and holds "
                f"other files such as {shown(in_the_way[0])}. Give a new or empty folder."
            )

    def list_files(self, folder: Folder) -> list[str]:
        """Return the files of the output in a folder. A stranger's among its parts is an error."""
        within = folder.files_in(self.folders)
        for name in within:
            if not self.files.fullmatch(name):
                raise CoarsenError(
                    f"{(folder / name).label} is no part of {self.name}, and could be taken for "
                    "one. Move it elsewhere."
                )
        return [*filter(self.files.fullmatch, folder.entries()), *within]

    def could_own(self, entry: str) -> bool:
        return entry in self.folders or bool(self.files.fullmatch(entry))


class WorkFolder:
    """The unfinished work for an output, locked on this machine until `stack` is closed."""

    def __init__(self, output: Folder, kind: OutputKind, stack: ExitStack) -> None:
        self._stack, work = stack, output / kind.work
        in_cache = cache_folder() / "work" / _abbreviate(output.label.rstrip("/"))
        self.here = work if isinstance(work, LocalFolder) else LocalFolder(in_cache)
        self.shared = self.here if _is_repository(output) else work
        """What is published from. On the Hub each file there would cost a commit."""
        self.read_only: OSError | None = None
        """Why it cannot be made. That is no fault yet, since the output may be up to date."""
        try:
            self._lock(self.here.location)
        except Timeout:
            raise CoarsenError(
                f"Another {kind.writer} is writing to {output.label}. "
                "Wait for it, or choose another folder."
            ) from None
        except OSError as error:
            if is_url(output.location):
                raise explain_cache_error(error) from error
            if error.errno not in _UNWRITABLE:
                raise
            self.read_only = error

    def _lock(self, path: Path) -> None:
        self._stack.callback(remove_if_empty, [path, *(p for p in path.parents if not p.exists())])
        lock = FileLock(path / _LOCK)  # The system lets go of it even if this process is killed.
        with suppress(FileNotFoundError):  # A run that is just ending may remove the folder.
            lock.acquire(PATIENCE_SECONDS)
        if not lock.is_locked:
            lock.acquire(PATIENCE_SECONDS)
        self._stack.callback(lock.release)
        self._stack.callback((path / _LOCK).unlink, missing_ok=True)

    def start(self, name: str, *, is_kept: bool) -> Path:
        """Make a folder for one recipe's work, which outlives a failure if `is_kept`."""
        if self.shared is not self.here:  # A bucket that refuses does so now, and not hours later.
            self.shared.write(f"{name}/{STARTED}", b"")
        (self.here.location / name).mkdir(exist_ok=True)

        @self._stack.callback
        def tidy() -> None:
            with suppress(CoarsenError):  # It must not hide the error that ended the run.
                self.shared.remove([f"{name}/{STARTED}"])
                if not is_kept and self.shared.size(PLAN) is None:
                    (self.shared / name).remove_all()
                    (self.here / name).remove_all()
            if not (self.here / name).sizes():
                (self.here / name).remove_all()

        return self.here.location / name

    def name_of(self, path: Path) -> str:
        """Return the name in `shared` of a path within `start`'s folder."""
        return path.relative_to(self.here.location).as_posix()

    def in_bucket(self, folder: Path) -> Folder | None:
        """Return the twin in the bucket of `start`'s folder, or None if work stays here."""
        return None if self.shared is self.here else self.shared / self.name_of(folder)

    def share(self, staged: Path) -> list[str]:
        """Upload what `shared` still lacks of a folder, and return the names of all its files."""
        twin = self.shared / self.name_of(staged)
        there, here = twin.sizes(), LocalFolder(staged).sizes()
        # A killed worker leaves its draft, whose name is hidden.
        names = sorted(name for name in there | here if "/." not in f"/{name}")
        twin.upload({n: staged / n for n in names if n in here and there.get(n) != here[n]})
        return names

    def claim_turn(self, staged: str) -> bool:
        """Tell whether this run may still publish, and if so keep all others from it."""
        recipe = staged.partition("/")[0]
        if self.shared is not self.here and self.shared.size(f"{recipe}/{STARTED}") is None:
            return False
        self._stop_others(recipe)
        return True

    def _stop_others(self, keep: str | None) -> None:
        if self.shared is not self.here:
            others = set(self.shared.entries()) - {PLAN, keep}
            self.shared.remove(f"{name}/{STARTED}" for name in others)

    def clear(self, keep: str | None = None) -> bool:
        """Delete the work of all other recipes. Return False if one of them is being published."""
        # A publisher stores its plan and then looks for STARTED, so one of the two sees the other.
        self._stop_others(keep)
        if self.shared.size(PLAN) is not None:
            return False
        for folder in {self.here, self.shared}:
            for name in set(folder.entries()) - {_LOCK, PLAN, keep}:
                if (folder / name).is_file():
                    folder.remove([name])
                else:
                    (folder / name).remove_all()
        return True


def _abbreviate(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()[:16]


def _is_repository(folder: Folder) -> bool:
    return bool(re.match("(?i)hf://(?!buckets/)", str(folder.location)))


class Output:
    """An output folder that `claimed` has given to one run."""

    def __init__(self, location: StrPath, kind: OutputKind, stack: ExitStack) -> None:
        self.location, self.folder, self._kind = location, folder_at(location), kind
        self.label = self.folder.label
        kind.check_may_write(self.folder)
        self.work = WorkFolder(self.folder, kind, stack)
        if not self.work.read_only and publishing.finish_publishing(self.folder, self.work.shared):
            self.clear_work()
        kind.check_may_write(self.folder)
        self._start = self._look()

    def is_taken(self) -> bool:
        """Tell whether an earlier output of this kind is here."""
        return self._kind.is_in(self.folder)

    def faults(
        self, hashes: Mapping[str, str], sizes: Mapping[str, int], *, thorough: bool
    ) -> list[str]:
        """Name the files that differ from their manifest. At a URL only `thorough` reads them."""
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
        self._kind.list_files(self.folder)

    def work_on(self, recipe: object | None) -> Path:
        """Make a folder on this machine for a recipe's work, and delete that of any other.

        The recipe must decide the bytes, since its work outlives a failure. With None it does not.
        """
        if self.work.read_only:
            raise CoarsenError(
                f"{self.label} cannot be written: {self.work.read_only.strerror}. "
                "Check the path and its permissions."
            )
        if _is_repository(self.folder):
            publishing.check_hub_writable(self.folder)
        name = _abbreviate(uuid4() if recipe is None else recipe)
        if not self.work.clear(keep=name):
            raise self._explain_lost_race()
        return self.work.start(name, is_kept=recipe is not None)

    def clear_work(self) -> None:
        """Delete the work of earlier runs, where that is allowed."""
        with suppress(CoarsenError):
            if not self.work.read_only:
                self.work.clear()

    def publish(self, staged: Path) -> None:
        """Put the files of `staged`, a folder within `work_on`'s, in the place of all old ones."""
        self._check_unchanged()
        self._kind.check_may_write(self.folder)
        self.add(staged, self._kind.list_files(self.folder))

    def add(self, staged: Path, stale: Iterable[str] = ()) -> None:
        """Put the files of `staged` beside or over the old ones, and delete the `stale` ones.

        No other file is touched. Readers see all of the change or none, wherever a run is killed.
        """
        work, stale = self.work, list(filter(self._kind.files.fullmatch, stale))
        names = sorted(work.share(staged), key=MANIFEST.__eq__)
        if _is_repository(self.folder):
            files = {name: staged / name for name in names}
            won = publishing.commit_to_hub(self.folder, files, stale, self._check_unchanged)
        else:
            self._check_unchanged()
            plan = Plan(work.name_of(staged), names, stale, self._start[0], uuid4().hex)
            won = publishing.publish(self.folder, work.shared, plan, work.claim_turn)
        if not won:
            raise self._explain_lost_race()
        self.clear_work()

    def _look(self) -> tuple[str | None, list[str]]:
        """Return what changes when a run publishes here. Not every output has a manifest."""
        own = list(filter(self._kind.could_own, self.folder.entries()))
        return publishing.hash_manifest(self.folder), own

    def _check_unchanged(self) -> None:
        if self._look() != self._start:
            raise self._explain_lost_race()

    def _explain_lost_race(self) -> CoarsenError:
        return CoarsenError(
            f"Another {self._kind.writer} has written to {self.label} in the meantime. "
            "Run the same command again."
        )


@contextmanager
def claimed(location: StrPath, kind: OutputKind) -> Iterator[Output]:
    """Claim a folder or a URL for one run. If the run fails, it leaves no new empty folder."""
    _check_writable(location)
    path = Path(local_path(location))
    if not is_url(location) and path.is_symlink() and not path.exists():
        raise CoarsenError(f"{path} is a link to nowhere. Create the folder that it names.")
    try:
        with cleaning_up_on_termination(), ExitStack() as stack:
            yield Output(location, kind, stack)
    except OSError as error:
        if error.errno not in _FULL:
            raise
        if is_url(location):
            raise explain_cache_error(error) from error
        raise CoarsenError(
            f"{path} cannot be written: {error.strerror}. "
            "Make room, and run the same command again."
        ) from error


@contextmanager
def output_file(location: StrPath) -> Iterator[Path]:
    """Give a draft that takes its place at a path or a URL only if the block succeeds."""
    _check_writable(location)
    if not is_url(url := os.fspath(location)):
        with cleaning_up_on_termination(), replacing(local_path(location)) as draft:
            yield draft
        return
    folder, _, name = url.rpartition("/")
    if not name or not is_url(folder) or is_directory(describe(url)):
        raise CoarsenError(f"{public(url)} is a folder. Give the name of a file to write.")
    with cleaning_up_on_termination(), TemporaryDirectory(prefix="coarsen-") as scratch:
        yield Path(scratch, "draft")
        Folder(folder).upload({name: Path(scratch, "draft")})


def _check_writable(location: StrPath) -> None:
    if is_web(location):
        raise CoarsenError(
            f"{public(location)} is a web address, which can only be read. "
            "Write to this machine, or to a bucket such as s3://BUCKET/NAME."
        )
    check_spoils_no_data_set(location)
