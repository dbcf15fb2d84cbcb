"""Tell from their names which files of a folder are data, and which split each is for."""

import re
from collections.abc import Iterable

from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.terminal import shown
from coarsen.files.inputs import InputFile, natural_key

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
DATA_SUFFIXES = (".txt", ".csv", ".tsv", *JSON_SUFFIXES, ".parquet", ".arrow", ".feather", ".xlsx")
LOG_SUFFIXES = (".log", ".weechatlog")
"""Such a file is data only if it is a channel's log."""

_DOCUMENT = re.compile(r"(?:readme|licen[cs]e|copying|notice|changelog)(?![a-z])", re.IGNORECASE)
_TWEETS = re.compile(r"tweets?(?:-part\d+)?\.js")
_ARCHIVE_OF_TWEETS = re.compile(rf"(?:.*/)?data/{_TWEETS.pattern}")
_COMPANIONS = {
    # Hugging Face's save_to_disk, whose caches hold other states of the same rows.
    r"data-\d+-of-\d+\.arrow|dataset\.arrow": r"state\.json|cache-\w+\.arrow",
    r"utterances\.jsonl?": r"(?:speakers|users|conversations|corpus|index)\.json|info\..*\.jsonl",
    r"dialogues_\d+\.json": r"schema\.json|dialog_acts\.json|requirements\.txt",
}
"""Beside data with the first kind of name, the second kind only describes it."""
_DESCRIPTIONS = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json")


def data_files(files: Iterable[InputFile], report: Report, *, bare_names: bool) -> list[InputFile]:
    """Those of a folder's or an archive's files whose names say that they are data, in order."""
    ordered, taken = sorted(files, key=lambda file: natural_key(file.name)), []
    is_companion = _companions_among([file.name for file in ordered]).fullmatch
    for file in ordered:
        if has_data_name(file, bare_names=bare_names) and not is_companion(file.name):
            file.name = shown(file.name)
            taken.append(file)
        else:
            report.leave_out(STRAY_FILES, file.label)
    return taken


def has_data_name(file: InputFile, *, bare_names: bool) -> bool:
    path, name, suffix = f"/{file.name}", file.name.rpartition("/")[2], file.suffix
    if "/." in path or "/__MACOSX/" in path or name in _DESCRIPTIONS or _DOCUMENT.match(name):
        return False
    if suffix == ".js":
        return bool(_TWEETS.fullmatch(name))
    return suffix in DATA_SUFFIXES + LOG_SUFFIXES or (bare_names and not suffix)


def _companions_among(names: list[str]) -> re.Pattern[str]:
    """Matches the paths of the files that describe the others."""
    listing = "/" + "\n/".join(names)
    if re.search(rf"/data/{_TWEETS.pattern}$", listing, re.MULTILINE):
        return re.compile(rf"(?!{_ARCHIVE_OF_TWEETS.pattern}\Z).*", re.DOTALL)
    found = [
        companions
        for data, companions in _COMPANIONS.items()
        if re.search(rf"/(?:{data})(?:\.\w+)?$", listing, re.MULTILINE)
    ]
    return re.compile(rf"(?:.*/)?(?:{'|'.join(found)})(?:\.\w+)?" if found else "(?!)")


_WORDS = {
    "train": "train|training",
    "validation": "validation|valid|val|dev",
    "test": "test|testing|eval|evaluation",
}
_ANY = "|".join(f"(?P<{split}>{words})" for split, words in _WORDS.items())
_NAMED = re.compile(rf"(?<![^-._ /0-9])(?:{_ANY})(?![^-._ /0-9])", re.IGNORECASE)


def split_named_in(path: str) -> str | None:
    """`train` for `train/1.json` or `data/train-00000.parquet`, and None for `train_test.csv`."""
    if not _NAMED.search(path):
        return None
    found = ({match.lastgroup for match in _NAMED.finditer(part)} for part in path.split("/"))
    return next((splits.pop() for splits in found if len(splits) == 1), None)


def splits_named_in(paths: list[str]) -> list[str | None]:
    """Each file's split. One word alone, as in logs of `#ubuntu-dev`, must open the names."""
    splits = list(map(split_named_in, paths))
    is_alone = len(set(splits) - {None}) == 1
    if is_alone and not all(any(map(_NAMED.match, path.split("/"))) for path in paths):
        return [None] * len(paths)
    return splits
