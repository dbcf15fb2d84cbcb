"""Propose a corpus's own verbs as activities, and its names and telling nouns as entities."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from coarsen.annotation.lemmas import (
    conjugate,
    infinitives,
    irregular_infinitives,
    is_ordinary,
    singulars,
)
from coarsen.annotation.lexicon.folder import format_entry
from coarsen.core.english import general_english, word_list
from coarsen.mining.usage import Tally, Usage

_COMMENT_COLUMN = 48

_VERB = re.compile(r"[a-z]{2,15}(-[a-z]{2,15})?")
_MIN_KEYNESS = 1.3
_MIN_VERB_SHARE = 0.2

_WORD = re.compile(r"(?=.{2,30}$)(?=.*[a-z])[^\W_]+([-&+.][^\W_]+)*\+*")
_QUANTITY = re.compile(r"[\d.,-]+(st|nd|rd|th|am|pm|[kmgt]b|[kmg]bps|[kmg]hz|mins?|hrs?|[hkmsx])")
# These, and verbs, come before things, but seldom before people or foreign words.
_INTRODUCERS = (
    *("the", "my", "your", "our", "their", "this", "an", "new", "old"),
    *("on", "in", "with", "from", "for", "of", "to", "via"),
)
# These come before a customer's name or an agent's initials.
_SALUTATIONS = ("hi", "hey", "hello", "thanks", "sorry", ",", "^", "*", "-", "~", "/")
_MIN_INTRODUCED = 0.2
_MIN_NAME_KEYNESS, _MIN_NOUN_KEYNESS = 4, 2
_MIN_COMPOUND_KEYNESS = 4
_MIN_BOND = 0.1


class Evidence(NamedTuple):
    uses: int
    example: str

    @classmethod
    def of(cls, forms: list[str], tally: Tally) -> "Evidence":
        commonest = max(forms, key=tally.__getitem__)
        return cls(sum(tally[form] for form in forms), tally.examples.get(commonest, ""))

    def __str__(self) -> str:
        # A message must neither end its comment nor act on the terminal that shows the file.
        return f"{self.uses} | {''.join(filter(str.isprintable, self.example))}"


class Proposal(NamedTuple):
    name: str
    forms: list[str]
    evidence: Evidence
    misspellings: Mapping[str, Evidence] = {}

    def lines(self) -> Iterator[str]:
        """Yield the entry as one line, which is easy to delete whole, and then its comments."""
        entry = format_entry(self.name, [*self.forms, *self.misspellings])
        yield f"{entry:{_COMMENT_COLUMN}}  # {self.evidence}"
        for slip, evidence in self.misspellings.items():
            yield f"{'':{_COMMENT_COLUMN}}  #   misspelt {slip}: {evidence}"

    def joined(self, other: "Proposal") -> "Proposal":
        evidence = self.evidence._replace(uses=self.evidence.uses + other.evidence.uses)
        return Proposal(self.name, self.forms + other.forms, evidence)

    def beyond(self, known: Mapping[str, str]) -> "Proposal | None":
        """Return what this adds to a lexicon, under that lexicon's name for it, or None."""
        name = next((known[form] for form in self.forms if form in known), self.name)
        forms = [form for form in self.forms if form not in known]
        return self._replace(name=name, forms=forms) if forms or self.misspellings else None


def propose_activities(usage: Usage, min_count: int) -> Iterator[Proposal]:
    """Yield the verbs that mark this corpus, and its phrasal verbs."""
    excluded = word_list("not-activities")
    conjugations = _collect_conjugations(usage)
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


def _collect_conjugations(usage: Usage) -> dict[str, list[str]]:
    """Map each infinitive to its forms in the corpus and in English."""
    forms: dict[str, set[str]] = defaultdict(set)
    for word in filter(_VERB.fullmatch, {*usage.words, *general_english().common}):
        if infinitive := irregular_infinitives().get(word) or _find_infinitive(word, usage):
            forms[infinitive].add(word)
    # The slip `chang` would give `changed` by rule, but that is a form of `change`.
    taken = set[str]().union(*forms.values())
    return {
        name: [
            name,
            *sorted((forms[name] | (_conjugate_by_rule(name, forms[name]) - taken)) - {name}),
        ]
        for name in sorted(forms)
        if not usage.verbs.keys().isdisjoint(forms[name])
    }


def _conjugate_by_rule(verb: str, forms: set[str]) -> set[str]:
    may_be_a_form = verb.endswith(("ed", "ing"))  # Of an infinitive that is unknown.
    return set() if may_be_a_form else set(conjugate(verb, forms))


