"""Count how a corpus uses its words, in one pass and in bounded memory.

A term counts once for each thread that uses it, and not again for an author who has used it before.
So neither one thread's pet word nor one agent's stock phrase passes for a word of the domain.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import filterfalse, groupby, pairwise
from typing import NamedTuple

from coarsen.annotation.annotator import Annotator
from coarsen.annotation.tagging import TAGS
from coarsen.core.english import general_english
from coarsen.core.ragged import Strings, split, strings
from coarsen.pipeline.driver import Batch, in_places

NO_PLACE = -1

_LONGEST_WORD = 40
_PARTICLES = frozenset(("up", "down", "in", "out", "on", "off", "back"))
_NEGATIONS = (["'t"], ["’t"])  # Moses leaves `won` and `haven` of won't and haven't.
# Only after a word in lower case does a capital mark a name, not a sentence or a headline.
_AFTER_LOWER_CASE = re.compile(r"\b[a-z]++ (?=([^\W\d_][\w-]*+)( [^\W_][\w-]*+)?)")
_FEWEST_TO_JUDGE, _LEAST_ENGLISH = 4, 0.4

_MOST_TERMS = 1_500_000
_MOST_REMEMBERED = 2_000_000
"""Pairs of an author and a term. Past this, every author starts afresh."""
_FEWEST_AUTHORS = 20
"""Fewer are roles, such as `customer` and `agent`, or a few friends. Then only threads count."""
_LONGEST_DIALOGUE = 100
"""A longer one, such as a year's chat of two people, counts as several threads."""
_EXAMPLE_WORDS = 4


class Kind(StrEnum):
    """The kinds of term. A term is this letter, then its lower-case words, joined by a space."""

    WORD, NOUN, VERB = "w", "n", "v"
    COMPOUND, PHRASAL_VERB, AFTER_VERB = "c", "p", "a"
    MID_SENTENCE, CAPITALISED = "m", "C"
    NEIGHBOURS = "2"
    """Every pair of words. An empty word stands before and after each message."""


class Message(NamedTuple):
    root: str | None
    author: str | None
    words: list[str]
    terms: dict[str, int]
    """With a place in `words` to take an example from, or NO_PLACE."""


def read_messages(annotator: Annotator, batch: Batch) -> list[list[Message]]:
    """Return the messages of each dialogue, with no nicknames among their words."""
    dialogues = batch.messages
    annotation = annotator.annotate_dialogues(dialogues)
    tokens = annotator.nicknames.hide(annotation.tokens, annotation.tags, dialogues)
    all_words = split(tokens.table.column(_lower_case)[tokens.ids].tolist(), tokens.offsets)
    all_tags = split(strings(TAGS)[annotation.tags].tolist(), tokens.offsets)
    terms = map(_find_terms, dialogues.bodies, all_words, all_tags)
    found = list(
        map(Message, dialogues.values("root"), dialogues.values("author"), all_words, terms)
    )
    return in_places(batch, split(found, dialogues.offsets), list)


def _find_terms(text: str, words: list[str], tags: list[str]) -> dict[str, int]:
    if _is_foreign(words):  # The tagger would take its words for unknown nouns and verbs.
        return {}
    pairs = (f"{Kind.NEIGHBOURS}{first} {second}" for first, second in pairwise(["", *words, ""]))
    terms = dict.fromkeys([*pairs, *_find_capitals(text)], NO_PLACE)
    for term, place in _find_tagged_terms(words, tags):
        terms.setdefault(term, place)
    return terms


def _find_tagged_terms(words: list[str], tags: list[str]) -> Iterator[tuple[str, int]]:
    for at, (word, tag) in enumerate(zip(words, tags, strict=True)):
        yield Kind.WORD + word, at
        if tag.startswith("NN"):
            yield Kind.NOUN + word, at
        elif tag.startswith("VB") and words[at + 1 : at + 2] not in _NEGATIONS:
            yield Kind.VERB + word, at
    for at, (first, second) in enumerate(pairwise(tags)):
        if first.startswith(("NN", "JJ")) and second.startswith(("NN", "CD")):
            yield f"{Kind.COMPOUND}{words[at]} {words[at + 1]}", at
        elif first.startswith("VB") and second == "RP" and words[at + 1] in _PARTICLES:
            yield f"{Kind.PHRASAL_VERB}{words[at]} {words[at + 1]}", at
        elif first.startswith("VB") and second.startswith("NN"):
            yield Kind.AFTER_VERB + words[at + 1], NO_PLACE


