"""Tell whether an utterance holds a shell command."""

import re
from functools import cache

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.addresses import PATH, URL, address_kind
from coarsen.annotation.schemes.command_rules import EVERYDAY, PROSE, RULES
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.ragged import Bools, Ints

# FLAGS alone prove nothing, because "-jen" is as often a signature.
_SHAPE = re.compile(
    r"""
      (?P<FLAG> --[a-z][\w-]+ (?:=.*)? | -[a-zA-Z]\d? )
    | (?P<FLAGS> -[a-zA-Z]\w{1,11} | -9 )
    | (?P<SCRIPT> \./ [\w+-]+ (?: \. (?:bin|pl|py|run|sh) )? )
    | (?P<PATH> \./ .* )
    | (?P<HOST> \d{1,3} (?:\.\d{1,3}){3} )
    | (?P<FILE> \.bashrc | [\w*.+-]+ \. (?:c|cfg|conf|deb|exe|gz|jar|list|log|pl|py|run|sh|txt|zip))
    | (?P<HYPHENATED> [a-z]{3,} (?:-[a-z]+)+ )
    | (?P<NAME> [a-z][\w.+-]* )
    | (?P<END> )
    """,
    re.VERBOSE,
)
_ADDRESS_SHAPES = {URL: "HOST", PATH: "PATH"}
_SHAPES_OF_COMMANDS = frozenset(("FLAG", "SCRIPT", "PATH", "HYPHENATED"))

_SLOTS = dict.fromkeys(slot for rule in RULES for slot in (rule.word, *rule.before, *rule.after))
_SLOT_WORDS = {word: word for slot in _SLOTS for word in slot.split()}
_BITS = {slot: 1 << position for position, slot in enumerate(_SLOTS)}
_MAY_BE_COMMAND = 1 << len(_SLOTS)


class CommandDetector:
    def __init__(self, lexicon: Lexicon) -> None:
        self._kinds = _command_kinds(lexicon)

    def detect(self, tokens: Tokens) -> Bools:
        """One answer an utterance. Where the lexicon lists no command, shapes mean nothing."""
        has_command = np.zeros(len(tokens), bool)
        if not self._kinds:
            return has_command
        fits = tokens.table.column(self._fits)
        candidates = np.flatnonzero(fits.take(tokens.ids) >= _MAY_BE_COMMAND)
        their_fits = fits[tokens.ids[candidates]]
        for rule in RULES:
            positions = candidates[their_fits & _BITS[rule.word] > 0]
            for step, slot in rule.context:
                positions = positions[fits[tokens.neighbours(positions, step)] & _BITS[slot] > 0]
            has_command[tokens.rows[positions]] = True
        return has_command

    def _fits(self, words: list[str]) -> Ints:
        """For each word, a bit for every slot that accepts it."""
        lowered = list(map(str.lower, words))
        kinds, spellings = map(self._kinds.get, lowered), map(_SLOT_WORDS.get, lowered)
        return np.fromiter(map(_slots_accepting, kinds, map(shape_of, words), spellings), np.uint64)


def _command_kinds(lexicon: Lexicon) -> dict[str, str]:
    ambiguous = lexicon.ambiguous_commands
    return (
        dict.fromkeys(lexicon.commands, "COMMAND")
        | dict.fromkeys(ambiguous, "PROGRAM")
        | dict.fromkeys(ambiguous.intersection(EVERYDAY.split()), "EVERYDAY")
        | dict.fromkeys(ambiguous.intersection(PROSE.split()), "PROSE")
    )


def shape_of(word: str) -> str:
    """END for the empty string that stands beyond an utterance's ends, and OTHER for no shape."""
    if word.isalnum():
        return "NUMBER" if word.isdigit() else "NAME" if word.islower() else "OTHER"
    if not word.startswith("./") and (kind := address_kind(word)):
        return _ADDRESS_SHAPES[kind]
    match = _SHAPE.fullmatch(word)
    return str(match.lastgroup) if match else "OTHER"


@cache
def _slots_accepting(kind: str | None, shape: str, spelling: str | None) -> int:
    labels = {kind, shape, spelling}
    bits = (
        bit
        for slot, bit in _BITS.items()
        if labels.isdisjoint(slot.split()) == slot.startswith("NOT ")
    )
    return sum(bits) + _MAY_BE_COMMAND * bool(kind or shape in _SHAPES_OF_COMMANDS)
