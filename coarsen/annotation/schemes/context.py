"""Match rules about a word and its neighbours, and a lexicon's phrases, on many tokens at once.

A rule is a run of slots, one a token. A slot lists what it accepts: words in lower case, the
shapes of `shapes.py`, kinds of word from the lexicon, and Penn Treebank tags. A slot that opens
with NOT accepts all else.

Each distinct word is given a class once. Rules are compiled 64 at a time into tables that hold,
for each distance and class, one bit a rule. A position matches if a bit survives every distance.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from coarsen.annotation.schemes.shapes import SHAPES, shape_of
from coarsen.annotation.tagging import TAG_IDS, Tags
from coarsen.annotation.tokenizers import Tokens, look_up
from coarsen.core.ragged import Bools, Ints

NOUN = "NN NNS NNP NNPS"
VERB = "VB VBD VBG VBN VBP VBZ"

NO_LABEL = 0
_RULES_IN_A_MASK = 64
_NO_TAG = len(TAG_IDS)


class Rule(NamedTuple):
    word: str
    """The slot for the word that the rule is about."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    tagged: str = "NOT"
    """A second slot for that word, which lists only tags. By default it accepts all."""

    @property
    def slots(self) -> dict[int, str]:
        """The slots, by their distance from the word."""
        return dict(enumerate((*self.before, self.word, *self.after), -len(self.before)))


class Passage(NamedTuple):
    """A batch of tagged tokens, with the class of each."""

    tokens: Tokens
    tags: Tags
    classes: Ints

    def look(self, positions: Ints, step: int) -> tuple[Ints, Ints]:
        """Return the class and the tag `step` tokens on: END and no tag beyond the utterance."""
        others, is_inside = positions + step, self.tokens.can_step(positions, step)
        return (
            np.where(is_inside, self.classes.take(others, mode="clip"), SHAPES.index("END")),
            np.where(is_inside, self.tags.take(others, mode="clip"), _NO_TAG),
        )


class WordClasses:
    """The classes of words: one for each word that a rule or `kinds` names, and one a shape."""

    def __init__(self, rules: Iterable[Rule], kinds: Mapping[str, Iterable[str]]) -> None:
        labels = {label for rule in rules for slot in rule.slots.values() for label in slot.split()}
        words = {label for label in labels if label == label.lower()}.union(*kinds.values())
        self.ids = {name: number for number, name in enumerate([*SHAPES, *sorted(words)])}
        self._members = defaultdict(list, {name: [number] for name, number in self.ids.items()})
        for word in words:
            self._members[shape_of(word)].append(self.ids[word])
        for kind, members in kinds.items():
            self._members[kind] += map(self.ids.__getitem__, members)

    def read(self, tokens: Tokens, tags: Tags) -> Passage:
        return Passage(tokens, tags, tokens.table.column(self._classify).take(tokens.ids))

    def listed_in(self, slot: str) -> Bools:
        """Say, for each class, whether the slot lists it."""
        is_listed = np.zeros(len(self.ids), bool)
        is_listed[[each for label in slot.split() for each in self._members.get(label, ())]] = True
        return is_listed

    def _classify(self, words: list[str]) -> Ints:
        ids = self.ids
        return np.array([ids.get(word.lower()) or ids[shape_of(word)] for word in words], np.int32)


class RuleTable:
    def __init__(self, rules: Sequence[Rule], classes: WordClasses) -> None:
        starts = range(0, len(rules), _RULES_IN_A_MASK)
        self._blocks = [_Block(rules[at : at + _RULES_IN_A_MASK], classes) for at in starts]

    def matches(self, passage: Passage, positions: Ints) -> Bools:
        """Say, for each position, whether some rule fits the word there."""
        is_match = np.zeros(len(positions), bool)
        for block in self._blocks:
            is_match[block.find(passage, positions)] = True
        return is_match


class _Block:
    def __init__(self, rules: Sequence[Rule], classes: WordClasses) -> None:
        slots = [rule.slots for rule in rules]
        nearest_first = sorted({step for each in slots for step in each} - {0}, key=abs)
        self._word = _Slots([rule.word for rule in rules], classes)
        self._tag = _Slots([rule.tagged for rule in rules], classes)
        self._neighbours = {
            step: _Slots([each.get(step, "NOT") for each in slots], classes)
            for step in nearest_first
        }

    def find(self, passage: Passage, positions: Ints) -> Ints:
        """Return the places in `positions` at which a rule fits."""
        own = passage.classes.take(positions), passage.tags.take(positions)
        masks = self._word.accepting(*own) & self._tag.accepting(*own)
        places = np.arange(len(positions))
        for step, slots in self._neighbours.items():
            alive = np.flatnonzero(masks != 0)
            if not len(alive):
                return alive
            places = places.take(alive)
            masks = masks.take(alive) & slots.accepting(*passage.look(positions.take(places), step))
        return places.compress(masks != 0)


