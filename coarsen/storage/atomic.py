"""Put a file in place whole, or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Give a draft path that takes the place of `path` only if the block succeeds.

    A file that is replaced keeps its mode and, where that is allowed, its owner and group.
    """
    if Path(path).is_dir():
        raise CoarsenError(f"{path} is a folder. Give the name of a file to write.")
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A pipe or a device such as /dev/null must not be renamed over.
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise CoarsenError(f"{path} cannot be written: its folder does not exist. Create it first.")
    draft = target.with_name(f".{uuid4().hex[:12]}.{target.name[-50:]}")
    try:
        if target.exists():
            draft.touch(0o600)  # The file may be private, and then its draft must be too.
        yield draft
        with suppress(OSError):
            os.chown(draft, target.stat().st_uid, target.stat().st_gid)
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
