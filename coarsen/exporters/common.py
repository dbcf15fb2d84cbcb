"""What the exports share. Each is a module with `file_names` and `write`, listed in export.py."""

from collections.abc import Callable
from typing import BinaryIO, TypeAlias

Create: TypeAlias = Callable[[str], BinaryIO]
"""Opens the file of this name. It appears when the whole export has succeeded."""
WITH_BAD_REPLY = "with a reply of weight 0, left out"
