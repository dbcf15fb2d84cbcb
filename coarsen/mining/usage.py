"""How a corpus uses its words, counted in one pass and in bounded memory."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from coarsen.annotation.annotator import Annotator
from coarsen.annotation.tagging import TAGS
from coarsen.core.dialogue import Dialogue, batched
from coarsen.core.ragged import split

_MAX_WORDS, _MAX_NEIGHBOURS = 200_000, 1_000_000
_LONGEST_WORD = 40
_EXAMPLE_WORDS = 4
_PARTICLES = frozenset(("up", "down", "in", "out", "on", "off", "back"))
_NEGATIONS = (["'t"], ["’t"])  # Moses leaves `won` and `haven` of won't and haven't.
# Only after a word in lower case does a capital mark a name, not a sentence or a headline.
_AFTER_LOWER_CASE = re.compile(r"\b[a-z]++ (?=([^\W\d_][\w-]*+)( [^\W_][\w-]*+)?)")


class Tally(Counter[str]):
    """Counts, and an example of each. At the limit, the rarer half is forgotten."""

    def __init__(self, limit: int = _MAX_WORDS) -> None:
        super().__init__()
        self._limit = limit
        self.examples: dict[str, str] = {}

    def add(self, key: str, words: Sequence[str] = (), at: int = 0) -> None:
        if key in self:
            self[key] += 1
            return
        if len(self) >= self._limit:
            for rare, _ in self.most_common()[self._limit // 2 :]:
                self.pop(rare)
                self.examples.pop(rare, None)
        self[key] = 1
        if words:
            start = max(0, at - _EXAMPLE_WORDS)
            self.examples[key] = " ".join(words[start : at + _EXAMPLE_WORDS + 2])


class Usage:
    """Keys are in lower case, and two words are joined by a space."""

    def __init__(self) -> None:
        self.messages = self.size = 0
        self.words, self.nouns, self.verbs = Tally(), Tally(), Tally()
        self.compounds, self.phrasal_verbs = Tally(), Tally()
        self.neighbours = Tally(_MAX_NEIGHBOURS)
        """Every pair of words. An empty word stands before and after each message."""
        self.after_verb = Tally()
        self.mid_sentence, self.capitalised = Tally(), Tally()

    def read(self, dialogues: Iterable[Dialogue], annotator: Annotator) -> None:
        for batch in batched(_without_repeats(dialogues), 1_000_000):
            texts = [text for dialogue in batch for text in dialogue.texts]
            annotation = annotator.annotate(texts, schemes=())
            tags = split([TAGS[tag] for tag in annotation.tags.tolist()], annotation.tokens.offsets)
            for text, words, own in zip(texts, annotation.tokens.lists(), tags, strict=True):
                self._add_words([word[:_LONGEST_WORD].lower() for word in words], own)
                self._add_capitals(text)  # Twitter's tokens have lost theirs.

    def _add_words(self, words: list[str], tags: list[str]) -> None:
        self.messages += 1
        self.size += len(words)
        for at, (word, tag) in enumerate(zip(words, tags, strict=True)):
            self.words.add(word, words, at)
            if tag.startswith("NN"):
                self.nouns.add(word, words, at)
            elif tag.startswith("VB") and words[at + 1 : at + 2] not in _NEGATIONS:
                self.verbs.add(word, words, at)
        for first, second in pairwise(["", *words, ""]):
            self.neighbours.add(f"{first} {second}")
        for at, (first, second) in enumerate(pairwise(tags)):
            if first.startswith(("NN", "JJ")) and second.startswith(("NN", "CD")):
                self.compounds.add(f"{words[at]} {words[at + 1]}", words, at)
            elif first.startswith("VB") and second == "RP" and words[at + 1] in _PARTICLES:
                self.phrasal_verbs.add(f"{words[at]} {words[at + 1]}", words, at)
            elif first.startswith("VB") and second.startswith("NN"):
                self.after_verb.add(words[at + 1])

    def _add_capitals(self, text: str) -> None:
        for first, second in _AFTER_LOWER_CASE.findall(text):
            if len(first + second) <= _LONGEST_WORD:
                self.mid_sentence.add(first.lower())
                if not first.islower():
                    self.capitalised.add(first.lower())
                    if second and not second.islower():
                        self.capitalised.add((first + second).lower())


def _without_repeats(dialogues: Iterable[Dialogue]) -> Iterator[Dialogue]:
    """The chains of one thread share their opening tweets, which were written only once."""
    root, seen = None, set[str]()
    for dialogue in dialogues:
        if dialogue.root is None or dialogue.root != root:
            root, seen = dialogue.root, set()
        yield dialogue._replace(texts=[text for text in dialogue.texts if text not in seen])
        seen.update(dialogue.texts)