class _Slots:
    """One slot of each rule of a block, as masks with a bit a rule."""

    def __init__(self, slots: Sequence[str], classes: WordClasses) -> None:
        self._by_class = np.zeros(len(classes.ids), np.uint64)
        self._by_tag = np.zeros(_NO_TAG + 1, np.uint64)
        self._negated = np.uint64(0)
        bits_by_slot: Counter[str] = Counter()
        for number, slot in enumerate(slots):
            bits_by_slot[slot] += 1 << number
        for slot, bits in bits_by_slot.items():
            mask = np.uint64(bits)
            self._by_class[classes.listed_in(slot)] |= mask
            # The tags of punctuation are spelt as signs, and a sign in a slot is a word.
            tags = [
                TAG_IDS[label] for label in slot.split() if label.isupper() and label in TAG_IDS
            ]
            self._by_tag[tags] |= mask
            if slot.startswith("NOT"):
                self._negated |= mask

    def accepting(self, classes: Ints, tags: Ints) -> Ints:
        """Return, for each token, a mask of the rules whose slot accepts it."""
        masks: Ints = (self._by_class.take(classes) | self._by_tag.take(tags)) ^ self._negated
        return masks


class Phrases:
    """A lexicon's forms of one or two words, with their labels."""

    def __init__(self, labels_by_form: Mapping[str, int]) -> None:
        words = dict.fromkeys(" ".join(labels_by_form).split())
        self._part_ids = {word: part for part, word in enumerate(words, start=1)}
        self._singles = np.array([NO_LABEL, *(labels_by_form.get(w, NO_LABEL) for w in words)])
        pairs = sorted(
            (*map(self._part_ids.__getitem__, form.split()), label)
            for form, label in labels_by_form.items()
            if " " in form
        )
        firsts, seconds, self._pair_labels = np.array([(0, 0, NO_LABEL), *pairs]).T
        self._pair_keys = firsts << 32 | seconds
        self._opens_pair = np.bincount(firsts[1:], minlength=len(self._singles)) > 0

    def known(self, tokens: Tokens) -> Bools:
        """Say which tokens are a form, or a word of one."""
        is_known: Bools = self._parts_of(tokens).take(tokens.ids) > 0
        return is_known

    def singles(self, tokens: Tokens, positions: Ints) -> Ints:
        """Return the label of the word at each position, or NO_LABEL."""
        labels: Ints = self._singles.take(self._parts_of(tokens).take(tokens.ids.take(positions)))
        return labels

    def pairs(self, tokens: Tokens, positions: Ints, reach: int = 1) -> Ints:
        """Return the label of the word at each position with the word `reach` on, or NO_LABEL."""
        parts = self._parts_of(tokens)
        firsts = parts.take(tokens.ids.take(positions))
        openers = np.flatnonzero(self._opens_pair.take(firsts))
        seconds = parts[tokens.neighbours(positions[openers], reach)]
        keys = firsts[openers].astype(np.int64) << 32 | seconds
        nearest = np.searchsorted(self._pair_keys, keys, side="right") - 1
        labels = np.full(len(positions), NO_LABEL)
        labels[openers] = self._pair_labels[nearest] * (self._pair_keys[nearest] == keys)
        return labels

    def _parts_of(self, tokens: Tokens) -> Ints:
        return tokens.table.folded_column(self._encode_parts)

    def _encode_parts(self, words: list[str]) -> Ints:
        return look_up(words, self._part_ids, 0, np.int32)


def outside_pairs(positions: Ints, opens_pair: Bools) -> Bools:
    """Say which matches remain when, from left to right, each pair takes its second word."""
    follows_pair = np.zeros(len(positions), bool)
    follows_pair[1:] = opens_pair[:-1] & (np.diff(positions) == 1)
    # In a chain of overlapping pairs, every second match is taken by the one before it.
    order = np.arange(len(positions))
    chain_starts = np.maximum.accumulate(np.where(follows_pair, 0, order))
    remains: Bools = (order - chain_starts) % 2 == 0
    return remains
