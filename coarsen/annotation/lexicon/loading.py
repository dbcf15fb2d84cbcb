"""Load a lexicon folder, on top of the built-in lexicon if it extends that."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from coarsen.annotation.lexicon.folder import (
    BUILTIN,
    Entry,
    FolderSettings,
    Malformed,
    list_files,
    read_entries,
    read_settings,
    read_text,
)
from coarsen.core.paths import RESOURCES, StrPath


@dataclass(frozen=True)
class Lexicon:
    """The forms that name activities, entities and commands.

    A two-word form has one space. Forms are in lower case, unless the rules are "2016".
    """

    activities: dict[str, str]
    """From form to name."""
    entities: dict[str, str]
    """From form to name."""
    commands: frozenset[str]
    ambiguous_commands: frozenset[str]
    """Commands that are ordinary words too, and so count only with evidence."""
    rules: str = "default"
    ambiguous_entities: frozenset[str] = frozenset()
    """Forms of `entities` that have an ordinary sense too, and so count only with evidence."""
    removed_entities: frozenset[str] = frozenset()
    """Names that the lexicon takes away, and that a word's spelling must not bring back."""

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the content, which comments, layout and line ends do not change."""
        # Signatures of scores hold digests that were made without these two parts.
        parts = {
            name: part
            for name, part in vars(self).items()
            if part or name not in ("ambiguous_entities", "removed_entities")
        }
        content = json.dumps(parts, sort_keys=True, default=sorted)
        return hashlib.sha256(content.encode()).hexdigest()

    @property
    def has_commands(self) -> bool:
        return bool(self.commands or self.ambiguous_commands)

    @property
    def summary(self) -> str:
        return (
            f"activities {len(set(self.activities.values())):,}; "
            f"entities {len(set(self.entities.values())):,}; "
            f"commands {len(self.commands | self.ambiguous_commands):,}"
        )


EMPTY = Lexicon({}, {}, frozenset(), frozenset())


def load_lexicon(folder: StrPath | None = None) -> Lexicon:
    """Load the lexicon in this folder, or the built-in one."""
    return _load_builtin() if folder is None else _load(Path(folder))


@cache
def _load_builtin() -> Lexicon:
    return _load(BUILTIN)


def _load(path: Path) -> Lexicon:
    files, settings = list_files(path), read_settings(path)
    lists: defaultdict[str, list[Entry]] = defaultdict(list)
    for kind, paths in files.items():
        lists[kind] = [
            validate_entry(e, kind, settings) for file in paths for e in read_entries(file)
        ]
    base = load_lexicon() if settings.extends_builtin else EMPTY
    activities, entities = lists["activities"], lists["entities"]
    commands, ambiguous = lists["commands"], lists["ambiguous-commands"]
    # Listing an inherited command in either list takes it out of the other.
    kept = _find_kept_words(base.commands | base.ambiguous_commands, commands + ambiguous)
    names = _apply_removals(base.entities, entities) | _map_forms(entities)
    marks = lists["ambiguous-entities"]
    marked = _find_kept_words(base.ambiguous_entities, entities + marks).union(_map_forms(marks))
    return Lexicon(
        _apply_removals(base.activities, activities) | _map_forms(activities),
        names,
        base.commands.intersection(kept).union(_map_forms(commands)),
        base.ambiguous_commands.intersection(kept).union(_map_forms(ambiguous)),
        settings.rules,
        ambiguous_entities=frozenset(marked.intersection(names)),
        removed_entities=frozenset(entry.name for entry in entities if entry.removes_name)
        - set(names.values()),
    )


def _find_kept_words(inherited: frozenset[str], entries: list[Entry]) -> set[str]:
    """Return the inherited words that the entries neither remove nor list again."""
    return _apply_removals({word: word for word in inherited}, entries).keys() - _map_forms(entries)


def validate_entry(entry: Entry, kind: str, settings: FolderSettings) -> Entry:
    """Check the entry, and return it with its name as emitted and every form that gives it."""
    if settings.rules != "2016":
        entry = _lower_case(entry)
    if entry.removes_name and not settings.extends_builtin:
        raise Malformed(
            f"{entry.place}: there is nothing to remove {entry.name!r} from. "
            'Delete the line, or put extends = "builtin" in lexicon.toml.'
        )
    if kind == "activities" and entry.name == "none":
        raise Malformed(f"{entry.place}: none_activity means no activity. Choose another name.")
    forms = [form for form in (entry.name, *entry.forms) if form not in entry.removals]
    if "commands" in kind and any(" " in form for form in forms):
        raise Malformed(f"{entry.place}: a command is one word. Give each a line of its own.")
    # A name becomes one token, so it cannot keep a space.
    name = entry.name.replace(" ", "-" if kind == "activities" else "_")
    return Entry(name, forms, *entry[2:])


def _lower_case(entry: Entry) -> Entry:
    forms, removals = list(map(str.lower, entry.forms)), list(map(str.lower, entry.removals))
    return Entry(entry.name.lower(), forms, entry.path, entry.line, removals, entry.removes_name)


def _map_forms(entries: Iterable[Entry]) -> dict[str, str]:
    """Map each form to its name. Where a form is listed twice, the later line wins."""
    return {form: entry.name for entry in entries for form in entry.forms}


def _apply_removals(inherited: dict[str, str], entries: list[Entry]) -> dict[str, str]:
    """Return the inherited forms and names, less those that the entries remove."""
    # Users know the activity log-in from the output, where it is login.
    names = {entry.name.replace("-", "") for entry in entries if entry.removes_name}
    forms = {form for entry in entries for form in entry.removals}
    return {
        form: name
        for form, name in inherited.items()
        if name.replace("-", "") not in names and form not in forms
    }


def stop_words(corpus: str) -> frozenset[str]:
    """Return the words of the shipped stop list that has this name."""
    lines = read_text(RESOURCES / f"stopwords/{corpus}.txt").splitlines()
    return frozenset(line for line in lines if line and not line.startswith("# "))
