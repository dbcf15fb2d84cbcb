"""Cross the APT package index with the words that people write."""

import re
from collections.abc import Mapping, Set
from pathlib import Path

from training.lexicon.logs import Usage

# Nearly every shorter name is also an abbreviation or a slip of the fingers.
_SHORTEST = 4
_PACKAGE = re.compile(r"[a-z0-9][a-z0-9.-]*[a-z0-9]")
# Debian splits one piece of software into packages that differ only by such endings.
_PACKAGING = re.compile(
    r"(-(dev|devel|doc|docs|dbg|common|data|bin|core|base|utils|tools|server|client|daemon|plugins?"
    r"|gtk|gnome|kde|qt|x11|cli|nox|extras?|full|minimal|tiny|source|dkms|updates|generic|[\d.]+))$"
)
_LIBRARY_VERSION = re.compile(r"(?<=[a-z+])[\d.]+$")


def read_index(path: Path) -> set[str]:
    return set(re.findall(r"^Package: (\S+)", path.read_text(encoding="utf-8"), re.MULTILINE))


def packages(
    index: Set[str], usage: Usage, known: Mapping[str, str], ordinary: Set[str]
) -> dict[str, str]:
    """From form to name, for each package that the logs name and that is not yet known."""
    forms = {
        word
        for word in (index | usage.packages) - known.keys() - ordinary
        if len(word) >= _SHORTEST and _PACKAGE.fullmatch(word)
        if usage.written[word] and not usage.is_nickname(word)
    }
    names = {form: form for form in forms} | dict(known)
    return {form: _software_of(form, names) for form in forms}


def _software_of(package: str, names: Mapping[str, str]) -> str:
    """The name of the shortest known stem: vlc for vlc-plugins-dev, libssl for libssl1.0-dev."""
    stems = [package]
    while match := _PACKAGING.search(stems[-1]):
        stems.append(stems[-1][: match.start()])
    if package.startswith("lib") and not package.startswith("libre"):
        library = _LIBRARY_VERSION.sub("", stems[-1])
        return names.get(library, library)
    return next(names[stem] for stem in reversed(stems) if stem in names)
