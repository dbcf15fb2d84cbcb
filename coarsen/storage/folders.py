"""Which files of a folder are data, and what they are called."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.terminal import shown
from coarsen.storage.files import InputFile, stored_file
from coarsen.storage.globs import natural_key
from coarsen.storage.streams import unreadable

DATA_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")
_DOCUMENT = re.compile(r"(?:readme|licen[cs]e|copying|notice|changelog)(?![a-z])", re.IGNORECASE)


def files_in(folder: str, report: Report, *, bare_names: bool) -> list[InputFile]:
    """The data files of a folder, at any depth. Their names are relative to it."""
    try:
        return data_files(_walk(folder, report), report, bare_names=bare_names)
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


def data_files(files: Iterable[InputFile], report: Report, *, bare_names: bool) -> list[InputFile]:
    """Those of a folder's or an archive's files whose names say that they are data, in order."""
    taken = []
    for file in sorted(files, key=lambda file: natural_key(file.name)):
        *folders, name = parts = file.name.split("/")
        is_hidden = any(part.startswith(".") for part in parts) or "__MACOSX" in folders
        is_data = file.suffix in DATA_SUFFIXES or (bare_names and not file.suffix)
        if is_data and not is_hidden and not _DOCUMENT.match(name):
            file.name = shown(file.name)
            taken.append(file)
        else:
            report.leave_out(STRAY_FILES, file.label)
    return taken


def make_names_distinct(files: list[InputFile]) -> None:
    """Put as many of their folders before the names as it takes to tell the files apart."""
    stored = [file for file in files if file.size is not None]
    if len({file.name for file in stored}) == len(stored):
        return
    places = [shown(os.path.abspath(file.location)) for file in stored]  # noqa: PTH100
    while len({file.name for file in stored}) < len({place.lstrip("/") for place in places}):
        for file, place in zip(stored, places, strict=True):
            file.name = "/".join(Path(place).parts[1:][-file.name.count("/") - 2 :])
