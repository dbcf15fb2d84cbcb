"""The places in a message where a word may call someone, whatever that word is."""

from typing import NamedTuple

import numpy as np

from coarsen.annotation.tagging import IS_NOUN, Tags, tags_starting
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.ragged import Bools, Ints

_EDGE, _WORD, _COLON, _COMMA, _SIGN, _PIPE, _BANG, _AT, _GREETING, _ARTICLE, _STOP = range(11)
_WORDS_BY_ROLE = {
    _COLON: ": ;",
    _COMMA: ",",
    _SIGN: "[ ] { } ^ ` \\ <",
    _PIPE: "| >",
    _BANG: "!",
    _AT: "@",
    _GREETING: "hi hey hello hiya bye thanks thanx thx ty cheers dear",
    _ARTICLE: "the a an my your our his their",
    _STOP: ". ? ... :) ;) :d :p",
}
_ROLES = {"": _EDGE} | {word: role for role, ws in _WORDS_BY_ROLE.items() for word in ws.split()}
_OPENS_CLAUSE = tags_starting("PRP", "UH", "DT", "WP", "WRB")
_OPENS_TALK = tags_starting("PRP", "UH", "WP", "WRB", "MD", "VB") & ~tags_starting("VBG", "VBN")
_LONGEST_NICKNAME = 7  # In tokens, as in `[ann]|away:`.


class Calls(NamedTuple):
    """Positions in a batch's tokens."""

    labelled: Ints
    """`ann: try this`"""
    set_off: Ints
    """`ann, try this`"""
    spoken_to: Ints
    """Those of the two kinds above that go on as talk does, and not as an error or a list."""
    bare: Ints
    """`ann what did you try?`"""
    greeted: Ints
    """`thanks ann`, `@ann` and `!paste | ann`"""
    closing: Ints
    """`try this, ann`"""


def find_calls(tokens: Tokens, tags: Tags) -> Calls:
    roles = tokens.table.column(_roles)

    def role_at(positions: Ints, step: int) -> Ints:
        found: Ints = roles[tokens.neighbours(positions, step)]
        return found

    own = roles[tokens.ids]
    firsts = tokens.offsets[:-1][np.diff(tokens.offsets) > 0]
    first, second = own[firsts], role_at(firsts, 1)
    is_word = first == _WORD
    has_signs = (first == _SIGN) | (is_word & ((second == _SIGN) | (second == _PIPE)))
    is_clause = IS_NOUN[tags[firsts]] & _OPENS_CLAUSE[tags.take(firsts + 1, mode="clip")]
    is_talk = _OPENS_TALK[tags.take(firsts + 2, mode="clip")] & (role_at(firsts, 2) != _EDGE)

    cues = np.flatnonzero((own == _COMMA) | (own == _PIPE) | (own == _AT) | (own == _GREETING))
    cues = cues[role_at(cues, 1) == _WORD]
    cue, is_last = own[cues], role_at(cues, 2) == _EDGE
    calls_bot = own[tokens.offsets[tokens.rows[cues]]] == _BANG
    is_greeted = (cue == _AT) | (cue == _GREETING) | ((cue == _PIPE) & calls_bot)
    is_closing = (cue == _COMMA) & (is_last | np.isin(role_at(cues, 2), (_STOP, _BANG)))
    with_signs = _words_among_signs(tokens, own, firsts[has_signs])
    return Calls(
        labelled=np.concatenate((firsts[is_word & (second == _COLON)], with_signs)),
        set_off=firsts[is_word & (second == _COMMA)],
        spoken_to=firsts[is_word & ((second == _COLON) | (second == _COMMA)) & is_talk],
        bare=firsts[is_word & (second != _EDGE) & is_clause],
        greeted=cues[is_greeted] + 1,
        closing=cues[is_closing] + 1,
    )


def follow_article(tokens: Tokens, positions: Ints) -> Bools:
    """Which words come after `the`, `my` and the like, as a thing does and a person does not."""
    follow: Bools = tokens.table.column(_roles)[tokens.neighbours(positions, -1)] == _ARTICLE
    return follow


def _words_among_signs(tokens: Tokens, roles: Ints, firsts: Ints) -> Ints:
    """The words of openings such as `ann|away:`, `[ann],` and `<ann>`."""
    positions: list[int] = []
    for first, end in zip(firsts, tokens.offsets[tokens.rows[firsts] + 1], strict=True):
        if tokens.table.words[tokens.ids[first]] == "`":  # That opens a command.
            continue
        words: list[int] = []
        for at in range(first, min(end, first + _LONGEST_NICKNAME)):
            if roles[at] in (_COLON, _COMMA) or tokens.table.words[tokens.ids[at]] == ">":
                positions += words
                break
            if roles[at] not in (_WORD, _SIGN, _PIPE) or (roles[at] == _WORD and at - 1 in words):
                break
            if roles[at] == _WORD:
                words.append(at)
    return np.array(positions, np.intp)


def _roles(words: list[str]) -> Ints:
    return np.array([_ROLES.get(word.lower(), _WORD) for word in words], np.uint8)
