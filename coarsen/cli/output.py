"""Write a command's lines, and refuse an output that is an input or would be taken for one.

What imports NumPy is imported late, since `tune_process` must come first and `--help` be quick.
"""

import os
import stat
import sys
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

from coarsen.core.errors import CoarsenError
from coarsen.files.urls import is_url, local_path, public, without_secrets


class _Identity(NamedTuple):
    """What is equal for two names of one file."""

    place: object
    size: int | None


def write_lines(lines: Generator[str, None, None], output: str) -> None:
    """Write the lines as UTF-8 with bare newlines, whatever the locale or system."""
    if output == "-":
        with closing(lines):
            _write(lines, sys.stdout.buffer)
        return
    from coarsen.files.output import output_file

    with output_file(output) as draft, closing(lines), draft.open("wb") as file:
        _write(lines, file)


def _write(lines: Iterable[str], file: BinaryIO) -> None:
    file.writelines(f"{line}\n".encode() for line in lines)
    file.flush()


def check_apart(output: str, inputs: Iterable[str], *, bare_names: bool) -> None:
    """Raise if the output is one of the inputs, or if the next run would read it as one.

    `output` is "-" for standard output, which a shell may have pointed at a file.
    """
    from coarsen.files.inputs import expand, is_folder, label_of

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
            suspects = _list_of_size(path, written.size, bare_names) if written else []
        for file in suspects:
            if written and _identify(file, sys.stdin) == written:
                raise CoarsenError(f"{label} is the input {label_of(file)}. Write to another file.")


def _identify(location: str, standard: IO[Any]) -> _Identity | None:
    """Identify a file, or return None for a pipe, a terminal, or a file that does not exist yet."""
    if is_url(location):
        return _Identity(without_secrets(location), None)
    with suppress(OSError, ValueError, AttributeError):
        is_standard = location == "-"
        status = os.fstat(standard.fileno()) if is_standard else Path(local_path(location)).stat()
        if stat.S_ISREG(status.st_mode):
            return _Identity((status.st_dev, status.st_ino), status.st_size)
    return None


def _list_of_size(folder: str, size: int | None, bare_names: bool) -> list[str]:
    """List a local folder's data files of this size, any of which may be a link to the output."""
    from coarsen.core.report import Report
    from coarsen.files.inputs import files_in
    from coarsen.readers.selection import data_files

    files = [] if is_url(folder) else [f for f in files_in(folder, Report()) if f.size == size]
    return [file.location for file in data_files(files, Report(), bare_names=bare_names)]


def _would_be_read(output: str, folder: str, bare_names: bool) -> bool:
    from coarsen.core.report import Report
    from coarsen.files.inputs import stored_file
    from coarsen.readers.selection import data_files

    output, folder = (
        place if is_url(place) else str(Path(local_path(place)).resolve())
        for place in (output, folder)
    )
    name = output.removeprefix(folder.rstrip("/") + "/")
    files = [stored_file(output, name, 0)] if name != output else []
    return bool(data_files(files, Report(), bare_names=bare_names))
