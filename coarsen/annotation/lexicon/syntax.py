"""The syntax of a lexicon's lists: one `name` or `name: form, form, two words` a line."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from coarsen.core.errors import CoarsenError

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


def read_entries(path: Path) -> Iterator[Entry]:
    """The file's entries, with white space folded and case kept."""
    return filter(None, (parse_line(line, path, number) for number, line in numbered_lines(path)))


def parse_line(line: str, path: Path, number: int) -> Entry | None:
    """The line's entry, or None if it is blank or a comment."""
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
    if fault := _fault_of_line(content, name, lists) or _fault_of_terms([name, *forms]):
        raise Malformed(f"{path}:{number}: {fault}")
    return Entry(
        _literal(name),
        [_literal(form) for form in forms if form[0] != "!"],
        path,
        number,
        removals=[_literal(term) for term in (name, *forms) if term[0] == "!"],
        removes_name=name[0] == "!",
    )


def _fault_of_line(content: str, name: str, lists: list[str]) -> str | None:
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


def _fault_of_terms(terms: list[str]) -> str | None:
    for term in terms:
        if term == "!":
            return "`!` must be followed by the word to remove."
        if term.startswith(("- ", "* ")) or term[0] == term[-1] == '"':
            return f"{_literal(term)!r} would never match. Write it without bullet or quotes."
        if term.count(" ") > 1 and _literal(term).count(" ") > 1:
            return f"{_literal(term)!r} has over two words. Put commas between the forms."
    return None


def _literal(term: str) -> str:
    if term[0] == "!":
        term = term[1:].lstrip()
    return term if term.isprintable() else term.translate(_RESTORE)


def format_entry(name: str, forms: Iterable[str] = (), *, name_is_form: bool = True) -> str:
    """The line that `parse_line` reads as this entry."""
    listed = [_escape(form) for form in forms if form != name]
    if not name_is_form:
        listed.insert(0, f"!{_escape(name)}")
    return f"{_escape(name)}: {', '.join(listed)}" if listed else _escape(name)


def _escape(term: str) -> str:
    return _NEEDS_ESCAPE.sub(r"\\\g<0>", term)
