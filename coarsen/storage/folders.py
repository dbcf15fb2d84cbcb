"""The files of a folder, and what they are called."""

import os
from collections.abc import Iterator
from pathlib import Path

from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.terminal import shown
from coarsen.storage.files import InputFile, stored_file
from coarsen.storage.streams import unreadable


def is_folder(path: str) -> bool:
    return path != "-" and Path(path).is_dir()


def files_in(folder: str, report: Report) -> list[InputFile]:
    """The files of a folder, at any depth. Their names are relative to it."""
    try:
        return list(_walk(folder, report))
    except OSError as error:
        raise unreadable(shown(error.filename or folder), error) from error


def _walk(folder: str, report: Report) -> Iterator[InputFile]:
    waiting, seen = [(folder, "")], {Path(folder).resolve()}
    while waiting:
        path, prefix = waiting.pop()
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if entry.is_file():
                yield stored_file(entry.path, prefix + entry.name, entry.stat().st_size)
            elif entry.is_dir() and (real := Path(entry.path).resolve()) not in seen:
                seen.add(real)
                waiting.append((entry.path, f"{prefix}{entry.name}/"))
            else:
                report.leave_out(
                    STRAY_FILES, f"{shown(entry.path)} (a pipe, or a link to nothing new)"
                )


def make_names_distinct(files: list[InputFile]) -> None:
    """Put as many of their folders before the names as it takes to tell the files apart."""
    stored = [file for file in files if file.size is not None]
    if len({file.name for file in stored}) == len(stored):
        return
    places = [shown(os.path.abspath(file.location)) for file in stored]  # noqa: PTH100
    while len({file.name for file in stored}) < len({place.lstrip("/") for place in places}):
        for file, place in zip(stored, places, strict=True):
            file.name = "/".join(Path(place).parts[1:][-file.name.count("/") - 2 :])
