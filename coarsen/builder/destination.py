"""The output folder: what may be written there, and how a new data set takes its place."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from coarsen.core.errors import CoarsenError
from coarsen.core.report import shown
from coarsen.storage.lock import LOCK, locked, remove_if_empty
from coarsen.store.changes import changed_recipe
from coarsen.store.hashes import file_faults
from coarsen.store.layout import CARD, DATA_FILE, FOLDERS, MANIFEST, WORDS, WORK, vocabulary_path
from coarsen.store.manifest import Manifest, Recipe, read_manifest

_NAMES = (*FOLDERS, CARD, MANIFEST)  # In the order in which they go into place.


class Destination:
    """An output folder. Only the holder of its lock may use it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = folder / WORK
        self.pipes = self.work / "pipes"
        self._whole = self.work / "whole"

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

    def work_on(self, recipe: Recipe) -> Path:
        """The folder of this recipe's finished work. That of any other recipe is deleted."""
        name = sha256(msgspec.json.encode(recipe)).hexdigest()[:16]
        self._clear_work(name, self.pipes.name)
        return self.work.resolve() / name

    def publish(self, staged: Path) -> None:
        """Put a whole data set in place. After the first rename, a rerun would do the rest."""
        self._check_replaceable()
        for draft in list(staged.rglob(".*")):  # Left by killed workers.
            draft.unlink(missing_ok=True)
        staged.rename(self._whole)
        self.finish_publishing()

    def finish_publishing(self) -> None:
        """Between the old manifest's going and the new one's coming, there is no data set."""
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
        for name in _data_files(self.folder):
            if not DATA_FILE.fullmatch(name):
                raise CoarsenError(
                    f"{shown(str(self.folder / name))} is no part of the data set, "
                    "and replacing that would delete it. Move it elsewhere."
                )


@contextmanager
def claimed(folder: Path) -> Iterator[Destination]:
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
        _check_ownership(folder)
        yield destination


def stray_files(folder: Path, manifest: Manifest) -> list[str]:
    """DuckDB and `datasets` find the parts by pattern, so they would read a stray one."""
    strays = [name for name in _data_files(folder) if name not in manifest.files]
    return [f"{shown(name)} is not in the manifest" for name in strays]


def _data_files(folder: Path) -> list[str]:
    """All that lies in the data set's three folders, apart from a file manager's hidden notes."""
    paths = (path for name in FOLDERS for path in (folder / name).rglob("[!.]*"))
    return sorted(path.relative_to(folder).as_posix() for path in paths if not path.is_dir())


def _holds_data_set(folder: Path) -> bool:
    """Even a damaged one. Other programs write a manifest.json too."""
    with suppress(CoarsenError):
        return bool(read_manifest(folder))
    return (folder / vocabulary_path(WORDS)).is_file() and all(
        (folder / name).is_dir() for name in FOLDERS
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
    return file_faults(folder, manifest.files) + stray_files(folder, manifest)
