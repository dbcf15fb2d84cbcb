"""The lemmas of verbs and of plural nouns, from simplemma.

simplemma does not know a word's tag, so it leaves `writing` and `left` as they are. It also has
old spellings for a few common lemmas, such as `fixe` and `cancell`. So its answer stands if
general English has that word, and otherwise a stem that general English has comes first.
"""

from collections.abc import Iterable

import simplemma

from coarsen.annotation.inflection import infinitives, irregular_infinitives, singulars
from coarsen.core.english import general_english

_NAMES_IN_S = """
    aws gps https ios iptables itunes jenkins kubernetes macos postgres ups usps windows
"""
# simplemma takes the first four for verbs, and the rest are too short for a rule.
_SINGULARS = {
    **{"leaves": "leaf", "lives": "life", "shelves": "shelf", "skies": "sky"},
    **{f"{noun}s": noun for noun in ("cd", "dm", "ip", "pc", "tv", "vm")},
    **{name: name for name in _NAMES_IN_S.split()},
}


def verb_lemma(verb: str) -> str:
    """The infinitive of a conjugated verb in lower case."""
    prefix, hyphen, verb = verb.rpartition("-")  # re-installed
    lemma = irregular_infinitives().get(verb) or _checked_lemma(verb, infinitives(verb))
    return prefix + hyphen + lemma


def noun_lemma(plural: str) -> str:
    """The singular of a plural noun in lower case."""
    if plural in _SINGULARS:
        return _SINGULARS[plural]
    if not plural.isalpha():  # A name such as build-essentials only looks like a plural.
        return plural
    if not simplemma.is_known(plural, "en"):  # iphones, but not nautilus
        is_plural = len(plural) > 3 and not plural.endswith(("ss", "us", "is"))
        return _commonest(singulars(plural)) or (plural.removesuffix("s") if is_plural else plural)
    if _lemma(plural) == plural:  # news, series
        return plural
    return _checked_lemma(plural, singulars(plural))


def _checked_lemma(word: str, stems: Iterable[str]) -> str:
    lemma = _lemma(word)
    if lemma != word and lemma in general_english().common:
        return lemma
    return _commonest(stems) or lemma


def _lemma(word: str) -> str:
    # A lemma with a space in it would be two tokens in the text forms.
    lemma = simplemma.lemmatize(word, "en").lower() if word.isalpha() else word
    return lemma if lemma.isalpha() else word


def _commonest(stems: Iterable[str]) -> str | None:
    counts = general_english().counts
    return max(filter(counts.__contains__, stems), key=counts.__getitem__, default=None)
