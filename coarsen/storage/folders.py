"""The files of a folder, and what they are called."""

import os
from collections.abc import Iterator
from pathlib import Path

from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.terminal import shown
from coarsen.storage.files import InputFile, stored_file
from coarsen.storage.listing import describe, is_directory
from coarsen.storage.outputs_found import is_output, note_passed_over
from coarsen.storage.places import LocalFolder
from coarsen.storage.remote_inputs import remote_files_in
from coarsen.storage.streams import unreadable
from coarsen.storage.urls import is_url


def is_folder(path: str) -> bool:
    if is_url(path):
        return is_directory(describe(path))
    return path != "-" and Path(path).is_dir()


def files_in(folder: str, report: Report) -> list[InputFile]:
    """The files of a folder, at any depth. Their names are relative to it.

    A subfolder that coarsen has written is passed over, so that no build reads its own output.
    """
    if is_url(folder):
        return remote_files_in(folder, report)
    try:
        return list(_walk(folder, report))
    except OSError as error:
        raise unreadable(shown(error.filename or folder), error) from error


def _walk(folder: str, report: Report) -> Iterator[InputFile]:
    waiting, seen = [(folder, "")], {Path(folder).resolve()}
    while waiting:
        path, prefix = waiting.pop()
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        if prefix and is_output(LocalFolder(Path(path)), [entry.name for entry in entries]):
            note_passed_over(path, report)
            continue
        for entry in entries:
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
    stored = [file for file in files if file.size is not None or is_url(file.location)]
    if len({file.name for file in stored}) == len(stored):
        return
    places = [shown(_place(file.location)) for file in stored]
    while len({file.name for file in stored}) < len({place.lstrip("/") for place in places}):
        for file, place in zip(stored, places, strict=True):
            file.name = "/".join(Path(place).parts[1:][-file.name.count("/") - 2 :])


def _place(location: str) -> str:
    """An absolute path, in which a URL's host is the first folder."""
    if is_url(location):
        return "/" + location.partition("://")[2].lstrip("/")
    return os.path.abspath(location)  # noqa: PTH100
