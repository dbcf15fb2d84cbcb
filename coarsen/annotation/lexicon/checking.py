"""Find everything that is wrong in a lexicon folder, where loading stops at the first fault."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from coarsen.annotation.lexicon.folder import (
    BUILTIN,
    KINDS,
    Entry,
    FolderSettings,
    Malformed,
    list_files,
    numbered_lines,
    parse_line,
    read_settings,
)
from coarsen.annotation.lexicon.loading import EMPTY, load_lexicon, validate_entry
from coarsen.core.paths import StrPath


@dataclass
class Findings:
    """What a check found. Each line opens with its file and line number."""

    problems: list[str] = field(default_factory=list)
    """Malformed lines, clashes, and files that are not read."""
    notes: list[str] = field(default_factory=list)
    """What may be meant: a built-in form given a new name, or a removal that finds nothing."""


def check_lexicon(folder: StrPath | None = None) -> Findings:
    """Check the lexicon in this folder, or the built-in one."""
    path = BUILTIN if folder is None else Path(folder)
    files, findings = list_files(path), Findings()
    try:
        settings = read_settings(path)
    except Malformed as error:
        return Findings([str(error)])  # The settings decide what the lists mean.
    lists: defaultdict[str, list[Entry]] = defaultdict(list)
    for kind, paths in files.items():
        lists[kind] = [
            e for file in paths for e in _read_sound_entries(file, kind, settings, findings)
        ]
    activities, entities = lists["activities"], lists["entities"]
    commands = lists["commands"] + lists["ambiguous-commands"]
    findings.problems += [
        *_find_clashes(activities),
        *_find_clashes(entities),
        *_find_unread_files(path, files),
    ]
    base = load_lexicon() if settings.extends_builtin else EMPTY
    for entries, inherited in ((activities, base.activities), (entities, base.entities)):
        findings.notes += _find_overrides(entries, inherited)
        findings.notes += _find_idle_removals(entries, {*inherited, *inherited.values()})
    findings.notes += _find_idle_removals(commands, {*base.commands, *base.ambiguous_commands})
    forms = {*base.entities, *(form for entry in entities for form in entry.forms)}
    findings.problems += _find_idle_marks(lists["ambiguous-entities"], forms)
    return findings


def _read_sound_entries(
    path: Path, kind: str, settings: FolderSettings, found: Findings
) -> Iterator[Entry]:
    """Yield the file's sound entries, and add its malformed lines to `found`."""
    try:
        lines = numbered_lines(path)
    except Malformed as error:
        found.problems.append(str(error))
        return
    for number, line in lines:
        try:
            if entry := parse_line(line, path, number):
                yield validate_entry(entry, kind, settings)
        except Malformed as error:
            found.problems.append(str(error))


def _find_clashes(entries: list[Entry]) -> Iterator[str]:
    """Yield a message for each form that is listed under two names."""
    first: dict[str, Entry] = {}
    for entry in entries:
        for form in dict.fromkeys(entry.forms):
            if (other := first.setdefault(form, entry)).name != entry.name:
                yield (
                    f"{entry.place}: {form!r} gives {entry.name!r} here, "
                    f"and {other.name!r} at {other.place}. Keep one of them."
                )


def _find_idle_marks(entries: list[Entry], forms: set[str]) -> Iterator[str]:
    """Return a message for each form that is marked ambiguous but is no one-word entity."""
    return (
        f"{entry.place}: {form!r} is no entity of one word. List it in entities.txt too, "
        "or delete it here."
        for entry in entries
        for form in entry.forms
        if form not in forms or " " in form
    )


def _find_unread_files(folder: Path, files: dict[str, list[Path]]) -> Iterator[str]:
    """Yield a message for each file that looks like a list but is not read as one."""
    read = {path for paths in files.values() for path in paths}
    for path in sorted(set(folder.iterdir()) - read):
        is_prose = path.name.lower().startswith((".", "readme", "licen", "notice"))
        if path.suffix.lower() in (".txt", ".csv", ".tsv") and not is_prose:
            yield (
                f"{path}:1: this file is not read. A list's name ends with .txt "
                f"and starts with one of: {', '.join(KINDS)}."
            )


def _find_overrides(entries: list[Entry], inherited: dict[str, str]) -> Iterator[str]:
    """Return a note for each built-in form that gets a new name."""
    return (
        f"{entry.place}: note: {form!r} gives {entry.name!r}, "
        f"and no longer the built-in {inherited[form]!r}."
        for entry in entries
        for form in entry.forms
        if inherited.get(form, entry.name) != entry.name
    )


def _find_idle_removals(entries: list[Entry], inherited: set[str]) -> Iterator[str]:
    """Return a note for each removal of a word that is not inherited."""
    inherited |= {word.replace("-", "") for word in inherited}
    # Not a fault, since a later release may have dropped the word itself.
    return (
        f"{entry.place}: note: {word!r} is not inherited, so there is nothing to remove."
        for entry in entries
        for word in entry.removals
        if word not in inherited and (entry.removes_name or word != entry.name)
    )
