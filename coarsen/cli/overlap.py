"""Refuse a filter's output that is one of its inputs, or that the next run would take for one."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.files.inputs import expand, files_in, is_folder, label_of, stored_file
from coarsen.files.urls import is_url, local_path, public, without_secrets
from coarsen.readers.selection import data_files


class _Identity(NamedTuple):
    """What is equal for two names of one file."""

    place: object
    size: int | None


def check_apart(output: str, inputs: Iterable[str], *, bare_names: bool) -> None:
    """`output` is "-" for standard output, which a shell may have pointed at a file."""
    label = "The standard output" if output == "-" else f"The output {public(output)}"
    written = _identify(output, sys.stdout)
    if written is None and output == "-":
        return
    for path in expand(inputs):
        suspects = [path]
        if is_folder(path):
            if output != "-" and _would_be_read(output, path, bare_names):
                raise CoarsenError(
                    f"{label} lies in the input folder {public(path)}, and would be read as "
                    "data. Write it elsewhere."
                )
            suspects = _of_size(path, written.size, bare_names) if written else []
        for file in suspects:
            if written and _identify(file, sys.stdin) == written:
                raise CoarsenError(f"{label} is the input {label_of(file)}. Write to another file.")


def _identify(location: str, standard: IO[Any]) -> _Identity | None:
    """None for a pipe, a terminal, or a file that does not exist yet."""
    if is_url(location):
        return _Identity(without_secrets(location), None)
    with suppress(OSError, ValueError, AttributeError):
        is_standard = location == "-"
        status = os.fstat(standard.fileno()) if is_standard else Path(local_path(location)).stat()
        if stat.S_ISREG(status.st_mode):
            return _Identity((status.st_dev, status.st_ino), status.st_size)
    return None


def _of_size(folder: str, size: int | None, bare_names: bool) -> list[str]:
    """A local folder's data files of this size, any of which may be a link to the output."""
    files = [] if is_url(folder) else [f for f in files_in(folder, Report()) if f.size == size]
    return [file.location for file in data_files(files, Report(), bare_names=bare_names)]


def _would_be_read(output: str, folder: str, bare_names: bool) -> bool:
    output, folder = (
        place if is_url(place) else str(Path(local_path(place)).resolve())
        for place in (output, folder)
    )
    name = output.removeprefix(folder.rstrip("/") + "/")
    files = [stored_file(output, name, 0)] if name != output else []
    return bool(data_files(files, Report(), bare_names=bare_names))
