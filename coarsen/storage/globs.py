"""The paths that the user gave, in an order that is the same everywhere."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.terminal import quoted, shown

_NUMBER = re.compile(r"[0-9]+")


def expand(paths: StrPath | Iterable[StrPath]) -> list[str]:
    """The paths in the order given, with each glob replaced by its matches."""
    if isinstance(paths, str | bytes) or not isinstance(paths, Iterable):
        paths = [paths]
    given = [_as_text(path) for path in paths]
    if not given:
        raise CoarsenError("No input was given. Name a file or a folder, or - for standard input.")
    if given.count("-") > 1:
        raise CoarsenError("Standard input can be read only once. Give - once.")
    return [match for path in given for match in _matches(path)]


def _as_text(path: object) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise CoarsenError(f"{quoted(path)} is not a path. Give a str or a Path.")
    return os.fsdecode(path)


def _matches(path: str) -> list[str]:
    if path == "-" or os.path.lexists(path):
        return [path]
    matches = set(glob.glob(path, recursive=True)) if "\0" not in path else set()  # noqa: PTH207
    if not matches:
        fault = "matches no file" if glob.has_magic(path) else "does not exist"
        raise CoarsenError(f"{shown(path) or repr(path)} {fault}. Check the path.")
    # `**` matches a folder and its files too, which must not be read twice.
    found = set(map(Path, matches))
    outermost = (match for match in matches if found.isdisjoint(Path(match).parents))
    return sorted(outermost, key=natural_key)


def natural_key(path: str) -> str:
    """Orders folder by folder, numbers by value, and all else by code point."""
    counted = _NUMBER.sub(lambda digits: _sortable(digits[0].lstrip("0")), path)
    return counted.replace("/", "\1") + "\0" + path


def _sortable(digits: str) -> str:
    return f"{len(digits):03}{digits}"
