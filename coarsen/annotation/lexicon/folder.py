"""The files of a lexicon folder: its settings and its five kinds of list."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from coarsen.annotation.lexicon.syntax import Malformed, numbered_lines, read_text
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import RESOURCES, StrPath
from coarsen.storage.output import OutputKind, claimed
from coarsen.storage.places import folder_at
from coarsen.storage.urls import is_url, public

BUILTIN = RESOURCES / "lexicon"
FORMAT = 1
SETTINGS_FILE = "lexicon.toml"
AUTHORS_ENTITY_FILE = "unigram2entity_dict.pkl"
KINDS = ("activities", "entities", "commands", "ambiguous-commands", "ambiguous-entities")
_CHOICES = {"format": (FORMAT,), "extends": ("builtin",), "rules": ("default", "2016")}
# A lexicon may hold hours of editing, so no folder counts as one that may be written over.
_LEXICON = OutputKind(
    "empty", ".coarsen-lexicon", re.compile(r".*\.(txt|toml)"), (), lambda _: False
)


class FolderSettings(NamedTuple):
    extends_builtin: bool = False
    rules: str = "default"

    def as_toml(self) -> str:
        extends = 'extends = "builtin"\n' if self.extends_builtin else ""
        rules = f'rules = "{self.rules}"\n' if self.rules != "default" else ""
        return f"format = {FORMAT}\n{extends}{rules}"


def read_settings(folder: Path) -> FolderSettings:
    path = folder / SETTINGS_FILE
    if not path.exists():
        return FolderSettings()
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        place = f"{path}:{line[1]}" if line else path
        raise Malformed(f'{place}: {error}. Write settings as in: extends = "builtin"') from error
    if isinstance(version := settings.get("format"), int) and version > FORMAT:
        raise Malformed(
            f"{_place(path, 'format')}: this lexicon has format {version}, and this release "
            f"reads up to format {FORMAT}. Upgrade coarsen."
        )
    for key, value in settings.items():
        if value not in _CHOICES.get(key, ()):
            raise Malformed(
                f"{_place(path, key)}: {key} = {value!r} is not a setting. "
                'The settings are: format = 1, extends = "builtin", rules = "2016".'
            )
    return FolderSettings("extends" in settings, settings.get("rules", "default"))


def _place(path: Path, key: str) -> str:
    numbers = (number for number, line in numbered_lines(path) if key in line.partition("#")[0])
    return f"{path}:{next(numbers, 1)}"


def list_files(folder: Path) -> dict[str, list[Path]]:
    """Each kind's files, in the order in which they are read."""
    if not folder.is_dir():
        raise CoarsenError(f"{folder}: there is no such folder. Give the folder of a lexicon.")
    if (folder / AUTHORS_ENTITY_FILE).exists():
        raise CoarsenError(
            f"{folder} holds the MrRNN authors' files. Convert them with `coarsen lexicon import`."
        )
    paths = sorted(folder.iterdir())
    files = {kind: [path for path in paths if _is_list(path.name, kind)] for kind in KINDS}
    if not any(files.values()):
        names = ", ".join(f"{kind}.txt" for kind in KINDS)
        raise CoarsenError(f"{folder} holds no word list. A lexicon needs one of: {names}.")
    return files


def _is_list(name: str, kind: str) -> bool:
    return name.lower().startswith(kind) and name.lower().endswith(".txt")


def require_unused(folder: StrPath) -> None:
    """Raise unless a new lexicon can be written here."""
    if is_url(folder):
        raise CoarsenError(f"{public(folder)} is a URL. Keep a lexicon in a local folder.")
    _LEXICON.check_may_write(folder_at(folder))


def write_folder(folder: StrPath, settings: FolderSettings, lists: Mapping[str, list[str]]) -> None:
    """Write a new lexicon from each kind's lines, whole or not at all."""
    require_unused(folder)
    texts = {f"{kind}.txt": "\n".join(lines) + "\n" for kind, lines in lists.items()}
    with claimed(folder, _LEXICON) as output:
        staged = output.work_on(None)
        for name, text in {SETTINGS_FILE: settings.as_toml(), **texts}.items():
            (staged / name).write_bytes(text.encode())
        output.publish(staged)
