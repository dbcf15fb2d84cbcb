"""Tell whether an utterance holds a shell command."""

import re

import numpy as np

from coarsen.lexicon import Lexicon
from coarsen.ragged import Bools, Ints
from coarsen.schemes.addresses import PATH, address_kind
from coarsen.tagging import Tags
from coarsen.tokenizers import Tokens

_OTHER, _COMMAND, _AMBIGUOUS, _ARGUMENT = range(4)
_FLAG = re.compile(r"--?[A-Za-z]")


class CommandDetector:
    def __init__(self, lexicon: Lexicon) -> None:
        self._roles_by_name = dict.fromkeys(lexicon.commands, _COMMAND)
        self._roles_by_name |= dict.fromkeys(lexicon.ambiguous_commands, _AMBIGUOUS)

    def detect(self, tokens: Tokens, tags: Tags) -> Bools:
        """One answer an utterance."""
        roles_by_word = tokens.table.column(self._roles)
        roles = roles_by_word[tokens.ids]
        is_command = roles == _COMMAND
        ambiguous = np.flatnonzero(roles == _AMBIGUOUS)
        is_command[ambiguous] = roles_by_word[tokens.neighbours(ambiguous, 1)] == _ARGUMENT
        has_command: Bools = np.bincount(tokens.rows[is_command], minlength=len(tokens)) > 0
        return has_command

    def _roles(self, words: list[str]) -> Ints:
        return np.array(list(map(self._role, words)), np.uint8)

    def _role(self, word: str) -> int:
        if not word.isalnum() and (_FLAG.match(word) or address_kind(word) == PATH):
            return _ARGUMENT
        return self._roles_by_name.get(word.lower(), _OTHER)
