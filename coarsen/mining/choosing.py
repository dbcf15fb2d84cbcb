"""From raw proposals to those worth a line: the commonest, each form once, misspellings added."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from coarsen.mining.misspellings import find_misspellings
from coarsen.mining.proposals import Evidence, Proposal
from coarsen.mining.usage import Usage


def choose(
    files: list[Iterator[Proposal]],
    known: Mapping[str, str],
    usage: Usage,
    top: int,
) -> list[list[Proposal]]:
    """A form goes to the first file that proposes it. What `known` holds already is left out."""
    ranked = [_ranked(_with_spellings_joined(file)) for file in files]
    heads = {form: each.forms[0] for file in ranked for each in file for form in each.forms}
    slips = defaultdict(list)
    for slip, form in find_misspellings(heads, usage).items():
        if slip not in known and heads.get(slip) != heads[form]:
            slips[form].append(slip)
    taken = {slip for found in slips.values() for slip in found}
    return [list(_kept(file, slips, taken, known, usage))[:top] for file in ranked]


def _ranked(proposals: Iterable[Proposal]) -> list[Proposal]:
    return sorted(proposals, key=lambda proposal: (-proposal.evidence.uses, proposal.name))


def _with_spellings_joined(proposals: Iterable[Proposal]) -> Iterable[Proposal]:
    """One entry for wifi and wi-fi, or for gift card and giftcard, named by the commoner."""
    joined: dict[str, Proposal] = {}
    for proposal in _ranked(proposals):
        key = re.sub("[-_]", "", proposal.name)
        joined[key] = joined[key].joined(proposal) if key in joined else proposal
    return joined.values()


def _kept(
    proposals: list[Proposal],
    slips: dict[str, list[str]],
    taken: set[str],
    known: Mapping[str, str],
    usage: Usage,
) -> Iterator[Proposal]:
    for name, forms, evidence, _ in proposals:
        if name in taken or forms[0] in taken:
            continue
        free = [form for form in dict.fromkeys(forms) if form not in taken]
        taken.update(free, [name])
        found = {slip: Evidence.of([slip], usage.words) for form in free for slip in slips[form]}
        if new := Proposal(name, free, evidence, found).beyond(known):
            yield new
