"""The syntax of a lexicon's files: one `name` or `name: form, form, two words` a line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from coarsen.errors import CoarsenError

# A `#` inside a word is no comment, and a `:` inside a word does not end the name: c#, a:b.
_COMMENT = re.compile(r"(?:^|\s)#")
_END_OF_NAME = re.compile(r":(?:\s|$)")


class Entry(NamedTuple):
    name: str
    forms: list[str]
    path: Path
    line: int

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CoarsenError(f"{path}:{line}: this is not UTF-8. Save the file as UTF-8.") from error


def read_entries(path: Path) -> Iterator[Entry]:
    """The file's entries, with white space folded and case kept."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        content = " ".join(_COMMENT.split(line, maxsplit=1)[0].split())
        if content:
            name, *rest = _END_OF_NAME.split(content, maxsplit=1)
            forms = [form.strip() for form in "".join(rest).split(",")]
            yield Entry(name.strip(), list(filter(None, forms)), path, number)
