"""Name the technical things that no list can hold, from their spelling.

A file is named for its format. A package loses its version and endings such as `-dev`, or else
takes the name of its family: `gnome-pilot` is gnome. A release, a kernel, a device or a model of
hardware is known by the pattern of its digits.
"""

import re
from collections.abc import Mapping

SHAPES_WITH_NAMES = "FILE HYPHENATED DOTTED NUMBERED VERSION IP"

_ENDING = re.compile(
    r"""(?: - (?: amd64|base|based|bin|cli|client|common|core|daemon|data|dbg|dev|devel|dkms|docs?
                 |extras?|full|generic|git|gtk|i386|minimal|nox|plugins?|qt|related|server|source
                 |specific|tools|utils|x11 )
          | \.so (?:\.\d+)*
          | (?: [-_]v? | (?<=[a-z+]) ) \d [\d.]* (?: -\d+ )*
        )$""",
    re.VERBOSE,
)
_OF_A_PACKAGE = re.compile(r"lib(?!er|ra|re)|.*-(?:bin|common|dbg|dev|devel|dkms|tools|utils)$")
_RELEASE = re.compile(r"(\d\d?)[.,](?:0?\.?(4|6)|(10))(?!\d).*")
_KERNEL = re.compile(r"2\.6\.[\dx].*|[3-7]\.\d+\.\d+-\d+(?:-[a-z].*)?")
_DISK = re.compile(r"([shv]d[a-z])\d\d?")
_DEVICE_OR_MODEL = re.compile(
    r"""(?:eth|wlan|ath|ra|tun|tap|br|md|sr|loop|ich|ttys|ttyusb)\d | (?:en|wl)[ops]\d\w*
      | (?:alc|ar|bcm|fx|gma|gt|gts|gtx|hd|ich|mx|rt|rtl|rv|rx|wg|wrt|wusb|[deginrtxy])
        \d{3,4} [a-z]{0,3}
      | \d{3,4}(?:gs|gt|gts|gtx|ti|xt)""",
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(r"foo|bar|blah|name|app|program|some|what|any|every|xx|xyz|p(?:ac)?ka?g")
_SHORTEST_STEM = 3
_LONGEST = 60


def derive_name(word: str, shape: str, names: Mapping[str, str]) -> str | None:
    """The name for a lower-case word that the lexicon lacks. `names` has its unambiguous forms."""
    if shape == "FILE":
        return _name_file(word, names)
    if shape == "IP":
        return names.get("ip")
    if shape == "VERSION":
        return _name_version(word, names)
    if len(word) > _LONGEST:
        return None
    if disk := _DISK.fullmatch(word):
        return disk[1]
    return word if _DEVICE_OR_MODEL.fullmatch(word) else _name_package(word, names)


def name_argument(word: str) -> str | None:
    """The name for a word that is given to a package manager, unless it stands for any package."""
    return None if len(word) > _LONGEST or _PLACEHOLDER.match(word) else _stems(word)[-1]


def _name_file(word: str, names: Mapping[str, str]) -> str:
    parts = word.split(".")
    formats = (".".join(parts[-2:]), f".{parts[-1]}", parts[-1])  # tar.gz, .sh, iso
    return next(filter(None, map(names.get, formats)), "<file>")


def _name_version(word: str, names: Mapping[str, str]) -> str | None:
    if _KERNEL.fullmatch(word):
        return names.get("kernel")
    release = _RELEASE.fullmatch(word)
    return release and names.get(f"{release[1]}.{release[2] or release[3]:0>2}")


def _name_package(word: str, names: Mapping[str, str]) -> str | None:
    stems = _stems(word)
    if known := next(filter(None, map(names.get, stems)), None):
        return known
    if _OF_A_PACKAGE.match(word):
        return stems[-1]
    families = (word[:end] for end in reversed(range(len(word))) if word[end] == "-")
    return next(filter(None, map(names.get, families)), None)


def _stems(word: str) -> list[str]:
    """The word, and what is left of it as each ending goes."""
    stems = [word]
    while ending := _ENDING.search(stems[-1], _SHORTEST_STEM):
        stems.append(stems[-1][: ending.start()])
    return stems
