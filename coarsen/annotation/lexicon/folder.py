"""The files of a lexicon folder: its settings and its four kinds of list."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from coarsen.annotation.lexicon.syntax import Malformed, numbered_lines, read_text
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import RESOURCES, StrPath
from coarsen.storage.atomic import replacing

BUILTIN = RESOURCES / "lexicon"
FORMAT = 1
SETTINGS_FILE = "lexicon.toml"
AUTHORS_ENTITY_FILE = "unigram2entity_dict.pkl"
KINDS = ("activities", "entities", "commands", "ambiguous-commands")
_CHOICES = {"format": (FORMAT,), "extends": ("builtin",), "rules": ("default", "2016")}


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
    """A lexicon may hold hours of editing, so nothing is ever written over."""
    path = Path(folder)
    if path.exists() and not (path.is_dir() and next(path.iterdir(), None) is None):
        raise CoarsenError(f"{folder} exists, and is left as it is. Name a new or empty folder.")


def write_folder(folder: StrPath, settings: FolderSettings, lists: Mapping[str, list[str]]) -> None:
    """Write a new lexicon from each kind's lines."""
    require_unused(folder)
    Path(folder).mkdir(parents=True, exist_ok=True)
    texts = {f"{kind}.txt": "\n".join(lines) + "\n" for kind, lines in lists.items()}
    for name, text in {SETTINGS_FILE: settings.as_toml(), **texts}.items():
        with replacing(Path(folder, name)) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")
