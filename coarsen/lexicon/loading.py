"""Load a lexicon folder."""

import hashlib
import json
import tomllib
from dataclasses import asdict, dataclass
from pathlib import Path

from coarsen.errors import CoarsenError
from coarsen.lexicon.syntax import read_entries, read_text
from coarsen.paths import RESOURCES, StrPath

BUILTIN = RESOURCES / "lexicon"


@dataclass(frozen=True)
class Lexicon:
    """Forms are in lower case, and a two-word form has one space."""

    activities: dict[str, str]
    """From form to name."""
    entities: dict[str, str]
    """From form to name."""
    commands: frozenset[str]
    ambiguous_commands: frozenset[str]
    """Commands that are ordinary words too, and so count only with evidence."""
    rules: str = "default"

    @property
    def digest(self) -> str:
        """A SHA-256 of the content, which comments, order and line ends do not change."""
        content = json.dumps(asdict(self), sort_keys=True, default=sorted)
        return hashlib.sha256(content.encode()).hexdigest()


def load_lexicon(folder: StrPath | None = None) -> Lexicon:
    path = BUILTIN if folder is None else Path(folder)
    if not path.is_dir():
        raise CoarsenError(f"{path}: there is no such lexicon folder.")
    settings = tomllib.loads(read_text(path / "lexicon.toml"))
    return Lexicon(
        _names_by_form(path, "activities"),
        _names_by_form(path, "entities"),
        frozenset(_names_by_form(path, "commands")),
        frozenset(_names_by_form(path, "ambiguous-commands")),
        settings.get("rules", "default"),
    )


def _names_by_form(folder: Path, kind: str) -> dict[str, str]:
    return {
        form.lower(): entry.name.lower()
        for path in sorted(folder.glob(f"{kind}*.txt"))
        for entry in read_entries(path)
        for form in (entry.name, *entry.forms)
    }


def stop_words(corpus: str) -> frozenset[str]:
    return frozenset(entry.name for entry in read_entries(RESOURCES / f"stopwords/{corpus}.txt"))
