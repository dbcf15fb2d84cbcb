"""What every task of a build is told, where it keeps its work, and the tools that it must have.

Tasks pass files to each other through the job's folder. On a cluster with no shared disk, each
task works in a temporary folder, fetches what it needs from a bucket, and uploads what it writes.
"""

import platform
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, TypeVar

import pyarrow as pa

from coarsen.annotation.annotator import Annotator, annotator_for
from coarsen.annotation.schemes.registry import SchemeEntry
from coarsen.cleaning.masking.kinds import kinds_in
from coarsen.cleaning.masking.sources import mask_source, mask_sources
from coarsen.core.corpora import CORPORA, Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import PACKAGE, RESOURCES
from coarsen.core.settings import Settings
from coarsen.files.folders import Folder, LocalFolder, replacing
from coarsen.files.output import STARTED
from coarsen.store.changes import changed_tools
from coarsen.store.layout import WORDS, stream_of
from coarsen.store.manifest import Stream, Tools
from coarsen.version import __version__

Rows = TypeVar("Rows", pa.Table, pa.RecordBatch)
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Naming:
    """Gives a file the name that a data set may keep: that of an exported chat names people."""

    key: bytes | None = field(repr=False)
    """None if people's names are not masked."""

    @classmethod
    def of(cls, settings: Settings, key: bytes) -> "Naming":
        return cls(key if settings.mask and "names" in kinds_in(settings.mask) else None)

    def name(self, name: str) -> str:
        return name if self.key is None else mask_source(name, self.key)

    def name_all(self, rows: Rows, column: str = "source") -> Rows:
        if self.key is None or not len(rows):
            return rows
        names = mask_sources(pa.table(rows)[column].combine_chunks(), self.key)
        return rows.set_column(rows.schema.names.index(column), column, names)


@dataclass(frozen=True)
class Job:
    folder: Path
    """Absolute, and named after the recipe, so that the work of two recipes never mixes."""
    settings: Settings
    tools: Tools
    split_rule: int
    bucket: Folder | None = None
    """Where the work is kept, if the workers cannot see `folder`."""
    cleaning: Settings | None = None
    """For dialogues that are stored already, the cleaning that is still to be done."""
    key: bytes = field(default=b"", repr=False)
    """Keys the hashes of what is masked. It is never written down."""
    seal: bytes = field(default=b"", repr=False)
    """Encrypts the messages in `history/`, if some may have been refused. Nor is this."""

    @property
    def naming(self) -> "Naming":
        return Naming.of(self.cleaning or self.settings, self.key)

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
        """Return where a folder of this job is kept for all tasks."""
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


_LIBRARIES = ("numpy", "pyarrow", "regex", "sacremoses")
# An edit to any other package, such as the loaders, cannot change a data set.
_PACKAGES = ("core", "files", "readers", "joining", "cleaning", "annotation", "store", "pipeline")


def tools_of(settings: Settings) -> Tools:
    annotator = annotator_for(settings)
    is_used = {
        "phonenumbers": settings.mask,
        "python-stdnum": settings.mask,
        "py3langid": settings.language,
        "simplemma": any(entry.name == "keywords" for entry in annotator.entries),
    }
    libraries = (*_LIBRARIES, *filter(is_used.get, is_used))
    return Tools(
        lexicon=annotator.lexicon.digest,
        tagger=annotator.tagger.identity,
        versions={"coarsen": __version__, **_other_versions(libraries)},
        code=code_digest(),
        described=[Stream(WORDS), *map(_describe, annotator.entries)],
        is_own_lexicon=settings.lexicon is not None,
    )


@cache
def code_digest() -> str:
    """Hash coarsen's source and resources, which may change under one version, as in a clone."""
    sources = [(PACKAGE, path) for name in _PACKAGES for path in (PACKAGE / name).rglob("*.py")]
    resources = [(RESOURCES, path) for path in RESOURCES.rglob("[!.]*") if path.is_file()]
    digest = sha256()
    for name, path in sorted((p.relative_to(top).as_posix(), p) for top, p in sources + resources):
        digest.update(name.encode() + sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def checked_annotator(job: Job) -> Annotator:
    """Return the annotator, or raise if this worker's versions differ from the driver's."""
    if changes := changed_tools(job.tools, tools_of(job.settings)):
        raise CoarsenError(
            f"A worker is refused, because it differs from the driver: {'; '.join(changes)}. "
            "Give every worker the driver's versions, lexicon and tagger."
        )
    return annotator_for(job.settings)


@cache
def _other_versions(libraries: tuple[str, ...]) -> dict[str, str]:
    # Python's Unicode tables, which can change a token, change only with its minor version.
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python, **{library: version(library) for library in libraries}}


def _describe(entry: SchemeEntry) -> Stream:
    return Stream(
        name=stream_of(entry.name),
        scheme=entry.name,
        code=entry.code,
        own_tokens=entry.own_tokens,
        empty_tokens=entry.empty_tokens,
        suffixes=entry.suffixes,
        closing=entry.closing,
    )
