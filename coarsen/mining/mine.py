"""Mine a lexicon: turn dialogues into a folder of proposals that is ready to prune."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from coarsen.annotation.lexicon.folder import FolderSettings, require_unused, write_folder
from coarsen.annotation.lexicon.loading import EMPTY, Lexicon, load_lexicon
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.settings import STREAMING
from coarsen.core.signatures import settings_from, takes_settings
from coarsen.mining.misspellings import find_misspellings
from coarsen.mining.proposals import Entities, Evidence, Proposal, propose_activities
from coarsen.mining.usage import Usage, read_messages
from coarsen.pipeline.driver import open_inputs, stream

_TITLES = {
    "activities": "Verbs that this corpus uses more than general English does.",
    "entities": "Names of one or two words.",
    "entities-nouns": "Ordinary nouns that mark this domain. For names only, delete this file.",
}
_ADVICE = (
    "# Each line is `name: form, form  # threads | example`. Delete the lines you do not want.",
    "# To merge two entries, make one a form of the other. The examples quote real messages.",
    "",
)


@takes_settings(*STREAMING)
def mine_lexicon(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    extend: bool = False,
    min_count: int = 3,
    top: int = 150,
    progress: bool = False,
    **options: Any,
) -> dict[str, int]:
    """Propose activities, entities and misspellings, as a lexicon in the new folder `output`.

    Returns the number of proposals in each file.

    Args:
        inputs: Files, folders, globs or URLs, or "-" for standard input.
        output: A new or empty folder.
        extend: Propose only what the built-in lexicon lacks, in a folder that extends it.
        min_count: The fewest threads, each by another author, that must use a proposal.
        top: The most proposals in each file.
        progress: Show a bar, if standard error is a terminal.
    """
    if min(min_count, top) < 1:
        raise CoarsenError(f"min_count is {min_count} and top is {top}. Give each 1 or more.")
    require_unused(output)
    source, settings = open_inputs(inputs, settings_from(options, STREAMING))
    usage = Usage(stream(source, settings, read_messages, progress=progress, blank=list))
    proposals = _propose(usage, load_lexicon() if extend else EMPTY, min_count, top)
    if not any(proposals.values()):
        raise CoarsenError(
            f"Nothing new stands out in these dialogues ({usage.threads:,} read). "
            "Give more text, or lower --min-count."
        )
    lists = {
        kind: [f"# {_TITLES[kind]}", *_ADVICE, *(line for each in listed for line in each.lines())]
        for kind, listed in proposals.items()
    }
    write_folder(output, FolderSettings(extends_builtin=extend), lists)
    return {f"{kind}.txt": len(listed) for kind, listed in proposals.items()}


def _propose(usage: Usage, base: Lexicon, min_count: int, top: int) -> dict[str, list[Proposal]]:
    entities = Entities(usage, min_count)
    activities = [propose_activities(usage, min_count)]
    chosen = (
        *choose(activities, base.activities, usage, top),
        *choose([entities.names(), entities.nouns()], base.entities, usage, top),
    )
    return dict(zip(_TITLES, chosen, strict=True))


def choose(
    files: list[Iterator[Proposal]],
    known: Mapping[str, str],
    usage: Usage,
    top: int,
) -> list[list[Proposal]]:
    """Return each file's commonest proposals, with their misspellings.

    A form goes to the first file that proposes it. What `known` holds already is left out.
    """
    ranked = [_rank(_join_spellings(file)) for file in files]
    heads = {form: each.forms[0] for file in ranked for each in file for form in each.forms}
    slips = defaultdict(list)
    for slip, form in find_misspellings(heads, usage).items():
        if slip not in known and heads.get(slip) != heads[form]:
            slips[form].append(slip)
    taken = {slip for found in slips.values() for slip in found}
    return [list(_keep_new(file, slips, taken, known, usage))[:top] for file in ranked]


def _rank(proposals: Iterable[Proposal]) -> list[Proposal]:
    return sorted(proposals, key=lambda proposal: (-proposal.evidence.uses, proposal.name))


def _join_spellings(proposals: Iterable[Proposal]) -> Iterable[Proposal]:
    """Join wifi and wi-fi, or gift card and giftcard, under the commoner spelling."""
    joined: dict[str, Proposal] = {}
    for proposal in _rank(proposals):
        key = re.sub("[-_]", "", proposal.name)
        joined[key] = joined[key].joined(proposal) if key in joined else proposal
    return joined.values()


def _keep_new(
    proposals: list[Proposal],
    slips: dict[str, list[str]],
    taken: set[str],
    known: Mapping[str, str],
    usage: Usage,
) -> Iterator[Proposal]:
    """Yield the proposals that add something, and mark their forms as `taken`."""
    for name, forms, evidence, _ in proposals:
        if name in taken or forms[0] in taken:
            continue
        free = [form for form in dict.fromkeys(forms) if form not in taken]
        taken.update(free, [name])
        found = {slip: Evidence.of([slip], usage.words) for form in free for slip in slips[form]}
        if new := Proposal(name, free, evidence, found).beyond(known):
            yield new
