"""Propose entities: names of one or two words, and the ordinary nouns that mark a domain."""

import re
from collections import defaultdict
from collections.abc import Iterator

from coarsen.annotation.inflection import is_ordinary, singulars
from coarsen.core.english import word_list
from coarsen.mining.proposals import Evidence, Proposal
from coarsen.mining.usage import Tally, Usage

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


class Entities:
    def __init__(self, usage: Usage, min_count: int) -> None:
        self._usage, self._min_count = usage, min_count
        self._excluded = word_list("not-entities")

    def names(self) -> Iterator[Proposal]:
        words = [word for word in self._frequent(self._usage.nouns) if self._is_name(word)]
        pairs = [
            pair for pair in self._frequent(self._usage.compounds) if self._is_two_word_name(pair)
        ]
        yield from self._with_plurals(words, self._usage.words)
        yield from self._with_plurals(pairs, self._usage.compounds)

    def nouns(self) -> Iterator[Proposal]:
        words = [word for word in self._frequent(self._usage.nouns) if self._is_key_noun(word)]
        pairs = [pair for pair in self._frequent(self._usage.compounds) if self._is_compound(pair)]
        yield from self._with_plurals(words, self._usage.nouns)
        yield from self._with_plurals(pairs, self._usage.compounds)

    def _frequent(self, tally: Tally) -> list[str]:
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
        """Whether two nouns are so often together that they name one thing."""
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

    def _with_plurals(self, terms: list[str], tally: Tally) -> Iterator[Proposal]:
        forms = defaultdict(list)
        for term in sorted(tally):
            forms[self._singular(term)].append(term)
        for head in sorted(set(map(self._singular, terms))):
            listed = list(dict.fromkeys([head, *forms[head]]))
            yield Proposal(head.replace(" ", "_"), listed, Evidence.of(listed, tally))

    def _singular(self, term: str) -> str:
        """A plural that far outnumbers its singular is a word of its own, like windows."""
        tally = self._usage.compounds if " " in term else self._usage.nouns
        stems = (stem for stem in singulars(term) if 3 * tally[stem] >= max(1, tally[term]))
        return next(stems, term)
