"""The folder that an export writes into."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import BinaryIO, TypeAlias

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.files.folders import Folder
from coarsen.files.output import OutputKind, claimed

Create: TypeAlias = Callable[[str], BinaryIO]
"""Opens the file of this name. It appears when the whole export has succeeded."""

_WORK = ".coarsen-export"


@contextmanager
def destination(location: StrPath, own_names: set[str], *, force: bool) -> Iterator[Create]:
    """Fill a folder that is new, empty, or with `force` holds nothing but `own_names`."""
    files = re.compile("|".join(map(re.escape, own_names)))
    kind = OutputKind("such an export", _WORK, files, (), partial(_holds_only, own_names), "export")
    with claimed(location, kind) as output:
        if output.is_taken() and not force:
            raise CoarsenError(
                f"{output.label} holds an earlier export. Use --force to replace it."
            )
        staged = output.work_on(None)
        # Every file is closed, which is when a full disk may show, before any is published.
        with ExitStack() as opened:
            yield lambda name: opened.enter_context((staged / name).open("wb"))
        output.publish(staged)


def _holds_only(names: set[str], folder: Folder) -> bool:
    present = set(folder.entries()) - {_WORK}
    return bool(present) and present <= names and None not in map(folder.size, present)
