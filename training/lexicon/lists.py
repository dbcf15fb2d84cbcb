"""Read and write word lists in the lexicon's syntax."""

import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path

from coarsen.annotation.lexicon.folder import read_entries
from coarsen.files.folders import replacing

HERE = Path(__file__).parent


def read_list(*paths: Path) -> dict[str, list[str]]:
    return {entry.name: entry.forms for path in paths for entry in read_entries(path)}


def names_by_form(entries: Mapping[str, Iterable[str]]) -> dict[str, str]:
    return {form: name for name, forms in entries.items() for form in (name, *forms)}


def forms_by_name(names: Mapping[str, str]) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {name: [] for name in sorted(names.values())}
    for form in sorted(names):
        entries[names[form]].append(form)
    return entries


def write_list(path: Path, about: str, entries: Mapping[str, Iterable[str]]) -> None:
    lines = [f"# {line}" for line in textwrap.wrap(about, 98)]
    lines += ["# Written by `python -m training.lexicon`: change its sources, not this file.", ""]
    for name, forms in entries.items():
        others = ", ".join(form for form in dict.fromkeys(forms) if form != name)
        lines.append(f"{name}: {others}" if others else name)
    with replacing(path) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