def _find_infinitive(word: str, usage: Usage) -> str | None:
    english = general_english()

    def support(stem: str) -> tuple[int, int]:
        return english.counts[stem], usage.verbs[stem]

    stems = [stem for stem in infinitives(word) if stem in english.common or stem in usage.verbs]
    stem = max(stems, key=support, default=word)
    # Settings and founded are no forms of setting and found, which are forms themselves.
    is_irregular_form = irregular_infinitives().get(stem, stem) != stem
    return None if is_irregular_form or re.search("[aeiou].*ings$", word) else stem


def _is_verb(name: str, forms: list[str], usage: Usage) -> bool:
    """Say whether this is a real verb, and used as one often enough.

    The tagger guesses at slips and foreign words, so an unknown verb must show two forms.
    """
    uses = [usage.verbs[form] for form in forms if form in usage.verbs]
    is_known = (len(name) > 2 and name in general_english().common) or len(uses) > 1
    return is_known and sum(uses) >= _MIN_VERB_SHARE * sum(usage.words[form] for form in forms)


class Entities:
    def __init__(self, usage: Usage, min_count: int) -> None:
        self._usage, self._min_count = usage, min_count
        self._excluded = word_list("not-entities")

    def names(self) -> Iterator[Proposal]:
        words = [word for word in self._list_frequent(self._usage.nouns) if self._is_name(word)]
        pairs = [
            pair
            for pair in self._list_frequent(self._usage.compounds)
            if self._is_two_word_name(pair)
        ]
        yield from self._propose_with_plurals(words, self._usage.words)
        yield from self._propose_with_plurals(pairs, self._usage.compounds)

    def nouns(self) -> Iterator[Proposal]:
        words = [word for word in self._list_frequent(self._usage.nouns) if self._is_key_noun(word)]
        pairs = [
            pair for pair in self._list_frequent(self._usage.compounds) if self._is_compound(pair)
        ]
        yield from self._propose_with_plurals(words, self._usage.nouns)
        yield from self._propose_with_plurals(pairs, self._usage.compounds)

    def _list_frequent(self, tally: Tally) -> list[str]:
        return [
            term
            for term, count in tally.items()
            if count >= self._min_count and all(map(self._is_word, term.split()))
        ]

    def _is_word(self, word: str) -> bool:
        is_excluded = not self._excluded.isdisjoint([word, *singulars(word)])
        return bool(_WORD.fullmatch(word)) and not (is_excluded or _QUANTITY.fullmatch(word))

    def _is_name(self, word: str) -> bool:
        is_unusual = not is_ordinary(word) or self._is_capitalised(word)
        return is_unusual and self._is_thing(word) and self._keyness(word) >= _MIN_NAME_KEYNESS

    def _is_key_noun(self, word: str) -> bool:
        return self._is_thing(word) and self._keyness(word) >= _MIN_NOUN_KEYNESS

    def _is_two_word_name(self, pair: str) -> bool:
        capitalised, uses = self._usage.capitalised[pair], self._usage.neighbours[pair]
        is_set_off = capitalised >= max(2, uses / 4)
        return is_set_off or (all(map(self._is_name, pair.split())) and self._is_compound(pair))

    def _is_compound(self, pair: str) -> bool:
        """Say whether two nouns are so often together that they name one thing."""
        words, usage = pair.split(), self._usage
        rarer = min(usage.words[word] for word in words)
        return (
            usage.compounds[pair] >= _MIN_BOND * rarer
            and self._is_thing(words[0])
            and max(map(self._keyness, words)) >= _MIN_COMPOUND_KEYNESS
        )

    def _is_capitalised(self, word: str) -> bool:
        return self._usage.capitalised[word] >= max(2, self._usage.mid_sentence[word] / 2)

    def _is_thing(self, word: str) -> bool:
        usage = self._usage
        introduced, saluted = (
            sum(usage.neighbours[f"{before} {word}"] for before in befores)
            for befores in (_INTRODUCERS, _SALUTATIONS)
        )
        uses, introduced = usage.words[word], introduced + usage.after_verb[word]
        return usage.nouns[word] >= uses / 2 and introduced >= max(_MIN_INTRODUCED * uses, saluted)

    def _keyness(self, word: str) -> float:
        return self._usage.keyness([word, f"{word}s", *singulars(word)])

    def _propose_with_plurals(self, terms: list[str], tally: Tally) -> Iterator[Proposal]:
        forms = defaultdict(list)
        for term in sorted(tally):
            forms[self._find_singular(term)].append(term)
        for head in sorted(set(map(self._find_singular, terms))):
            listed = list(dict.fromkeys([head, *forms[head]]))
            yield Proposal(head.replace(" ", "_"), listed, Evidence.of(listed, tally))

    def _find_singular(self, term: str) -> str:
        """Return the term's singular, unless the plural far outnumbers it, as windows does."""
        tally = self._usage.compounds if " " in term else self._usage.nouns
        stems = (stem for stem in singulars(term) if 3 * tally[stem] >= max(1, tally[term]))
        return next(stems, term)
