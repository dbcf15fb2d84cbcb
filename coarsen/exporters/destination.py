"""The folder that an export writes into."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from coarsen.core.errors import CoarsenError
from coarsen.storage.atomic import replacing

Create: TypeAlias = Callable[[str], BinaryIO]
"""Opens the file of this name. It appears when the whole export has succeeded."""

_DRAFT_PREFIX = re.compile(r"^\.[0-9a-f]{12}\.")
"""How `replacing` names a draft, which only a killed export leaves behind."""


@contextmanager
def destination(folder: Path, own_names: set[str], *, force: bool) -> Iterator[Create]:
    """Fill a folder that is new, empty, or with `force` holds nothing but `own_names`."""
    stale = _replaceable(folder, own_names, force=force)
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # Every file is closed, which is when a full disk may show, before any is renamed.
        with ExitStack() as drafts, ExitStack() as files:

            def create(name: str) -> BinaryIO:
                stale.discard(folder / name)
                return files.enter_context(
                    drafts.enter_context(replacing(folder / name)).open("wb")
                )

            yield create
    except BaseException as error:
        for path in made:
            with suppress(OSError):
                path.rmdir()
        if isinstance(error, OSError):
            raise CoarsenError(
                f"{folder} cannot be written: {error.strerror}. Make room, or give another folder."
            ) from error
        raise
    for path in stale:
        path.unlink(missing_ok=True)


def _replaceable(folder: Path, own_names: set[str], *, force: bool) -> set[Path]:
    if not folder.exists():
        return set()
    if not folder.is_dir():
        raise CoarsenError(f"{folder} is a file. Give the name of a new folder to export into.")
    present = sorted(folder.iterdir())
    for path in present:
        is_plain_file = path.is_file() and not path.is_symlink()
        if not is_plain_file or _DRAFT_PREFIX.sub("", path.name) not in own_names:
            raise CoarsenError(
                f"{folder} holds {path.name!r}, which is no part of such an export. "
                "Give a new or empty folder."
            )
    if not force and any(path.name in own_names for path in present):
        raise CoarsenError(f"{folder} holds an earlier export. Use --force to replace it.")
    return set(present)
