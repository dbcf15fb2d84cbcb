"""Paths on this machine, and where the shipped files are."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from coarsen.core.errors import CoarsenError

StrPath: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = StrPath | Iterable[StrPath]

PACKAGE = Path(__file__).parent.parent
# The wheel holds the folder inside the package, and a checkout holds it beside the package.
RESOURCES = (PACKAGE if (PACKAGE / "resources").is_dir() else PACKAGE.parent) / "resources"


def require_local(path: object, what: str) -> None:
    """Refuse a URL where only a path works. It may hold a password, so it is not quoted."""
    if "://" in str(path):
        raise CoarsenError(f"{what} must be on this machine, and not a URL. Download it first.")
