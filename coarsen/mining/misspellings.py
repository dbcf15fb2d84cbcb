"""Find misspellings: words that are one edit from a proposed form, and used in its contexts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from string import ascii_lowercase

from coarsen.mining.english import English
from coarsen.mining.usage import Usage

# One edit turns a shorter word into too many others.
_SHORTEST = 5
_RARER_BY = 5
_MIN_SHARED_CONTEXT = 0.5
_LETTERS = ascii_lowercase + "-"


def find_misspellings(forms: Iterable[str], usage: Usage, english: English) -> dict[str, str]:
    """From misspelling to the form that was meant."""
    counts = usage.words
    # Taken by rising count, the commonest of several forms is the one that stays.
    meant = {
        slip: form
        for form in sorted(forms, key=lambda form: (counts[form], form))
        if len(form) >= _SHORTEST and counts[form] >= _RARER_BY
        for slip in one_edit_from(form)
        if 0 < _RARER_BY * counts[slip] <= counts[form] and not _is_word(slip, english)
    }
    contexts = _contexts({*meant, *meant.values()}, usage)
    return {
        slip: form
        for slip, form in sorted(meant.items())
        if _shared(contexts[slip], contexts[form]) >= _MIN_SHARED_CONTEXT
    }


def _is_word(word: str, english: English) -> bool:
    """English has it, or it names a doer, as installer does beside installed."""
    participle = re.sub("ers?$", "ed", word)
    return word in english.counts or english.is_common(word) or participle in english.common


def one_edit_from(word: str) -> set[str]:
    """A letter dropped, added or replaced, or two neighbours swapped.

    Digits and added ends tell things apart, so they are no slips: cs5 and cs6, kubuntu, iphonex.
    """
    cuts = [(word[:at], word[at:]) for at in range(1, len(word))]
    at_letter = [(left, right[1:]) for left, right in cuts if right[0] in _LETTERS]
    return {
        word + word[-1] * word[-1].isalpha(),
        *(left + right for left, right in at_letter),
        *(left + letter + right for left, right in cuts + at_letter for letter in _LETTERS),
        *(word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)),
    } - {word}


def _contexts(words: set[str], usage: Usage) -> dict[str, Counter[str]]:
    """For each of these words, its neighbours: `my ` stands before it, and ` is` after."""
    contexts: dict[str, Counter[str]] = defaultdict(Counter)
    for pair, count in usage.neighbours.items():
        first, _, second = pair.partition(" ")
        if first in words:
            contexts[first][f" {second}"] = count
        if second in words:
            contexts[second][f"{first} "] = count
    return contexts


def _shared(slip: Counter[str], form: Counter[str]) -> float:
    """The share of a slip's neighbours that the form has too, not counting a message's ends."""
    telling = {neighbour: count for neighbour, count in slip.items() if neighbour.strip()}
    shared = sum(count for neighbour, count in telling.items() if neighbour in form)
    return shared / max(1, sum(telling.values()))
