"""Find misspellings: words that are one edit from a proposed form, and used in its contexts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from string import ascii_lowercase

from coarsen.annotation.lemmas import is_ordinary
from coarsen.core.english import general_english
from coarsen.mining.usage import Usage

# One edit turns a shorter word into too many others.
_SHORTEST = 5
_RARER_BY = 5
_MIN_SHARED_CONTEXT = 0.5


def find_misspellings(forms: Iterable[str], usage: Usage) -> dict[str, str]:
    """Map each misspelling to the form that was meant."""
    counts = usage.words
    # Taken by rising count, the commonest of several forms is the one that stays.
    meant = {
        slip: form
        for form in sorted(forms, key=lambda form: (counts[form], form))
        if len(form) >= _SHORTEST and counts[form] >= _RARER_BY
        for slip in one_edit_from(form)
        if 0 < _RARER_BY * counts[slip] <= counts[form]
        if not is_another_name(slip, form) and not _is_word(slip)
    }
    contexts = _count_neighbours({*meant, *meant.values()}, usage)
    return {
        slip: form
        for slip, form in sorted(meant.items())
        if _measure_shared(contexts[slip], contexts[form]) >= _MIN_SHARED_CONTEXT
    }


def _is_word(word: str) -> bool:
    """Say whether English has the word, or it names a doer, as installer does beside installed."""
    english, participle = general_english(), re.sub("ers?$", "ed", word)
    return word in english.counts or is_ordinary(word) or participle in english.common


def one_edit_from(word: str) -> set[str]:
    """Return every spelling with a letter dropped, added or replaced, or two letters swapped."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    return {
        *(left + right[1:] for left, right in cuts),
        *(left + right[1::-1] + right[2:] for left, right in cuts),
        *(left + letter + right for left, right in cuts for letter in ascii_lowercase),
        *(left + letter + right[1:] for left, right in cuts for letter in ascii_lowercase),
    } - {word}


def is_another_name(near: str, word: str) -> bool:
    """Say whether the one edit tells two things apart, as in cs5 and cs6, kubuntu, and iphonex."""
    changes_start = near[0] != word[0] and near[:2] != word[1::-1]
    adds_end = near[:-1] == word and near[-1] != word[-1]
    return changes_start or adds_end or re.findall(r"\d", near) != re.findall(r"\d", word)


def _count_neighbours(words: set[str], usage: Usage) -> dict[str, Counter[str]]:
    """Count each word's neighbours: `my ` stands before it, and ` is` after."""
    contexts: dict[str, Counter[str]] = defaultdict(Counter)
    for pair, count in usage.neighbours.items():
        first, _, second = pair.partition(" ")
        if first in words:
            contexts[first][f" {second}"] = count
        if second in words:
            contexts[second][f"{first} "] = count
    return contexts


def _measure_shared(slip: Counter[str], form: Counter[str]) -> float:
    """Return the share of a slip's neighbours that the form has too, but for a message's ends."""
    telling = {neighbour: count for neighbour, count in slip.items() if neighbour.strip()}
    shared = sum(count for neighbour, count in telling.items() if neighbour in form)
    return shared / max(1, sum(telling.values()))
