"""Apply English endings: conjugate a verb, and find the lemma of a verb or a plural noun.

simplemma does not know a word's tag, so it leaves `writing` and `left` as they are. It also has
old spellings for a few common lemmas, such as `fixe` and `cancell`. So its answer stands if
general English has that word, and otherwise a stem that general English has comes first.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from coarsen.core.english import general_english, read_rows

# An ending, and what it may have replaced: tries, fixes, uses, tried, used, stopped, stopping.
_PLURALS = (("ies$", "y"), (r"(?<=[sxzho])es$", ""), (r"(?<!s)s$", ""))
_CONJUGATIONS = (
    *_PLURALS,
    ("ied$", "y"),
    ("(?<!e)(ed|ing)$", "e"),
    # Had `hop` been meant, its consonant would be doubled: hoping is from hope.
    (r"^(?![^aeiou]+[aeiou][^aeiouwxy](?:ed|ing)$)(.+)(?:ed|ing)$", r"\1"),
    (r"([^aeiou])\1(?:ed|ing)$", r"\1"),
)

_NAMES_IN_S = """
    aws gps https ios iptables itunes jenkins kubernetes macos postgres ups usps windows
"""
# simplemma takes the first four for verbs, and the rest are too short for a rule.
_SINGULARS = {
    **{"leaves": "leaf", "lives": "life", "shelves": "shelf", "skies": "sky"},
    **{f"{noun}s": noun for noun in ("cd", "dm", "ip", "pc", "tv", "vm")},
    **{name: name for name in _NAMES_IN_S.split()},
}


@cache
def irregular_verbs() -> dict[str, list[str]]:
    """Map each irregular verb to those of its forms that the rules of spelling do not give."""
    return {verb: forms for verb, *forms in read_rows("irregular-verbs")}


@cache
def irregular_infinitives() -> dict[str, str]:
    """Map each form of an irregular verb to its infinitive."""
    return {form: verb for verb, forms in irregular_verbs().items() for form in (verb, *forms)}


def conjugate(verb: str, known: Iterable[str] = ()) -> list[str]:
    """Return a verb's other forms: the irregular and `known` ones, and by rule those they lack."""
    stem = re.sub(r"(?<![eoy])e$", "", verb)
    if re.fullmatch("(re|un)?-?[^aeiou]+[aeiou][^aeiouwxy]", verb):
        stem += verb[-1]
    with_i = re.sub("(?<![aeiou])y$", "i", stem)
    takes_es = with_i != stem or verb.endswith(("s", "x", "z", "ch", "sh", "o"))
    regular = {"s": f"{with_i}es" if takes_es else f"{verb}s", "ing": f"{stem}ing"}
    if verb not in irregular_verbs():
        regular["ed"] = f"{with_i.removesuffix('e')}ed"
    given = sorted({*irregular_verbs().get(verb, ()), *known} - {verb})
    lacking = (end for end in regular if not any(form.endswith(end) for form in given))
    return [*map(regular.__getitem__, lacking), *given]


def is_ordinary(word: str) -> bool:
    """Say whether this is a common English word, or a form of one, and no name or slip."""
    common = general_english().common
    return word in common or not common.isdisjoint(infinitives(word))


def singulars(noun: str) -> Iterator[str]:
    """Return the words of which this may be the plural."""
    return _strip_endings(noun, _PLURALS if noun.endswith("s") else ())


def infinitives(verb: str) -> Iterator[str]:
    """Return the verbs of which this may be a regular conjugation."""
    return _strip_endings(verb, _CONJUGATIONS if verb.endswith(("s", "ed", "ing")) else ())


def _strip_endings(word: str, rules: Iterable[tuple[str, str]]) -> Iterator[str]:
    stems = (re.sub(ending, replacement, word) for ending, replacement in rules)
    return (stem for stem in stems if stem != word and len(stem) > 2)


def verb_lemma(verb: str) -> str:
    """Return the infinitive of a conjugated verb in lower case."""
    prefix, hyphen, verb = verb.rpartition("-")  # re-installed
    lemma = irregular_infinitives().get(verb) or _choose_lemma(verb, infinitives(verb))
    return prefix + hyphen + lemma


def noun_lemma(plural: str) -> str:
    """Return the singular of a plural noun in lower case."""
    import simplemma  # It is slow to import, and only keywords need it.

    if plural in _SINGULARS:
        return _SINGULARS[plural]
    if not plural.isalpha():  # A name such as build-essentials only looks like a plural.
        return plural
    if not simplemma.is_known(plural, "en"):  # iphones, but not nautilus
        is_plural = len(plural) > 3 and not plural.endswith(("ss", "us", "is"))
        return _choose_commonest(singulars(plural)) or (
            plural.removesuffix("s") if is_plural else plural
        )
    if _ask_simplemma(plural) == plural:  # news, series
        return plural
    return _choose_lemma(plural, singulars(plural))


def _choose_lemma(word: str, stems: Iterable[str]) -> str:
    lemma = _ask_simplemma(word)
    if lemma != word and lemma in general_english().common:
        return lemma
    return _choose_commonest(stems) or lemma


def _ask_simplemma(word: str) -> str:
    import simplemma

    # A lemma with a space in it would be two tokens in the text forms.
    lemma = simplemma.lemmatize(word, "en").lower() if word.isalpha() else word
    return lemma if lemma.isalpha() else word


def _choose_commonest(stems: Iterable[str]) -> str | None:
    counts = general_english().counts
    return max(filter(counts.__contains__, stems), key=counts.__getitem__, default=None)
