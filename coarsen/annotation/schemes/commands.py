"""Find the words that are used as shell commands."""

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.command_rules import COMMAND_LINES, EVERYDAY, OFFERS, PROSE, TALK
from coarsen.annotation.schemes.context import Passage, RuleTable, WordClasses
from coarsen.core.ragged import Ints

_CANDIDATES = "COMMAND PROGRAM EVERYDAY PROSE FLAG SCRIPT PATH FILE HYPHENATED"


class CommandFinder:
    RULES = COMMAND_LINES + OFFERS + TALK

    def __init__(self, lexicon: Lexicon, classes: WordClasses) -> None:
        self._is_candidate = classes.listed_in(_CANDIDATES if lexicon.has_commands else "")
        self._lines, self._offers, self._talk = (
            RuleTable(rules, classes) for rules in (COMMAND_LINES, OFFERS, TALK)
        )

    def find(self, passage: Passage) -> Ints:
        """The positions of the commands, in order."""
        positions = np.flatnonzero(self._is_candidate.take(passage.classes))
        is_offered = self._offers.matches(passage, positions)
        is_offered[is_offered] = ~self._talk.matches(passage, positions[is_offered])
        return positions.compress(is_offered | self._lines.matches(passage, positions))


def command_kinds(lexicon: Lexicon) -> dict[str, frozenset[str]]:
    """The lexicon's commands, by the evidence that they need."""
    ambiguous = lexicon.ambiguous_commands
    everyday, prose = (ambiguous.intersection(words.split()) for words in (EVERYDAY, PROSE))
    return {
        "COMMAND": lexicon.commands - ambiguous,
        "PROGRAM": ambiguous - everyday - prose,
        "EVERYDAY": everyday,
        "PROSE": prose,
    }
