"""Write a command's lines."""

import sys
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import BinaryIO


def write_lines(lines: Generator[str, None, None], output: str) -> None:
    """Always UTF-8 with bare newlines, whatever the locale or system."""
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
