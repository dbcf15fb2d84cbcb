"""The paths that the user gave, in an order that is the same everywhere."""

import glob
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.terminal import quoted
from coarsen.storage.outputs_found import is_output
from coarsen.storage.places import LocalFolder
from coarsen.storage.urls import is_url, local_path, public, without_secrets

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
    _check_distinct(filter(is_url, given))
    return [match for path in given for match in _matches(path)]


def _as_text(path: object) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise CoarsenError(f"{quoted(path)} is not a path. Give a str or a Path.")
    return os.fsdecode(path)


def _matches(path: str) -> list[str]:
    if is_url(path):
        from coarsen.storage.remote_inputs import remote_matches

        matches = set(remote_matches(path))
    elif (path := local_path(path)) == "-" or os.path.lexists(path):
        return [path]
    else:
        matches = _local_matches(path)
    if not matches:
        fault = "matches no file" if glob.has_magic(path) else "does not exist"
        raise CoarsenError(f"{public(path) or repr(path)} {fault}. Check the path.")
    # `**` matches a folder and its files too, which must not be read twice.
    found = set(map(Path, matches))
    outermost = (match for match in matches if found.isdisjoint(Path(match).parents))
    return sorted(outermost, key=natural_key)


def _local_matches(pattern: str) -> set[str]:
    """Without those in a folder that coarsen has written, which may be this build's own output."""
    named = len(list(takewhile(lambda step: not glob.has_magic(step), Path(pattern).parts)))

    @cache
    def is_in_output(folder: str) -> bool:
        path = Path(folder)
        return len(path.parts) > named and (is_in_output(str(path.parent)) or _is_output(path))

    matches = glob.glob(pattern, recursive=True) if "\0" not in pattern else []  # noqa: PTH207
    return {m for m in matches if not is_in_output(m if os.path.isdir(m) else os.path.dirname(m))}  # noqa: PTH112, PTH120


def _is_output(path: Path) -> bool:
    folder = LocalFolder(path)
    with suppress(OSError):  # Reading it will tell what is wrong.
        return is_output(folder, folder.entries())
    return False


def _check_distinct(urls: Iterable[str]) -> None:
    """A query is never kept, since it may be a secret, so it cannot tell two inputs apart."""
    first: dict[str, str] = {}
    for url in urls:
        if first.setdefault(without_secrets(url), url) != url:
            raise CoarsenError(
                f"Two inputs are {public(url)} but for their queries or users. "
                "Download them under two names."
            )


def natural_key(path: str) -> str:
    """Orders folder by folder, numbers by value, and all else by code point."""
    counted = _NUMBER.sub(lambda digits: _sortable(digits[0].lstrip("0")), path)
    return counted.replace("/", "\1") + "\0" + path


def _sortable(digits: str) -> str:
    return f"{len(digits):03}{digits}"
