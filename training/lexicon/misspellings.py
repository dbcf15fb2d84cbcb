"""Find the misspellings that the logs hold."""

from collections.abc import Mapping, Set

from coarsen.mining.misspellings import one_edit_from
from training.lexicon.logs import Usage

# One edit turns a shorter word into too many others.
_SHORTEST = 6
_RARER_BY = 10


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
