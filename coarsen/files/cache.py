"""Keep copies of remote files on this machine, each named by the SHA-256 of its content.

A copy is hashed as it arrives and then renamed into place, so no reader sees half of one. A lock
for each file lets one rank download it while the others wait. A note beside the copy keeps its
size and time, and a copy that no longer fits its note is fetched again.
"""

import os
import re
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from coarsen.core.errors import CoarsenError
from coarsen.files.folders import Folder


def cache_folder() -> Path:
    """Return COARSEN_CACHE, or else coarsen's folder in the user's cache."""
    if own := os.environ.get("COARSEN_CACHE"):
        return Path(own).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "coarsen"


def fetch(folder: Folder, name: str, digest: str, *, afresh: bool = False) -> Path | None:
    """Return the copy of a file that should have this SHA-256, or None if the file has another.

    With `afresh` the file is downloaded even if a copy is here, as a check of the folder's own.
    """
    if not re.fullmatch("[0-9a-f]{64}", digest):  # It comes from a file, and becomes a path.
        return None
    path = cache_folder() / "files" / digest[:2] / f"{digest}{Path(name).suffix}"
    if not afresh and _is_intact(path):
        return path
    try:
        with FileLock(f"{path}.lock"):
            is_here = not afresh and _is_intact(path)
            return path if is_here or _download(folder, name, digest, path) else None
    except FileNotFoundError:
        raise
    except OSError as error:
        raise explain_cache_error(error) from error


def explain_cache_error(error: OSError) -> CoarsenError:
    return CoarsenError(
        f"The cache in {cache_folder()} cannot be written: {error.strerror}. "
        "Make room there, or point COARSEN_CACHE at another folder."
    )


def _download(folder: Folder, name: str, digest: str, path: Path) -> bool:
    # Only the lock's holder writes the draft, so that of a killed process is simply written over.
    draft, found = Path(f"{path}.draft"), sha256()
    try:
        with folder.open(name) as source, draft.open("wb") as copy:
            while block := source.read(1 << 20):
                found.update(block)
                copy.write(block)
            copy.flush()
            os.fsync(copy.fileno())  # After a power cut, the note must not vouch for lost bytes.
        if found.hexdigest() != digest:
            return False
        Path(f"{path}.checked").write_text(_stamp(draft))
        draft.replace(path)
        return True
    finally:
        draft.unlink(missing_ok=True)


def _is_intact(path: Path) -> bool:
    try:
        return Path(f"{path}.checked").read_bytes() == _stamp(path).encode()
    except OSError:
        return False


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
