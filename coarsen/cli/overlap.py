"""Refuse a filter's output that is one of its inputs, or that the next run would take for one."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.readers.selection import data_files
from coarsen.storage.files import label_of, stored_file
from coarsen.storage.folders import files_in, is_folder
from coarsen.storage.globs import expand
from coarsen.storage.urls import is_url, local_path, public, without_secrets


def check_apart(output: str, inputs: Iterable[str], *, bare_names: bool) -> None:
    """`output` is "-" for standard output, which a shell may have pointed at a file."""
    label = "The standard output" if output == "-" else f"The output {public(output)}"
    written = _identity(output, sys.stdout)
    if written is None and output == "-":
        return
    for path in expand(inputs):
        if not is_folder(path):
            read = [path]
        elif output != "-" and _would_be_read(output, path, bare_names):
            raise CoarsenError(
                f"{label} lies in the input folder {public(path)}, and would be read as data. "
                "Write it elsewhere."
            )
        else:
            files = files_in(path, Report()) if written and not is_url(path) else []
            read = [file.location for file in data_files(files, Report(), bare_names=bare_names)]
        for file in read if written else ():
            if _identity(file, sys.stdin) == written:
                raise CoarsenError(f"{label} is the input {label_of(file)}. Write to another file.")


def _identity(location: str, standard: IO[Any]) -> object:
    """What is equal for two names of one file. None for a pipe, a terminal or a new file."""
    if is_url(location):
        return without_secrets(location)
    with suppress(OSError, ValueError, AttributeError):
        status = (
            os.fstat(standard.fileno()) if location == "-" else Path(local_path(location)).stat()
        )
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def _would_be_read(output: str, folder: str, bare_names: bool) -> bool:
    output, folder = (
        place if is_url(place) else str(Path(local_path(place)).resolve())
        for place in (output, folder)
    )
    name = output.removeprefix(folder.rstrip("/") + "/")
    files = [stored_file(output, name, 0)] if name != output else []
    return bool(data_files(files, Report(), bare_names=bare_names))
