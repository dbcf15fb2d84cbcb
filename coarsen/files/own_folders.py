"""Recognize the folders that coarsen has written, so that no run spoils one or reads it as text."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.files.folders import Folder, LocalFolder, folder_at
from coarsen.files.publishing import MANIFEST, WORK_FOLDERS, view_published
from coarsen.files.urls import is_url, local_path, public


def kind_at(location: StrPath) -> str | None:
    """Tell what the manifest at a path or a URL is of: "data set", "packed", or None."""
    return kind_in(folder := folder_at(location)) or kind_in(view_published(folder))


def kind_in(folder: Folder) -> str | None:
    manifest = _read_manifest(folder)
    return str(manifest.get("kind", "data set")) if manifest else None


def is_unfinished(entries: list[str]) -> bool:
    """Tell whether a folder with these entries is being written, or was when its run stopped."""
    return not set(WORK_FOLDERS).isdisjoint(entries)


def is_output(folder: Folder, entries: list[str]) -> bool:
    return is_unfinished(entries) or (MANIFEST in entries and kind_in(folder) is not None)


def check_spoils_no_data_set(output: StrPath) -> None:
    """Refuse an output that would replace a data set's file, or lie among its parts."""
    for folder, name in _list_folders_above(output):
        own = set()
        with suppress(CoarsenError):  # Credentials may reach no further than the output.
            own = {file.partition("/")[0] for file in _read_manifest(folder).get("files", ())}
        if own and (name in own or name == MANIFEST or is_unfinished([name])):
            raise CoarsenError(
                f"{public(output)} would spoil the data set in {folder.label}. Write elsewhere."
            )


def _list_folders_above(output: StrPath) -> list[tuple[Folder, str]]:
    """Return the folders above an output, each with the name of its entry that leads there."""
    if is_url(output):
        scheme, _, rest = os.fspath(output).partition("://")
        parts = rest.rstrip("/").split("/")
        # On the Hub a folder's name starts with its owner and its repository.
        top = 1 if scheme != "hf" else 3 if parts[0] in ("datasets", "spaces", "buckets") else 2
        depths = range(top, len(parts))[-4:]  # No file lies deeper in a data set.
        return [(folder_at(f"{scheme}://{'/'.join(parts[:n])}"), parts[n]) for n in depths]
    path = Path(local_path(output)).resolve()
    return [(LocalFolder(below.parent), below.name) for below in (path, *path.parents)[:-1]]


def _read_manifest(folder: Folder) -> dict[str, Any]:
    """Return the folder's manifest, or nothing if its manifest.json is another program's."""
    with suppress(ValueError, RecursionError, PermissionError):
        manifest = json.loads(folder.read(MANIFEST) or b"")
        if isinstance(manifest, dict) and isinstance(manifest.get("files"), dict):
            return manifest if {"format_version", "fingerprint"} <= manifest.keys() else {}
    return {}
