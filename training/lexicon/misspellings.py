"""Find the misspellings that the logs hold, and foresee those that other text will."""

from collections.abc import Mapping, Set

from coarsen.mining.misspellings import one_edit_from
from training.lexicon.logs import Usage

# One edit turns a shorter word into too many others.
_SHORTEST = 6
_RARER_BY = 10
_COMMON = 100


def misspellings(known: Mapping[str, str], usage: Usage, correct: Set[str]) -> dict[str, str]:
    """From misspelling to name, where a known form is by far the likeliest word meant."""
    written = usage.written
    candidates = {
        slip
        for form in known
        if len(form) >= _SHORTEST and form.isalpha() and written[form] >= _RARER_BY
        for slip in one_edit_from(form)
        if written[slip] and slip not in correct and not usage.is_nickname(slip)
    }
    found = {}
    for slip in candidates - known.keys():
        neighbours = sorted(one_edit_from(slip) & written.keys())
        meant = max(neighbours, key=written.__getitem__)
        if meant in known and written[meant] >= _RARER_BY * written[slip]:
            found[slip] = known[meant]
    return found


def foreseen(known: Mapping[str, str], usage: Usage, correct: Set[str]) -> dict[str, str]:
    """From misspelling to name, for the usual slips in common forms that the logs do not hold."""
    written = usage.written
    # Taken by rising count, the commonest of several forms is the one that stays.
    return {
        slip: known[form]
        for form in sorted(known, key=lambda form: (written[form], form))
        if len(form) >= _SHORTEST and form.isalpha() and written[form] >= _COMMON
        for slip in _usual_slips(form)
        if not written[slip] and slip not in correct
        if correct.isdisjoint(one_edit_from(slip) - known.keys())
    }


def _usual_slips(word: str) -> set[str]:
    """Return the word with a letter dropped or doubled, or two swapped, but not at its ends."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) - 1)]
    return {
        slip
        for left, right in cuts
        for slip in (left + right[1:], left + right[0] + right, left + right[1::-1] + right[2:])
    }
