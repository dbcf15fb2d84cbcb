"""The output folder: what may be written there, and how a new data set takes its place."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.terminal import shown
from coarsen.storage.lock import LOCK, locked, remove_if_empty
from coarsen.store.changes import changed_recipe
from coarsen.store.files import data_files, foreign_files
from coarsen.store.hashes import file_faults
from coarsen.store.layout import (
    ADDITION,
    CARD,
    DATA_FILE,
    FOLDERS,
    MANIFEST,
    WORDS,
    WORK,
    vocabulary_path,
)
from coarsen.store.manifest import Manifest, Recipe, read_manifest
from coarsen.store.snapshot import Snapshot, open_data_set

_NAMES = (*FOLDERS, CARD, MANIFEST)  # In the order in which they go into place.


class Destination:
    """An output folder. Only the holder of its lock may use it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.label = str(folder)
        self.work = folder / WORK
        self.pipes = self.work / "pipes"
        self._whole = self.work / "whole"

    def data_set(self) -> Snapshot[Manifest] | None:
        """The one that is here, if there is one."""
        return open_data_set(self.folder) if _holds_data_set(self.folder) else None

    def up_to_date(self, recipe: Recipe, *, force: bool) -> Manifest | None:
        """The manifest, if the folder holds just this data set. Another one takes `force`."""
        if not _holds_data_set(self.folder):
            return None
        try:
            manifest = read_manifest(self.folder)
        except CoarsenError:
            faults = [f"its {MANIFEST} is missing, damaged or of a newer format"]
        else:
            faults = _faults(self.folder, manifest, recipe)
            if not faults:
                self._clear_work()
                return manifest
        if not force:
            listed = "; ".join(faults[:3]) + ("; and more" if faults[3:] else "")
            raise CoarsenError(
                f"{self.folder} holds another data set: {listed}. "
                "Pass --force to replace it, or choose another folder."
            )
        self._check_replaceable()
        return None

    def work_on(self, recipe: object) -> Path:
        """The folder of this recipe's finished work. That of any other recipe is deleted."""
        name = sha256(msgspec.json.encode(recipe)).hexdigest()[:16]
        self._clear_work(name, self.pipes.name)
        return self.work.resolve() / name

    def publish(self, staged: Path) -> None:
        """Put a whole data set in place. After the first rename, a rerun would do the rest."""
        self._check_replaceable()
        _remove_drafts(staged)
        staged.rename(self._whole)
        self.finish_publishing()

    def add(self, staged: Path) -> None:
        """Put an append's files beside the old ones. After the first rename, a rerun goes on."""
        _remove_drafts(staged)
        staged.rename(self.work / ADDITION)
        self.finish_adding()

    def finish_adding(self) -> None:
        """The new manifest goes in last, and until then the old one tells of a whole data set."""
        addition = self.work / ADDITION
        if not (addition / MANIFEST).exists():
            return
        for name in (*data_files(addition), CARD, MANIFEST):
            if (addition / name).exists():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (addition / name).replace(self.folder / name)
        self._clear_work()

    def finish_publishing(self) -> None:
        """The old manifest goes first and the new one comes last, so no reader sees a mixture."""
        if not (self._whole / MANIFEST).exists():
            return
        (self.folder / MANIFEST).unlink(missing_ok=True)
        for name in _NAMES:
            if (self._whole / name).exists():
                with suppress(FileNotFoundError):
                    (self.folder / name).rename(self._whole / f"old-{name}")
                (self._whole / name).rename(self.folder / name)
        self._clear_work()

    def _clear_work(self, *keep: str) -> None:
        for path in self.work.iterdir():
            if path.name not in (LOCK, *keep):
                shutil.rmtree(path, ignore_errors=True)

    def _check_replaceable(self) -> None:
        _check_ownership(self.folder)
        for name in data_files(self.folder):
            if not DATA_FILE.fullmatch(name):
                raise CoarsenError(
                    f"{shown(str(self.folder / name))} is no part of the data set, "
                    "and replacing that would delete it. Move it elsewhere."
                )


@contextmanager
def claimed(output: StrPath) -> Iterator[Destination]:
    folder = Path(output)
    if folder.is_symlink() and not folder.exists():
        raise CoarsenError(f"{folder} is a link to nowhere. Create the folder that it names.")
    is_new = not folder.exists()
    if not (folder / WORK).is_dir() and not is_new:
        _check_ownership(folder)
    destination = Destination(folder)
    with ExitStack() as stack:
        if is_new:
            stack.callback(remove_if_empty, folder)
        stack.enter_context(locked(destination.work))
        stack.callback(shutil.rmtree, destination.pipes, ignore_errors=True)
        destination.finish_publishing()
        destination.finish_adding()
        _check_ownership(folder)
        yield destination


def _remove_drafts(staged: Path) -> None:
    for draft in list(staged.rglob(".*")):  # Left by killed workers.
        draft.unlink(missing_ok=True)


def _holds_data_set(folder: Path) -> bool:
    """Even a damaged one. Other programs write a manifest.json too."""
    with suppress(CoarsenError):
        return bool(read_manifest(folder))
    return (folder / vocabulary_path(WORDS)).is_file() and all(
        (folder / name).is_dir() for name in ("parquet", "arrays")
    )


def _check_ownership(folder: Path) -> None:
    if not folder.is_dir():
        raise CoarsenError(f"{folder} is a file. Give a new or empty folder to build in.")
    others = sorted(path.name for path in folder.iterdir())
    if WORK in others:  # A log put beside an unfinished build is in nobody's way.
        others = [name for name in others if name in _NAMES]
    if others and not _holds_data_set(folder):
        raise CoarsenError(
            f"{folder} is not a data set, and holds other files such as {shown(others[0])}. "
            "Give a new or empty folder to build in."
        )


def _faults(folder: Path, manifest: Manifest, recipe: Recipe) -> list[str]:
    if changes := changed_recipe(manifest, recipe):
        return changes
    if len(manifest.runs) > 1:
        return ["it has been appended to"]
    return file_faults(folder, manifest.files) + foreign_files(folder, manifest)
