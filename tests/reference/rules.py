"""The rules of rules.txt, tried one at a time on one word of one utterance."""

from functools import cache
from pathlib import Path

from tests.reference.spellings import shape_of

PROSE = """admin break builtin case command continue declare dir dirs enable expect false file for
    function hash if import install join last let link local look most op open paste ram read
    readonly return rev select set shift times true type units until users wait while write yes"""
EVERYDAY = """clear compiz convert cut expand firefox fold java logout metacity more mysql nice php
    pulseaudio purge python quota rename ruby sleep sort source split sum suspend test time timeout
    vlc watch which who wine"""


@cache
def tables():
    """By a table's name, its rules. A rule is a list of (distance, what the slot lists)."""
    _, *sections = Path(__file__).with_name("rules.txt").read_text("utf-8").split("\n\n")
    named = (section.strip("\n").split("\n") for section in sections)
    return {name.strip("[]"): list(map(parse_rule, lines)) for name, *lines in named}


def parse_rule(line):
    slots = [set(slot.split()) for slot in line.split("\t")]
    own = next(place for place, slot in enumerate(slots) if "@" in slot)
    rule = [
        (0 if "@@" in slot else place - own, slot - {"@", "@@"}) for place, slot in enumerate(slots)
    ]
    return sorted(rule, key=lambda pair: abs(pair[0]))


@cache
def named_words():
    return {word for rules in tables().values() for r in rules for _, slot in r for word in slot}


def describe(word, tag, lexicon):
    """All that a slot may list to accept this token."""
    lowered = word.lower()
    kind = command_kind(lowered, lexicon)
    is_ambiguous = lowered in lexicon.ambiguous_entities
    # The case of a word that the rules or the lexicon's lists name does not matter.
    is_named = kind or is_ambiguous or lowered in named_words()
    labels = {lowered, kind, shape_of(lowered if is_named else word)}
    return labels | {tag if tag[0].isalpha() else None, "AMBIGUOUS" if is_ambiguous else None}


def command_kind(word, lexicon):
    if word not in lexicon.ambiguous_commands:
        return "COMMAND" if word in lexicon.commands else None
    if word in PROSE.split():
        return "PROSE"
    return "EVERYDAY" if word in EVERYDAY.split() else "PROGRAM"


def fits(table, labels, position):
    """Whether a rule of the table fits, given what `describe` says of each token."""
    for rule in tables()[table]:
        for step, slot in rule:
            token = labels[position + step] if 0 <= position + step < len(labels) else {"END"}
            if slot.isdisjoint(token) != ("NOT" in slot):
                break
        else:
            return True
    return False
