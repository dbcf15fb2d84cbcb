"""The folder or URL that a build, a pack, an export or a new lexicon is written to.

A run claims the folder, which the guard must allow. It writes into a locked work folder, and only
a whole result is published. In a bucket the result is first uploaded to the work folder, so that a
broken transfer cannot harm the output that is there.
"""

import errno
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.process import cleaning_up_on_termination
from coarsen.storage.buckets import check_writable
from coarsen.storage.cache import unusable_cache
from coarsen.storage.checking import file_faults, stray_files
from coarsen.storage.guard import OutputKind
from coarsen.storage.outputs_found import MANIFEST, check_spoils_no_data_set
from coarsen.storage.places import folder_at
from coarsen.storage.publishing import Plan, finish_publishing, publish
from coarsen.storage.urls import is_url, local_path
from coarsen.storage.work import WorkFolder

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
