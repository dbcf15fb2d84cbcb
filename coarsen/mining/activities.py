"""Propose activities: a corpus's own verbs, each with its conjugations."""

import re
from collections import defaultdict
from collections.abc import Iterator

from coarsen.annotation.inflection import conjugate, infinitives, irregular_infinitives
from coarsen.core.english import general_english, word_list
from coarsen.mining.proposals import Evidence, Proposal
from coarsen.mining.usage import Usage

_WORD = re.compile(r"[a-z]{2,15}(-[a-z]{2,15})?")
_MIN_KEYNESS = 1.3
_MIN_VERB_SHARE = 0.2


def propose_activities(usage: Usage, min_count: int) -> Iterator[Proposal]:
    excluded = word_list("not-activities")
    conjugations = _conjugations(usage)
    particles = defaultdict(set)
    for verb, particle in map(str.split, usage.phrasal_verbs):
        particles[verb].add(particle)
    for name, forms in conjugations.items():
        if name in excluded or not _is_verb(name, forms, usage):
            continue
        evidence = Evidence.of(forms, usage.verbs)
        if evidence.uses >= min_count and usage.keyness(forms) >= _MIN_KEYNESS:
            yield Proposal(name, forms, evidence)
        for particle in sorted({particle for form in forms for particle in particles[form]}):
            phrases = [f"{form} {particle}" for form in forms]
            if (evidence := Evidence.of(phrases, usage.phrasal_verbs)).uses >= min_count:
                yield Proposal(f"{name}-{particle}", phrases, evidence)


def _conjugations(usage: Usage) -> dict[str, list[str]]:
    """Each infinitive, with its forms in the corpus and in English."""
    forms: dict[str, set[str]] = defaultdict(set)
    for word in filter(_WORD.fullmatch, {*usage.words, *general_english().common}):
        if infinitive := irregular_infinitives().get(word) or _infinitive(word, usage):
            forms[infinitive].add(word)
    # The slip `chang` would give `changed` by rule, but that is a form of `change`.
    taken = set[str]().union(*forms.values())
    return {
        name: [name, *sorted((forms[name] | (_by_rule(name, forms[name]) - taken)) - {name})]
        for name in sorted(forms)
        if not usage.verbs.keys().isdisjoint(forms[name])
    }


def _by_rule(verb: str, forms: set[str]) -> set[str]:
    may_be_a_form = verb.endswith(("ed", "ing"))  # Of an infinitive that is unknown.
    return set() if may_be_a_form else set(conjugate(verb, forms))


def _infinitive(word: str, usage: Usage) -> str | None:
    english = general_english()

    def support(stem: str) -> tuple[int, int]:
        return english.counts[stem], usage.verbs[stem]

    stems = [stem for stem in infinitives(word) if stem in english.common or stem in usage.verbs]
    stem = max(stems, key=support, default=word)
    # Settings and founded are no forms of setting and found, which are forms themselves.
    is_irregular_form = irregular_infinitives().get(stem, stem) != stem
    return None if is_irregular_form or re.search("[aeiou].*ings$", word) else stem


def _is_verb(name: str, forms: list[str], usage: Usage) -> bool:
    """The tagger guesses at slips and foreign words, so an unknown verb must show two forms."""
    uses = [usage.verbs[form] for form in forms if form in usage.verbs]
    is_known = (len(name) > 2 and name in general_english().common) or len(uses) > 1
    return is_known and sum(uses) >= _MIN_VERB_SHARE * sum(usage.words[form] for form in forms)
