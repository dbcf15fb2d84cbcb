"""Find the entities: the lexicon's words and pairs, URLs and paths.

A lexicon that lists commands is about computers. With one, a command's name counts where it is
used as a command, and `entity_names.py` names files, packages and versions that are not listed.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes import entity_rules
from coarsen.annotation.schemes.coarse import Found
from coarsen.annotation.schemes.context import Passage, RuleTable, WordClasses
from coarsen.annotation.schemes.entity_names import SHAPES_WITH_NAMES, derive_name, name_argument
from coarsen.annotation.schemes.phrases import NO_LABEL, Phrases, outside_pairs
from coarsen.annotation.schemes.shapes import shape_of
from coarsen.annotation.tagging import IS_NOUN
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.ragged import Ints

_TABLES = (
    entity_rules.EVIDENCE,
    entity_rules.ORDINARY_SENSES,
    entity_rules.CHAT_NAMES,
    entity_rules.BEFORE_A_PACKAGE,
    entity_rules.BEFORE_A_VERSION,
)
_REMEMBERED_WORDS = 1 << 16


class EntityFinder:
    RULES = tuple(rule for table in _TABLES for rule in table)

    def __init__(self, lexicon: Lexicon, classes: WordClasses, label: Callable[[str], int]) -> None:
        self._id_of, self._removed = label, lexicon.removed_entities
        names, ambiguous = lexicon.entities, lexicon.ambiguous_entities
        self._phrases = Phrases({form: self._label(name) for form, name in names.items()})
        self._sure_names = {form: name for form, name in names.items() if form not in ambiguous}
        self._is_technical = lexicon.has_commands
        self._evidence = RuleTable(entity_rules.EVIDENCE, classes)
        self._ordinary = RuleTable(entity_rules.ORDINARY_SENSES, classes)
        self._chat_names = RuleTable(entity_rules.CHAT_NAMES, classes)
        self._before_package = RuleTable(entity_rules.BEFORE_A_PACKAGE, classes)
        self._before_version = RuleTable(entity_rules.BEFORE_A_VERSION, classes)
        self._is_ambiguous = classes.listed_in("AMBIGUOUS")
        self._may_have_name = classes.listed_in(SHAPES_WITH_NAMES)
        self._may_precede_package = classes.listed_in(
            " ".join(rule.word for rule in entity_rules.BEFORE_A_PACKAGE)
        )
        self._addresses = np.select(
            (classes.listed_in("URL"), classes.listed_in("PATH SCRIPT")),
            (self._label("<url>"), self._label("<path>")),
        )
        # As a command, "cd" is what the lexicon calls "cd command".
        self._as_commands = np.full(len(classes.ids), NO_LABEL)
        for word in sorted(lexicon.commands | lexicon.ambiguous_commands):
            name = names.get(f"{word} command", names.get(word))
            self._as_commands[classes.ids[word]] = self._label(name)
        self._derive = lru_cache(_REMEMBERED_WORDS)(self._derive_label)

    def find(self, passage: Passage, commands: Ints) -> Found:
        """The entities, given the positions of the words that are used as commands."""
        tokens = passage.tokens
        known = np.flatnonzero(self._phrases.known(tokens))
        labels = self._addresses.take(passage.classes)
        _overwrite(labels, known, self._label_words(passage, known))
        if self._is_technical:
            self._add_unlisted(passage, labels)
        reach = np.zeros(len(labels), np.int8)
        pairs = self._phrases.pairs(tokens, known)
        _overwrite(labels, known, pairs)
        reach[known] = pairs != NO_LABEL
        if self._is_technical:
            self._apply_habits_of_chat(passage, labels, reach, commands)
        positions = np.flatnonzero(labels != NO_LABEL)
        positions = positions.compress(outside_pairs(positions, reach[positions] == 1))
        return Found.at(tokens, positions, labels[positions], reach[positions])

    def _label_words(self, passage: Passage, positions: Ints) -> Ints:
        labels = self._phrases.singles(passage.tokens, positions)
        is_ambiguous = self._is_ambiguous.take(passage.classes.take(positions))
        ambiguous = positions.compress(is_ambiguous)
        has_evidence = self._evidence.matches(passage, ambiguous)
        labels[is_ambiguous] *= has_evidence & ~self._ordinary.matches(passage, ambiguous)
        return labels

    def _add_unlisted(self, passage: Passage, labels: Ints) -> None:
        tokens, tags, classes = passage
        shaped = np.flatnonzero(self._may_have_name.take(classes))
        shaped = shaped.compress(labels[shaped] == NO_LABEL)
        labels[shaped] = _label_each_word(tokens, shaped, self._derive)
        verbs = np.flatnonzero(self._may_precede_package.take(classes))
        packages = verbs.compress(self._before_package.matches(passage, verbs)) + 1
        packages = packages.compress(IS_NOUN[tags[packages]] & (labels[packages] == NO_LABEL))
        labels[packages] = _label_each_word(tokens, packages, self._label_argument)

    def _apply_habits_of_chat(
        self, passage: Passage, labels: Ints, reach: Ints, commands: Ints
    ) -> None:
        """Drop channels and calls to bots, name commands, and give a product its version."""
        found = np.flatnonzero(labels != NO_LABEL)
        versioned = found.compress(self._before_version.matches(passage, found))
        reach[versioned.compress(labels[versioned + 1] == NO_LABEL)] = 1
        labels[found.compress(self._chat_names.matches(passage, found))] = NO_LABEL
        alone = commands.compress(reach[commands] == 0)
        _overwrite(labels, alone, self._as_commands.take(passage.classes.take(alone)))

    def _label(self, name: str | None) -> int:
        return self._id_of(f"{name}_entity") if name and name not in self._removed else NO_LABEL

    def _derive_label(self, word: str) -> int:
        return self._label(derive_name(word.lower(), shape_of(word), self._sure_names))

    def _label_argument(self, word: str) -> int:
        return self._label(name_argument(word.lower()))


def _overwrite(labels: Ints, positions: Ints, new_labels: Ints) -> None:
    is_given = new_labels != NO_LABEL
    labels[positions.compress(is_given)] = new_labels.compress(is_given)


def _label_each_word(tokens: Tokens, positions: Ints, label: Callable[[str], int]) -> Ints:
    """The labels at these positions, with one call for each distinct word."""
    ids, places = np.unique(tokens.ids[positions], return_inverse=True)
    return np.fromiter(map(label, tokens.table.words[ids].tolist()), np.intp).take(places)
