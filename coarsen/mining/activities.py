"""Propose activities: a corpus's own verbs, each with its conjugations."""

import re
from collections import defaultdict
from collections.abc import Iterator

from coarsen.annotation.inflection import infinitives
from coarsen.core.english import word_list
from coarsen.mining.english import English
from coarsen.mining.proposals import Evidence, Proposal
from coarsen.mining.usage import Usage

_WORD = re.compile(r"[a-z]{2,15}(-[a-z]{2,15})?")
_MIN_KEYNESS = 0.8
_MIN_VERB_SHARE = 0.2


def propose_activities(usage: Usage, english: English, min_count: int) -> Iterator[Proposal]:
    excluded = word_list("not-activities")
    conjugations = _conjugations(usage, english)
    particles = defaultdict(set)
    for verb, particle in map(str.split, usage.phrasal_verbs):
        particles[verb].add(particle)
    for name, forms in conjugations.items():
        if name in excluded or not _is_verb(name, forms, usage, english):
            continue
        evidence = Evidence.of(forms, usage.verbs)
        share = sum(usage.words[form] for form in forms) / usage.size
        if evidence.uses >= min_count and english.keyness(forms, share) >= _MIN_KEYNESS:
            yield Proposal(name, forms, evidence)
        for particle in sorted({particle for form in forms for particle in particles[form]}):
            phrases = [f"{form} {particle}" for form in forms]
            if (evidence := Evidence.of(phrases, usage.phrasal_verbs)).uses >= min_count:
                yield Proposal(f"{name}-{particle}", phrases, evidence)


def _conjugations(usage: Usage, english: English) -> dict[str, list[str]]:
    """Each infinitive, with its forms in the corpus and in English."""
    forms: dict[str, set[str]] = defaultdict(set)
    for word in filter(_WORD.fullmatch, {*usage.words, *english.common}):
        if infinitive := english.irregular.get(word) or _infinitive(word, usage, english):
            forms[infinitive].add(word)
    return {
        name: [name, *sorted(english.completed(name, forms[name]) - {name})]
        for name in sorted(forms)
        if not usage.verbs.keys().isdisjoint(forms[name])
    }


def _infinitive(word: str, usage: Usage, english: English) -> str | None:
    def support(stem: str) -> tuple[int, int]:
        return english.counts[stem], usage.verbs[stem]

    stems = [stem for stem in infinitives(word) if stem in english.common or stem in usage.verbs]
    stem = max(stems, key=support, default=word)
    # Settings and founded are no forms of setting and found, which are forms themselves.
    is_conjugated = english.irregular.get(stem, stem) != stem or re.search("[aeiou].*ings$", word)
    return None if is_conjugated else stem


def _is_verb(name: str, forms: list[str], usage: Usage, english: English) -> bool:
    """The tagger guesses at slips and foreign words, so an unknown verb must show two forms."""
    uses = [usage.verbs[form] for form in forms if form in usage.verbs]
    is_known = name in english.common or len(uses) > 1
    return is_known and sum(uses) >= _MIN_VERB_SHARE * sum(usage.words[form] for form in forms)
