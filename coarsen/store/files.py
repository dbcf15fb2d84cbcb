"""The files that lie in a data set's folders, whether or not its manifest knows them."""

from pathlib import Path

from coarsen.core.terminal import shown
from coarsen.store.layout import ADDITION, FOLDERS, MANIFEST, WORK
from coarsen.store.manifest import Manifest, read_manifest_file


def data_files(folder: Path) -> list[str]:
    """All that lies in the data set's folders, apart from a file manager's hidden notes."""
    paths = (path for name in FOLDERS for path in (folder / name).rglob("[!.]*"))
    return sorted(path.relative_to(folder).as_posix() for path in paths if not path.is_dir())


def pending_files(folder: Path) -> dict[str, str]:
    """The files of an append that is just being put in place, or was stopped then."""
    try:
        return read_manifest_file(folder / WORK / ADDITION / MANIFEST).files
    except FileNotFoundError:
        return {}


def foreign_files(folder: Path, manifest: Manifest) -> list[str]:
    """DuckDB and `datasets` find the parts by pattern, so they would read a stray one."""
    known = manifest.files.keys() | pending_files(folder).keys()
    strays = [name for name in data_files(folder) if name not in known]
    return [f"{shown(name)} is not in the manifest" for name in strays]
