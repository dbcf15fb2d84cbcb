"""Tell from their names which files of a folder are data, and which split each is for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.terminal import shown
from coarsen.files.inputs import InputFile, natural_key
from coarsen.readers.format import Companions, Format
from coarsen.readers.formats.registry import all_formats, format_named

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
DATA_SUFFIXES = (".txt", ".csv", ".tsv", *JSON_SUFFIXES, ".parquet", ".arrow", ".feather", ".xlsx")
"""Any format may have these. The others are declared by their formats."""

_DOCUMENT = re.compile(r"(?:readme|licen[cs]e|copying|notice|changelog)(?![a-z])", re.IGNORECASE)
_PACKED = r"(?:\.(?:gz|bz2|xz|zstd?))?"
# Hugging Face's save_to_disk, whose caches hold other states of the same rows.
_OF_ARROW = Companions(r"data-\d+-of-\d+\.arrow|dataset\.arrow", r"state\.json|cache-\w+\.arrow")
_DESCRIPTIONS = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json")


def data_files(files: Iterable[InputFile], report: Report, *, bare_names: bool) -> list[InputFile]:
    """Return those of a folder's or an archive's files whose names say they are data, in order."""
    ordered, taken = sorted(files, key=lambda file: natural_key(file.name)), []
    is_companion = _find_companions([file.name for file in ordered])
    for file in ordered:
        if has_data_name(file, bare_names=bare_names) and not is_companion(file.name):
            file.name = shown(file.name)
            taken.append(file)
        else:
            report.leave_out(STRAY_FILES, file.label)
    return taken


@cache
def list_suffixes() -> tuple[str, ...]:
    """Return all the endings that a data file may have."""
    own = (suffix for format in all_formats() for suffix in format.suffixes)
    return tuple(dict.fromkeys((*DATA_SUFFIXES, *own)))


@cache
def _own_names() -> re.Pattern[str]:
    return _compile("|".join(format.names for format in all_formats() if format.names))


def _compile(paths: str) -> re.Pattern[str]:
    return re.compile(f"(?:{paths}){_PACKED}", re.DOTALL)


def has_data_name(file: InputFile, *, bare_names: bool) -> bool:
    path, name, suffix = f"/{file.name}", file.name.rpartition("/")[2], file.suffix
    is_hidden = any(mark in path for mark in ("/.", "/__MACOSX/", "/~$"))  # The last is a lock.
    if is_hidden or name in _DESCRIPTIONS or _DOCUMENT.match(name):
        return False
    return bool(
        suffix in list_suffixes() or (bare_names and not suffix) or _own_names().fullmatch(name)
    )


def is_own_file(file: InputFile, format: Format) -> bool:
    """Whether a file has one of the endings or names that this format declares."""
    name = file.name.rpartition("/")[2]
    return file.suffix in format.suffixes or bool(_compile(format.names).fullmatch(name))


def _find_companions(names: list[str]) -> Callable[[str], bool]:
    """Return a test of whether a path only describes the data beside it, or is attached to it."""
    listing, data = "/" + "\n/".join(names), set()
    others: dict[str, set[re.Pattern[str]]] = defaultdict(set)
    for kind in (_OF_ARROW, *(each for format in all_formats() for each in format.companions)):
        signed = kind.sign and {top for top, _ in _find_paths(kind.sign, listing)}
        for top, name in _find_paths(kind.data, listing) if signed != set() else ():
            if not signed or top in signed:
                data.add(name)
                others[top].add(_compile(kind.others))

    def is_companion(name: str) -> bool:
        if not others or name in data:
            return False
        starts = [0, *(slash.end() for slash in re.finditer("/", name))]
        return any(each.fullmatch(name, at) for at in starts for each in others.get(name[:at], ()))

    return is_companion


def _find_paths(pattern: str, listing: str) -> Iterator[tuple[str, str]]:
    """Yield each path that ends in this pattern, after the folders that stand before that end."""
    one_step = pattern.replace(".+", r"[^/\n]+")
    for found in re.finditer(f"/(?:{one_step}){_PACKED}$", listing, re.MULTILINE):
        start = listing.rfind("\n", 0, found.start()) + 2
        yield listing[start : found.start() + 1], listing[start : found.end()]


_WORDS = {
    "train": "train|training",
    "validation": "validation|valid|val|dev",
    "test": "test|testing|eval|evaluation",
}
_ANY = "|".join(f"(?P<{split}>{words})" for split, words in _WORDS.items())
_NAMED = re.compile(rf"(?<![^-._ /0-9])(?:{_ANY})(?![^-._ /0-9])", re.IGNORECASE)


def split_named_in(path: str) -> str | None:
    """Return `train` for `train/1.json` or `data/train-0.parquet`, None for `train_test.csv`."""
    if not _NAMED.search(path):
        return None
    found = ({match.lastgroup for match in _NAMED.finditer(part)} for part in path.split("/"))
    return next((splits.pop() for splits in found if len(splits) == 1), None)


def splits_named_in(files: list[InputFile]) -> list[str | None]:
    """Return each file's split. The name of a channel, such as `#ubuntu-dev`, names none."""
    paths = list(map(_without_channel, files))
    splits = list(map(split_named_in, paths))
    named = set(splits) - {None}
    are_logs = any(format_named(name).has_channels for name in {file.format for file in files})
    # With so little to go by, the words must open the names.
    is_doubtful = len(named) == 1 or (are_logs and "train" not in named)
    if is_doubtful and not all(any(map(_NAMED.match, path.split("/"))) for path in paths):
        return [None] * len(paths)
    return splits


def _without_channel(file: InputFile) -> str:
    steps = file.name.split("/")
    chosen = steps[: max(len(steps) - format_named(file.format).named_steps, 0)]
    return "/".join(step for step in chosen if "#" not in step)
