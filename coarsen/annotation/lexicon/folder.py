"""Read and write a lexicon folder: its settings, and its five kinds of list.

A line of a list is `name: form, form`. A `!` before a term removes it, a `#` opens a comment, and a
backslash makes a sign part of a word.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from coarsen.core.errors import CoarsenError
from coarsen.core.paths import RESOURCES, StrPath
from coarsen.files.folders import folder_at
from coarsen.files.output import OutputKind, claimed
from coarsen.files.urls import is_url, public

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

# A `#` inside a word is no comment, and a `:` inside a word does not end the name: c#, a:b.
_COMMENT = re.compile(r"(?:^|\s)#")
_END_OF_NAME = re.compile(r":(?: |$)")
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u200b\u2060\ufeff]")

# While a line is split, a control character stands in for each escaped sign. No line holds one.
_SIGNS, _STAND_INS = '\\#,;:!"', "\x01\x02\x03\x04\x05\x06\x07"
_ESCAPED = re.compile(rf"\\([{re.escape(_SIGNS)}])")
_RESTORE = str.maketrans(_STAND_INS, _SIGNS)
_NEEDS_ESCAPE = re.compile(r'[\\,;"]|(?<!\S)[#!]|:(?!\S)')


class Entry(NamedTuple):
    """One line of a list."""

    name: str
    forms: list[str]
    path: Path
    line: int
    removals: list[str]
    """What the line marks with `!`, be it the name or some forms."""
    removes_name: bool
    """Whether the line is `!name`, and so adds nothing."""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


class FolderSettings(NamedTuple):
    extends_builtin: bool = False
    rules: str = "default"

    def as_toml(self) -> str:
        extends = 'extends = "builtin"\n' if self.extends_builtin else ""
        rules = f'rules = "{self.rules}"\n' if self.rules != "default" else ""
        return f"format = {FORMAT}\n{extends}{rules}"


class Malformed(CoarsenError):
    """A file that cannot be read as it stands. The message opens with the file and the line."""


def read_text(path: Path) -> str:
    try:
        return normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Malformed(f"{path}:{line}: this is not UTF-8. Save the file as UTF-8.") from error


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    return enumerate(read_text(path).split("\n"), start=1)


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
            f"{_locate_key(path, 'format')}: this lexicon has format {version}, and this release "
            f"reads up to format {FORMAT}. Upgrade coarsen."
        )
    for key, value in settings.items():
        if value not in _CHOICES.get(key, ()):
            raise Malformed(
                f"{_locate_key(path, key)}: {key} = {value!r} is not a setting. "
                'The settings are: format = 1, extends = "builtin", rules = "2016".'
            )
    return FolderSettings("extends" in settings, settings.get("rules", "default"))


def _locate_key(path: Path, key: str) -> str:
    """Return the file and line at which this setting stands."""
    numbers = (number for number, line in numbered_lines(path) if key in line.partition("#")[0])
    return f"{path}:{next(numbers, 1)}"


def list_files(folder: Path) -> dict[str, list[Path]]:
    """Return each kind's files, in the order in which they are read."""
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


def read_entries(path: Path) -> Iterator[Entry]:
    """Return the file's entries, with white space folded and case kept."""
    return filter(None, (parse_line(line, path, number) for number, line in numbered_lines(path)))


def parse_line(line: str, path: Path, number: int) -> Entry | None:
    """Return the line's entry, or None if it is blank or a comment."""
    content = _COMMENT.split(line, maxsplit=1)[0] if "#" in line else line
    if invisible := _INVISIBLE.search(content):
        code = f"U+{ord(invisible[0]):04X}"
        raise Malformed(
            f"{path}:{number}: this line holds the invisible character {code}. "
            "Delete it, and save the file as UTF-8."
        )
    if "\\" in content:
        content = _ESCAPED.sub(lambda match: _STAND_INS[_SIGNS.index(match[1])], content)
    if not (content := " ".join(content.split())):
        return None
    name, *lists = (part.strip() for part in _END_OF_NAME.split(content))
    forms = [form for listed in lists for form in map(str.strip, listed.split(",")) if form]
    if fault := _find_line_fault(content, name, lists) or _find_term_fault([name, *forms]):
        raise Malformed(f"{path}:{number}: {fault}")
    return Entry(
        _unescape(name),
        [_unescape(form) for form in forms if form[0] != "!"],
        path,
        number,
        removals=[_unescape(term) for term in (name, *forms) if term[0] == "!"],
        removes_name=name[0] == "!",
    )


def _find_line_fault(content: str, name: str, lists: list[str]) -> str | None:
    if not name:
        return "the name before the colon is missing. Write `name: form, form`."
    if len(lists) > 1:
        return "this line has two names. Give each entry a line of its own."
    if "," in name:
        return "a colon and a space must follow the name. Write `name: form, form`."
    if ";" in content:
        return "forms are parted by commas. Write `\\;` for a semicolon that is part of a word."
    if name[0] == "!" and any(lists):
        return "a removal takes no forms. Write `!name`, or `name: !form`."
    return None


def _find_term_fault(terms: list[str]) -> str | None:
    for term in terms:
        if term == "!":
            return "`!` must be followed by the word to remove."
        if term.startswith(("- ", "* ")) or term[0] == term[-1] == '"':
            return f"{_unescape(term)!r} would never match. Write it without bullet or quotes."
        if term.count(" ") > 1 and _unescape(term).count(" ") > 1:
            return f"{_unescape(term)!r} has over two words. Put commas between the forms."
    return None


def _unescape(term: str) -> str:
    """Return the term without its `!`, and with its escaped signs put back."""
    if term[0] == "!":
        term = term[1:].lstrip()
    return term if term.isprintable() else term.translate(_RESTORE)


def format_entry(name: str, forms: Iterable[str] = (), *, name_is_form: bool = True) -> str:
    """Return the line that `parse_line` reads as this entry."""
    listed = [_escape(form) for form in forms if form != name]
    if not name_is_form:
        listed.insert(0, f"!{_escape(name)}")
    return f"{_escape(name)}: {', '.join(listed)}" if listed else _escape(name)


def _escape(term: str) -> str:
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", term)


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
