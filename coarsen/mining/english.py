"""General English, against which a domain's own words stand out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from coarsen.annotation.lexicon.syntax import read_entries, read_text
from coarsen.core.paths import RESOURCES

_FOLDER = RESOURCES / "mining"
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


class English:
    def __init__(self) -> None:
        rows = _rows("english")
        self.counts = Counter({word.lower(): int(row[0]) for row in rows for word in row[1:]})
        self._total = self.counts.total()
        self.common = {word for row in rows for word in row[1:] if word.islower()}
        self.irregular = {
            form: entry.name
            for entry in read_entries(_FOLDER / "irregular-verbs.txt")
            for form in (entry.name, *entry.forms)
        }

    def is_common(self, word: str) -> bool:
        """Whether this is an ordinary word, or a form of one, rather than a name or a slip."""
        return word in self.common or not self.common.isdisjoint(infinitives(word))

    def completed(self, verb: str, forms: set[str]) -> set[str]:
        """These forms of a verb, and by the rules of spelling the kinds that they lack."""
        if verb.endswith(("ed", "ing")):
            return {verb, *forms}  # It may be a form whose infinitive is unknown.
        stem = re.sub(r"(?<![eoy])e$", "", verb)
        if re.fullmatch("(re|un)?-?[^aeiou]+[aeiou][^aeiouwxy]", verb):
            stem += verb[-1]
        with_i = re.sub("(?<![aeiou])y$", "i", stem)
        takes_es = with_i != stem or verb.endswith(("s", "x", "z", "ch", "sh", "o"))
        regular = {"s": f"{with_i}es" if takes_es else f"{verb}s", "ing": f"{stem}ing"}
        if verb not in self.irregular:
            regular["ed"] = f"{with_i.removesuffix('e')}ed"
        others = forms - {verb}
        lacking = (end for end in regular if not any(form.endswith(end) for form in others))
        return {verb, *forms, *map(regular.__getitem__, lacking)}

    def keyness(self, words: Iterable[str], share: float) -> float:
        """How many times as frequent as in English these words are, given their share of a text."""
        return share * self._total / (1 + sum(self.counts[word] for word in words))


def word_list(name: str) -> frozenset[str]:
    return frozenset(word for row in _rows(name) for word in row)


def _rows(name: str) -> list[list[str]]:
    lines = read_text(_FOLDER / f"{name}.txt").splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


def singulars(noun: str) -> Iterator[str]:
    """What this may be the plural of."""
    return _stems(noun, _PLURALS)


def infinitives(verb: str) -> Iterator[str]:
    """What this may be a regular conjugation of."""
    return _stems(verb, _CONJUGATIONS if verb.endswith(("s", "ed", "ing")) else ())


def _stems(word: str, rules: Iterable[tuple[str, str]]) -> Iterator[str]:
    stems = (re.sub(ending, replacement, word) for ending, replacement in rules)
    return (stem for stem in stems if stem != word and len(stem) > 2)
