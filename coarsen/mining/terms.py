"""A worker's half of mining: the words and pairs of words that each message uses, by kind."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice, pairwise
from typing import NamedTuple

from coarsen.annotation.annotator import Annotator, bodies_of
from coarsen.annotation.tagging import TAGS
from coarsen.core.dialogue import Details, Dialogue
from coarsen.core.english import general_english
from coarsen.core.ragged import Strings, split, strings

NO_PLACE = -1

_LONGEST_WORD = 40
_PARTICLES = frozenset(("up", "down", "in", "out", "on", "off", "back"))
_NEGATIONS = (["'t"], ["’t"])  # Moses leaves `won` and `haven` of won't and haven't.
# Only after a word in lower case does a capital mark a name, not a sentence or a headline.
_AFTER_LOWER_CASE = re.compile(r"\b[a-z]++ (?=([^\W\d_][\w-]*+)( [^\W_][\w-]*+)?)")
_FEWEST_TO_JUDGE, _LEAST_ENGLISH = 4, 0.4


class Kind(StrEnum):
    """A term is this letter, and then its words in lower case, joined by a space."""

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


def read_messages(annotator: Annotator, dialogues: list[Dialogue]) -> list[list[Message]]:
    """The messages of each dialogue, with no nicknames among their words."""
    annotation = annotator.annotate_dialogues(dialogues)
    tokens = annotator.nicknames.hide(annotation.tokens, annotation.tags, dialogues)
    all_words = split(tokens.table.column(_lowered)[tokens.ids].tolist(), tokens.offsets)
    all_tags = split(strings(TAGS)[annotation.tags].tolist(), tokens.offsets)
    found = zip(all_words, map(_terms, bodies_of(dialogues), all_words, all_tags), strict=True)
    return [
        [
            Message(dialogue.root, details.author, words, terms)
            for details, (words, terms) in zip(
                dialogue.details or [Details()] * len(dialogue.texts),
                islice(found, len(dialogue.texts)),
                strict=True,
            )
        ]
        for dialogue in dialogues
    ]


def _terms(text: str, words: list[str], tags: list[str]) -> dict[str, int]:
    if _is_foreign(words):  # The tagger would take its words for unknown nouns and verbs.
        return {}
    pairs = (f"{Kind.NEIGHBOURS}{first} {second}" for first, second in pairwise(["", *words, ""]))
    terms = dict.fromkeys([*pairs, *_capitals(text)], NO_PLACE)
    for term, place in _tagged_terms(words, tags):
        terms.setdefault(term, place)
    return terms


def _tagged_terms(words: list[str], tags: list[str]) -> Iterator[tuple[str, int]]:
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


def _capitals(text: str) -> Iterator[str]:
    """These come from the text, since Twitter's tokens have lost their capitals."""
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


def _lowered(words: list[str]) -> Strings:
    return strings([word[:_LONGEST_WORD].lower() for word in words])
