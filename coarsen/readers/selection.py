"""Which files of a folder or an archive are data."""

import re
from collections.abc import Iterable

from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.terminal import shown
from coarsen.storage.files import InputFile
from coarsen.storage.globs import natural_key

DATA_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")
_DOCUMENT = re.compile(r"(?:readme|licen[cs]e|copying|notice|changelog)(?![a-z])", re.IGNORECASE)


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
