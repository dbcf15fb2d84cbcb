"""One build at a time in a folder."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from coarsen.core.errors import CoarsenError

LOCK = "lock"
# The workers of a killed build may hold its lock for a moment longer.
PATIENCE_SECONDS = 3.0


@contextmanager
def locked(work: Path) -> Iterator[None]:
    """Make the work folder and lock it. Afterwards it goes, unless it holds work."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (file := _try_lock(work / LOCK)):
        if time.monotonic() >= deadline:
            raise CoarsenError(
                f"Another build is writing to {work.parent}. Wait for it, or choose another folder."
            )
        time.sleep(0.05)
    with file:  # The system lets go of the lock even if this process is killed.
        try:
            yield
        finally:
            (work / LOCK).unlink(missing_ok=True)
            remove_if_empty(work)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _try_lock(path: Path) -> BinaryIO | None:
    file = None
    # A build that is just ending may remove the file or its folder at any of these steps.
    with suppress(BlockingIOError, FileNotFoundError):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab")
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(file.fileno()), path.stat()):
            return file
    if file:
        file.close()
    return None
