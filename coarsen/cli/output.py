"""Write a filter's lines."""

import sys
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import BinaryIO

from coarsen.storage.atomic import replacing


def write_lines(lines: Generator[str, None, None], output: str) -> None:
    """Always UTF-8 with bare newlines, whatever the locale or system."""
    with closing(lines):
        if output == "-":
            _write(lines, sys.stdout.buffer)
        else:
            with replacing(output) as draft, draft.open("wb") as file:
                _write(lines, file)


def _write(lines: Iterable[str], file: BinaryIO) -> None:
    file.writelines(f"{line}\n".encode() for line in lines)
    file.flush()
