"""Turn the MrRNN authors' lexicon files into a lexicon folder."""

import pickle
import pickletools
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from coarsen.annotation.lexicon.folder import (
    AUTHORS_ENTITY_FILE,
    FolderSettings,
    format_entry,
    read_text,
    write_folder,
)
from coarsen.annotation.lexicon.loading import Lexicon, load_lexicon
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath

_CREDIT = "# From Ubuntu-Multiresolution-Tools (Serban et al. 2017), by `coarsen lexicon import`."
_PRESENT, _PAST = "activities_present_form.txt", "activities_past_form.txt"
_COMMANDS, _CONFLICTS = "commands_all.txt", "commands_conflicts.txt"

# All that it takes to pickle a dict of strings. None of these can name or call anything.
_PLAIN_OPCODES = frozenset(
    {"PROTO", "FRAME", "STOP", "MARK", "DICT", "EMPTY_DICT", "SETITEM", "SETITEMS"}
    | {"STRING", "BINSTRING", "SHORT_BINSTRING", "UNICODE", "BINUNICODE", "SHORT_BINUNICODE"}
    | {"PUT", "BINPUT", "LONG_BINPUT", "MEMOIZE", "GET", "BINGET", "LONG_BINGET"}
)


def import_lexicon(source: StrPath, output: StrPath) -> Lexicon:
    """Write the lexicon of a checkout of Ubuntu-Multiresolution-Tools to a new folder.

    `source` is the checkout or its ActEntRepresentation folder. The result selects the 2016 rules.
    """
    folder = _find_files(Path(source))
    commands, conflicts = (
        {word for line in _read_words(folder / name) for word in line}
        for name in (_COMMANDS, _CONFLICTS)
    )
    lists = {
        "activities": _format_entries(_read_activities(folder)),
        "entities": _format_entries(_read_entities(folder / AUTHORS_ENTITY_FILE)),
        "commands": list(map(format_entry, sorted(commands - conflicts))),
        "ambiguous-commands": list(map(format_entry, sorted(commands & conflicts))),
    }
    credited = {kind: [_CREDIT, *lines] for kind, lines in lists.items()}
    write_folder(output, FolderSettings(rules="2016"), credited)
    return load_lexicon(output)


def _find_files(source: Path) -> Path:
    inner = source / "ActEntRepresentation"
    folder = inner if inner.is_dir() else source
    for name in (AUTHORS_ENTITY_FILE, _PRESENT, _PAST, _COMMANDS, _CONFLICTS):
        if not (folder / name).is_file():
            raise CoarsenError(
                f"{folder / name} is missing. Give a checkout of Ubuntu-Multiresolution-Tools, "
                "or its ActEntRepresentation folder."
            )
    return folder


def _read_words(path: Path) -> list[list[str]]:
    return [line.split() for line in read_text(path).rstrip().split("\n")]


def _read_activities(folder: Path) -> dict[str, str]:
    """Return each verb form's activity.

    Line N of both files is one activity. A later line wins, and the present over the past.
    """
    present, past = (
        [[word.lower().replace("-", "") for word in line] for line in _read_words(folder / name)]
        for name in (_PRESENT, _PAST)
    )
    if len(past) > len(present) or not all(present):
        line = [*present, []].index([]) + 1
        raise CoarsenError(
            f"{folder / _PRESENT}:{line}: there is no activity on this line, "
            f"so the file is out of step with {_PAST}. Restore both files."
        )
    return {
        form: line[0]
        for lines in (past, present)
        for line, forms in zip(present, lines, strict=False)
        for form in forms
    }


def _read_entities(path: Path) -> dict[str, str]:
    """Return each word's entity, from the authors' pickled table."""
    # Git for Windows changes the line ends of this text pickle, which Python then cannot read.
    content = path.read_bytes()
    if content.startswith(b"(d"):
        content = content.replace(b"\r\n", b"\n")
    try:
        table = _unpickle_plain(content)
    except (ValueError, TypeError, EOFError, pickle.UnpicklingError) as error:
        raise CoarsenError(f"{path} is not a table of words: {error}. Restore it.") from error
    if not isinstance(table, dict) or not all(map(_is_word, [*table, *table.values()])):
        raise CoarsenError(f"{path} is not a table from words to words. Restore it.")
    return table


def _unpickle_plain(content: bytes) -> object:
    """Load a pickle, or raise if it holds anything but dicts and strings."""
    for opcode, argument, _ in pickletools.genops(content):
        if opcode.name not in _PLAIN_OPCODES:
            raise ValueError(f"it holds the pickle instruction {opcode.name}, which is not run")
        # The unpickler sets aside memory for every slot up to this one.
        if opcode.name.endswith("PUT") and int(argument or 0) > len(content):
            raise ValueError("it is damaged")
    return pickle.loads(content, encoding="utf-8")


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.isprintable() and value.split() == [value]


def _format_entries(names: Mapping[str, str]) -> list[str]:
    forms = defaultdict(list)
    for form, name in sorted(names.items()):
        forms[name].append(form)
    return [
        format_entry(name, forms[name], name_is_form=names.get(name) == name)
        for name in sorted(forms)
    ]
