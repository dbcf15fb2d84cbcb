"""Where the shipped files are."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = StrPath | Iterable[StrPath]

PACKAGE = Path(__file__).parent.parent
# The wheel holds the folder inside the package, and a checkout holds it beside the package.
RESOURCES = (PACKAGE if (PACKAGE / "resources").is_dir() else PACKAGE.parent) / "resources"
