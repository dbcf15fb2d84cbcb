"""Put an output file in place whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Give a draft path that takes the place of `path` only if the block succeeds."""
    if Path(path).is_dir():
        raise CoarsenError(f"{path} is a folder. Give the name of a file to write.")
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A pipe or a device such as /dev/null must not be renamed over.
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise CoarsenError(f"{path} cannot be written: its folder does not exist. Create it first.")
    draft = target.with_name(f".{uuid4().hex[:12]}.{target.name}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
