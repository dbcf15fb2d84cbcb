"""The one rule for output folders: a run may touch only what a run of its own kind has written."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from coarsen.core.errors import CoarsenError
from coarsen.core.terminal import shown
from coarsen.storage.places import Folder
from coarsen.storage.publishing import is_publishing


class OutputKind(NamedTuple):
    name: str
    """With its article, as in "a data set"."""
    work: str
    """The name of its work folder, one of `outputs_found.WORK_FOLDERS`."""
    files: re.Pattern[str]
    """Every name that one of its files can have. No other file is ever deleted."""
    folders: Sequence[str]
    """Its subfolders, which hold nothing else."""
    is_in: Callable[[Folder], bool]
    """Whether a folder holds one, even a damaged one."""
    writer: str = "run"
    """What writes it, for messages."""

    def check_may_write(self, folder: Folder) -> None:
        """Raise unless the folder is new, empty, or holds an output of this kind."""
        entries = folder.entries()
        if not entries and folder.is_file():
            raise CoarsenError(f"{folder.label} is a file. Give a new or empty folder.")
        in_the_way = sorted(entries, key=self._could_own)
        if self.work in entries:  # A log put beside an unfinished run is in nobody's way.
            is_half_done = is_publishing(folder / self.work)
            in_the_way = [] if is_half_done else list(filter(self._could_own, entries))
        if in_the_way and not self.is_in(folder):
            raise CoarsenError(
                f"{folder.label} exists, and is left as it is: it is not {self.name}, and holds "
                f"other files such as {shown(in_the_way[0])}. Give a new or empty folder."
            )

    def files_to_replace(self, folder: Folder) -> list[str]:
        """The files of the output in a folder. A stranger's file among its parts is an error."""
        within = folder.files_in(self.folders)
        for name in within:
            if not self.files.fullmatch(name):
                raise CoarsenError(
                    f"{(folder / name).label} is no part of {self.name}, and could be taken for "
                    "one. Move it elsewhere."
                )
        return [*filter(self.files.fullmatch, folder.entries()), *within]

    def _could_own(self, entry: str) -> bool:
        return entry in self.folders or bool(self.files.fullmatch(entry))
