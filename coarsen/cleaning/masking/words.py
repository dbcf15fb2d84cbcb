"""Tell words from names: what is ordinary English, and what is software."""

import re
import unicodedata
from functools import cache, lru_cache

from coarsen.core.english import general_english
from coarsen.core.paths import RESOURCES

_FEWEST_USES, _EVERYDAY_USES = 5, 150
_SHORTEST_NAME, _SHORTEST_NUMBER = 3, 5
_ENDING = re.compile(r"(?<=...)(?:e?s|e?d|ing|ly)$")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]{2,})?")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


SYSTEM_WORDS = word_set("""
    admin administrator agent android anonymous apache api app apt assistant bash bin boot bot cdrom
    chrome client compiz config customer debian dev docker dpkg etc firefox git gnome google gpt
    grub guest home human init intel java kde kernel kubuntu lib linux local localhost log lol mac
    media mint mnt mysql newb newbie nginx node noob npm nvidia opt perl php postgres proc python
    root run samba sbin server share src srv ssh sudo sys system tmp tool ubuntu unity unix user usr
    var vim windows www xorg xubuntu
""")
"""These mean the software or the role, also in a dialogue where somebody goes by one."""
_EXCLAMATIONS = word_set("christ jesus roger")
_FIELD_WORDS = word_set("datetime metadata msg timestamp tweet url utc uuid")


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        base = unicodedata.normalize("NFD", chr(code))[0] if code < 0x2000 else chr(code)
        return self.setdefault(code, {"ς": "σ", "’": "'", "ı": "i"}.get(base, base.lower()[0]))


_FOLDS = _Folds()


def fold(text: str) -> str:
    """Return the text in lower case and without accents. Every character keeps its place."""
    return text.lower() if text.isascii() else text.translate(_FOLDS)


def squash(name: str) -> str:
    """Return the letters and digits alone, so that `@British_Airways` is `British Airways`."""
    return "".join(filter(str.isalnum, fold(name)))


def is_ordinary(word: str) -> bool:
    """Whether this folded word, or short number, is too usual to be masked wherever it stands."""
    if word.isdigit():
        return len(word) < _SHORTEST_NUMBER
    return (len(word) < _SHORTEST_NAME and word < "\u2e80") or word in _ordinary_words()


def is_everyday(word: str) -> bool:
    """Whether this folded word is among the few hundred commonest."""
    english = general_english()
    return word in english.common and english.counts[word] >= _EVERYDAY_USES


@lru_cache(maxsize=1 << 15)
def is_any_word(word: str, *, also_proper: bool = False) -> bool:
    """Whether this folded word is English or technical, however rare."""
    english = general_english()
    known = english.counts if also_proper else english.common
    is_listed = word in known or word in _EXCLAMATIONS or _ENDING.sub("", word) in known
    return is_listed or is_ordinary(word) or is_technical(word)


def is_made_of_words(text: str) -> bool:
    return all(is_any_word(fold(word)) for word in split_words(text))


def split_words(name: str) -> list[str]:
    """Return the words of `ann_lee`, `AnnLee42` or `Ann O'Lee`."""
    return _WORD.findall(name if " " in name else _HUMP.sub(" ", name))


def is_technical(word: str) -> bool:
    return word in _technical_words()


@cache
def _ordinary_words() -> frozenset[str]:
    english = general_english()
    return SYSTEM_WORDS | {word for word in english.common if english.counts[word] >= _FEWEST_USES}


@cache
def _technical_words() -> frozenset[str]:
    """Return the built-in lexicon's programs, commands and devices."""
    folder = RESOURCES / "lexicon"
    paths = [*folder.glob("entities-*.txt"), *folder.glob("commands*.txt")]
    lines = (line for path in paths for line in path.read_text("utf-8").splitlines())
    forms = (form for line in lines if line[:1] != "#" for form in re.split("[:,]", line))
    return SYSTEM_WORDS | _FIELD_WORDS | set(map(str.strip, forms))