def _find_capitals(text: str) -> Iterator[str]:
    """Yield the terms that record capitals, from the text, since Twitter's tokens have none."""
    for first, second in _AFTER_LOWER_CASE.findall(text):
        if len(first + second) <= _LONGEST_WORD:
            yield Kind.MID_SENTENCE + first.lower()
            if not first.islower():
                yield Kind.CAPITALISED + first.lower()
                if second and not second.islower():
                    yield Kind.CAPITALISED + (first + second).lower()


def _is_foreign(words: list[str]) -> bool:
    spelt = list(filter(str.isalpha, words))
    english = sum(map(general_english().common.__contains__, spelt))
    return len(spelt) >= _FEWEST_TO_JUDGE and english < _LEAST_ENGLISH * len(spelt)


def _lower_case(words: list[str]) -> Strings:
    return strings([word[:_LONGEST_WORD].lower() for word in words])


class Tally(Counter[str]):
    """Counts, and an example of each."""

    def __init__(self) -> None:
        super().__init__()
        self.examples: dict[str, str] = {}


class Usage:
    """The tally of each kind of term."""

    def __init__(self, dialogues: Iterable[list[Message]]) -> None:
        counter = _TermCounter()
        for thread in _group_threads(dialogues):
            counter.add(thread)
        tallies = counter.by_kind()
        self.words, self.nouns = tallies[Kind.WORD], tallies[Kind.NOUN]
        self.verbs, self.phrasal_verbs = tallies[Kind.VERB], tallies[Kind.PHRASAL_VERB]
        self.compounds, self.neighbours = tallies[Kind.COMPOUND], tallies[Kind.NEIGHBOURS]
        self.mid_sentence, self.capitalised = tallies[Kind.MID_SENTENCE], tallies[Kind.CAPITALISED]
        self.after_verb = tallies[Kind.AFTER_VERB]
        self.threads, self._size = counter.threads, self.words.total()

    def keyness(self, words: Iterable[str]) -> float:
        """Return how many times as frequent as in general English these words are."""
        english, distinct = general_english(), set(words)
        here = sum(self.words[word] for word in distinct) / self._size
        there = (1 + sum(english.counts[word] for word in distinct)) / english.size
        return here / there


class _TermCounter:
    def __init__(self) -> None:
        self.threads = 0
        self._tally = Tally()
        self._repeats: Counter[str] = Counter()
        """The part of each count that came from an author who had used the term before."""
        self._used_by: defaultdict[str, set[str]] = defaultdict(set)
        self._remembered = self._most_authors = 0

    def add(self, thread: Iterable[Message]) -> None:
        self.threads += 1
        seen: set[str] = set()
        for message in thread:
            terms = list(filterfalse(seen.__contains__, message.terms))
            seen.update(terms)
            for term in filterfalse(self._tally.__contains__, terms):
                if (at := message.terms[term]) != NO_PLACE:
                    around = slice(max(0, at - _EXAMPLE_WORDS), at + _EXAMPLE_WORDS + 2)
                    self._tally.examples[term] = " ".join(message.words[around])
            self._tally.update(terms)
            if message.author is not None:
                self._add_author(message.author, terms)
            if len(self._tally) > _MOST_TERMS:
                self._forget_rarer_half()
            if len(seen) > _MOST_TERMS:
                seen.clear()

    def by_kind(self) -> defaultdict[str, Tally]:
        repeats = self._repeats if self._most_authors >= _FEWEST_AUTHORS else Counter()
        tallies: defaultdict[str, Tally] = defaultdict(Tally)
        for term, count in self._tally.items():
            tally, words = tallies[term[0]], term[1:]
            tally[words] = max(1, count - repeats[term])
            if term in self._tally.examples:
                tally.examples[words] = self._tally.examples[term]
        return tallies

    def _add_author(self, author: str, terms: list[str]) -> None:
        used = self._used_by[author]
        repeated = used.intersection(terms)
        self._repeats.update(repeated)
        used.update(terms)
        self._remembered += 1 + len(terms) - len(repeated)
        self._most_authors = max(self._most_authors, len(self._used_by))
        if self._remembered > _MOST_REMEMBERED:
            self._used_by.clear()
            self._remembered = 0

    def _forget_rarer_half(self) -> None:
        for term, _ in self._tally.most_common()[_MOST_TERMS // 2 :]:
            del self._tally[term], self._repeats[term]
            self._tally.examples.pop(term, None)


def _group_threads(dialogues: Iterable[list[Message]]) -> Iterator[Iterable[Message]]:
    """Group the dialogues into threads. A thread's reply chains are adjacent, and share a root."""
    for root, group in groupby(filter(None, dialogues), key=lambda messages: messages[0].root):
        if root is not None:
            yield (message for chain in group for message in chain)
            continue
        for messages in group:
            for start in range(0, len(messages), _LONGEST_DIALOGUE):
                yield messages[start : start + _LONGEST_DIALOGUE]
