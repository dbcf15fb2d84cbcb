"""Compare the files of a folder with those that its manifest lists."""

from collections.abc import Container, Iterable, Mapping

from coarsen.core.terminal import shown
from coarsen.storage.places import Folder


def file_faults(
    folder: Folder, hashes: Mapping[str, str], sizes: Mapping[str, int], *, thorough: bool
) -> list[str]:
    """Name the files that are missing or have changed. Only `thorough` reads them."""
    # One listing costs a bucket far less than a request for each file.
    found = {} if thorough else folder.sizes()
    faults = []
    for name, digest in hashes.items():
        size = found[name] if name in found else folder.size(name)
        if size is None:
            faults.append(missing(name))
        elif (thorough or size != sizes.get(name, size)) and folder.sha256(name) != digest:
            faults.append(changed(name))
    return faults


def stray_files(folder: Folder, subfolders: Iterable[str], known: Container[str]) -> list[str]:
    """DuckDB and `datasets` find the parts by pattern, so they would read a stray one."""
    strays = (name for name in folder.files_in(subfolders) if name not in known)
    return [f"{shown(name)} is not in the manifest" for name in strays]


def missing(name: str) -> str:
    return f"{shown(name)} is missing"


def changed(name: str) -> str:
    return f"{shown(name)} has changed since it was built"
