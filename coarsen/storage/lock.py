"""One run at a time in a work folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coarsen.core.errors import CoarsenError
from coarsen.storage.places import remove_if_empty

LOCK = "lock"
# The workers of a killed build may hold its lock for a moment longer.
PATIENCE_SECONDS = 3.0


@contextmanager
def locked(work: Path, refusal: str) -> Iterator[None]:
    """Make the work folder and lock it. Afterwards it goes, unless it holds work."""
    from filelock import FileLock, Timeout

    lock = FileLock(work / LOCK)  # The system lets go of it even if this process is killed.
    try:
        with suppress(FileNotFoundError):  # A run that is just ending may remove the folder.
            lock.acquire(PATIENCE_SECONDS)
        if not lock.is_locked:
            lock.acquire(PATIENCE_SECONDS)
    except Timeout:
        raise CoarsenError(refusal) from None
    try:
        yield
    finally:
        (work / LOCK).unlink(missing_ok=True)
        lock.release()
        remove_if_empty([work])
