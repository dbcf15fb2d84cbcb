"""How likely a word is to mean something other than a person."""

import re
from enum import IntEnum

import numpy as np

from coarsen.annotation.inflection import infinitives, is_ordinary
from coarsen.annotation.lexicon import Lexicon
from coarsen.core.english import general_english
from coarsen.core.ragged import Ints, Strings

_SHAPE = re.compile(r"(?=.*[^\W\d_])\w[\w-]{1,39}")
_AFTER_STEM = re.compile(r"-|\d+$")
_FEWEST_EVERYDAY_USES = 20
# These head a line as a nickname does.
_LABELS = """
    aborted caution clarification correction debug debug1 deprecated disclaimer fatal hint protip
    reminder stderr stdout syntax tip todo traceback typo usage warn warning workaround
"""


class Meaning(IntEnum):
    NONE = 0
    """A proper name, or no word that English or the lexicon has: `ann`, `zorg42`."""
    RARE = 1
    """An ordinary word that is seldom used: `goldfish`."""
    TECHNICAL = 2
    """One of the lexicon's things: `ubuntu`, `python3`."""
    USUAL = 3
    """An everyday word, or one that no nickname is spelt like: `question`, `xorg.conf`."""


class Meanings:
    def __init__(self, lexicon: Lexicon) -> None:
        self._technical = {*lexicon.entities, *lexicon.commands, *lexicon.ambiguous_commands}
        self._usual = {*lexicon.activities, *_LABELS.split()}

    def of(self, words: Strings) -> Ints:
        """The meaning of each of these words in lower case."""
        return np.fromiter(map(self._meaning, words.tolist()), np.uint8, len(words))

    def _meaning(self, word: str) -> Meaning:
        if word in self._usual or not _SHAPE.fullmatch(word):
            return Meaning.USUAL
        # The stem is what a version or an ending follows: python3, ubuntu-desktop.
        stem = _AFTER_STEM.split(word, maxsplit=1)[0]
        if word in self._technical or (len(stem) > 2 and stem in self._technical):
            return Meaning.TECHNICAL
        if not is_ordinary(word):
            return Meaning.NONE
        uses = max(general_english().counts[form] for form in (word, *infinitives(word)))
        return Meaning.USUAL if uses >= _FEWEST_EVERYDAY_USES else Meaning.RARE
