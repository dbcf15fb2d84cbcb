"""What every task of a build is told, and where it keeps its finished work.

Tasks pass files to each other through the job's folder. On a cluster with no shared disk, each
task works in a temporary folder, fetches what it needs from a bucket, and uploads what it writes.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, TypeVar

from coarsen.core.corpora import CORPORA, Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.settings import Settings
from coarsen.files.folders import Folder, LocalFolder, replacing
from coarsen.files.output import STARTED
from coarsen.store.manifest import Tools

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Job:
    folder: Path
    """Absolute, and named after the recipe, so that the work of two recipes never mixes."""
    settings: Settings
    tools: Tools
    characters: int
    """About how much text a read task holds."""
    has_vocabularies: bool
    """Whether they come from another data set, or from the one that is appended to."""
    bucket: Folder | None = None
    """Where the work is kept, if the workers cannot see `folder`."""

    @property
    def corpus(self) -> Corpus:
        return CORPORA[str(self.settings.corpus)]

    @property
    def streams(self) -> tuple[str, ...]:
        return self.tools.streams

    @property
    def staged(self) -> Path:
        """The new data set, which stays here until it is whole."""
        return self.folder / "staged"

    def rows(self, piece: str) -> Path:
        return self.folder / f"{piece}.arrow"

    def copy_keys(self, piece: str) -> Path:
        return self.folder / f"{piece}.npy"

    def vocabulary(self, stream: str) -> Path:
        return self.folder / f"{stream}.parquet"

    def receipt(self, plan: str) -> Path:
        return self.folder / f"{plan}.json"

    def kept(self, path: Path) -> Folder:
        """Where a folder of this job is kept for all tasks."""
        if self.bucket is None:
            return LocalFolder(path)
        return self.bucket if path == self.folder else self.bucket / self._name_of(path)

    def check_reachable(self) -> None:
        """Raise on a worker that cannot see where the work is kept."""
        if self.bucket and self.bucket.size(STARTED) is None:
            raise CoarsenError(
                f"A worker is refused, because it cannot see {self.bucket.label}. "
                "Give every worker the driver's endpoint and credentials."
            )
        if not self.bucket and not self.folder.is_dir():
            raise CoarsenError(
                f"A worker is refused, because it cannot see {self.folder.parent}. Build in a "
                "bucket, or on a file system that all machines mount at the same path."
            )

    def run(self, task: Callable[["Job", Item], Result], item: Item) -> Result:
        """Run a task on a worker."""
        self.check_reachable()  # A worker may join a cluster at any time.
        if self.bucket is None:
            return task(self, item)
        with TemporaryDirectory(prefix="coarsen-") as folder:
            return task(replace(self, folder=Path(folder)), item)

    def fetch(self, path: Path) -> Path:
        """Bring a file that another task has written to this path, if it is not there."""
        if self.bucket and not path.exists():
            with self.bucket.on_this_machine(self._name_of(path)) as copy:
                shutil.move(copy, path)
        return path

    def share(self, *paths: Path) -> None:
        """Let other tasks fetch these files."""
        if self.bucket:
            self.bucket.upload({self._name_of(path): path for path in paths})

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        """Write a file, whole or not at all, and share it."""
        with replacing(path) as draft, draft.open("wb") as file:
            yield file
        self.share(path)

    def _name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()
