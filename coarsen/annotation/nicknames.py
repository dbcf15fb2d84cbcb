"""Find the words that name a dialogue's participants, so that no scheme takes them for things.

A dialogue's names are its authors and addressees. Where it has none, they are the words with which
its messages open as a call does, as in `ann: try this`. A name is a nickname all through its
dialogue, unless it follows an article. A name that is also an everyday or technical word is one
only where it calls someone, so a speaker called `ubuntu` does not hide the system.
"""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coarsen.annotation.lemmas import infinitives, is_ordinary
from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.tagging import IS_NOUN, Tags, tags_starting
from coarsen.annotation.tokenizers import Tokens, WordTable, look_up
from coarsen.core.corpora import UBUNTU, Corpus
from coarsen.core.english import general_english
from coarsen.core.messages import Messages, as_mask
from coarsen.core.ragged import Bools, Ints, Strings, offsets_of, ranges, strings

STAND_IN = "someone"
"""A stop word in every corpus, which is no entity and no command."""

_SHAPE = re.compile(r"(?=.*[^\W\d_])\w[\w-]{1,39}")
_AFTER_STEM = re.compile(r"-|\d+$")
_FEWEST_EVERYDAY_USES = 20
# These head a line as a nickname does.
_LABELS = """
    aborted caution clarification correction debug debug1 deprecated disclaimer fatal hint protip
    reminder stderr stdout syntax tip todo traceback typo usage warn warning workaround
"""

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

_NAME_PART = re.compile(r"[\w.-]+")
_DECORATION = "_-"
_SHORTEST_SHORT_FORM = 3


class Meaning(IntEnum):
    """How much a word means apart from being somebody's name."""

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

    def look_up(self, word: str) -> Meaning:
        """Return the meaning of a lower-case word."""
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


class Calls(NamedTuple):
    """The positions, in a batch's tokens, of the words that may call someone."""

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
    """Find the words that stand where a message calls someone."""
    roles = tokens.table.folded_column(_assign_roles)

    def role_at(positions: Ints, step: int) -> Ints:
        found: Ints = roles.take(tokens.neighbours(positions, step))
        return found

    own = roles.take(tokens.ids)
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
    with_signs = _find_words_among_signs(tokens, own, firsts[has_signs])
    return Calls(
        labelled=np.concatenate((firsts[is_word & (second == _COLON)], with_signs)),
        set_off=firsts[is_word & (second == _COMMA)],
        spoken_to=firsts[is_word & ((second == _COLON) | (second == _COMMA)) & is_talk],
        bare=firsts[is_word & (second != _EDGE) & is_clause],
        greeted=cues[is_greeted] + 1,
        closing=cues[is_closing] + 1,
    )


def follow_article(tokens: Tokens, positions: Ints) -> Bools:
    """Say which words come after `the`, `my` and the like, as things do and people do not."""
    roles = tokens.table.folded_column(_assign_roles)
    follow: Bools = roles.take(tokens.neighbours(positions, -1)) == _ARTICLE
    return follow


def _find_words_among_signs(tokens: Tokens, roles: Ints, firsts: Ints) -> Ints:
    """Return the positions of the words in openings such as `ann|away:`, `[ann],` and `<ann>`."""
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


def _assign_roles(words: list[str]) -> Ints:
    return look_up(words, _ROLES, _WORD, np.uint8)


class GivenNames:
    """The words of each dialogue's authors and addressees."""

    def __init__(self, messages: Messages) -> None:
        people = pa.concat_arrays([messages["author"], messages["addressee"]])
        owners = np.tile(messages.owners, 2)[as_mask(people.is_valid())]
        distinct = people.drop_null().dictionary_encode()
        split_names = list(map(_split_name, distinct.dictionary.to_pylist()))
        words = list(chain.from_iterable(split_names))
        ranks = {word: rank for rank, word in enumerate(sorted(set(words)))}
        offsets, names = offsets_of(list(map(len, split_names))), distinct.indices.to_numpy()
        lengths = np.diff(offsets)[names]
        of_rows = look_up(words, ranks, 0, np.int64)[ranges(offsets[names], lengths)]
        self._words = strings(list(ranks))
        self._pairs = np.sort(owners.repeat(lengths) << 32 | of_rows)
        """A number for each dialogue and the place of one of its words in `_words`."""

    def encode(self, keys: WordTable) -> Ints:
        """Return a number for each pair of a dialogue and one of its names that is among `keys`."""
        found = keys.find(self._words.tolist())[self._pairs & 0xFFFFFFFF]
        uses: Ints = (self._pairs >> 32 << 32 | found)[found > 0]
        return uses

    def allow(self, owners: Ints, words: Strings) -> Bools:
        """Say where a dialogue has no names, or one that the word begins: `ann` and `annabel`."""
        is_allowed = ~self._has_any(owners, 0, len(self._words))
        owners, words = owners[asked := np.flatnonzero(~is_allowed)], words[asked]
        lowest, beyond = (self._words.searchsorted(each) for each in (words, words + "\U0010ffff"))
        is_long = np.fromiter(map(len, words), int) >= _SHORTEST_SHORT_FORM
        is_allowed[asked] = is_long & self._has_any(owners, lowest, beyond)
        return is_allowed

    def _has_any(self, owners: Ints, lowest: Ints | int, beyond: Ints | int) -> Bools:
        first, stop = (self._pairs.searchsorted(owners << 32 | rank) for rank in (lowest, beyond))
        has_any: Bools = first < stop
        return has_any


class Nicknames:
    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        self._meanings = Meanings(lexicon)
        # Elsewhere, a message that opens with `Sushi, please` or `Invoice: 42` calls nobody.
        self._is_irc = corpus == UBUNTU
        self._table, self._keys = WordTable(), WordTable()

    def hide(self, tokens: Tokens, tags: Tags, dialogues: Messages | None) -> Tokens:
        """Return the tokens with the stand-in in the place of each nickname.

        Without `dialogues`, each utterance is taken by itself.
        """
        if tokens.table is not self._table:  # The tokenizer has started afresh.
            self._table, self._keys = tokens.table, WordTable()
        ids = tokens.ids.copy()
        ids[self._find(tokens, tags, dialogues)] = tokens.table.id_of(STAND_IN)
        return tokens.with_ids(ids)

    def _find(self, tokens: Tokens, tags: Tags, dialogues: Messages | None) -> Ints:
        """Return the positions of the nicknames."""
        keys = tokens.table.folded_column(self._encode_keys).take(tokens.ids)
        owners = np.arange(len(tokens)) if dialogues is None else dialogues.owners
        given = GivenNames(dialogues or Messages.from_rows([]))

        def uses(positions: Ints) -> Ints:
            """Return a number for each pair of a dialogue and a word."""
            pairs: Ints = owners.take(tokens.rows.take(positions)) << 32 | keys.take(positions)
            return pairs

        calls = find_calls(tokens, tags)
        openings = uses(self._find_opening_names(calls, keys))
        is_allowed = given.allow(openings >> 32, self._keys.words[openings & 0xFFFFFFFF])
        names = np.concatenate((given.encode(self._keys), openings[is_allowed]))

        is_name = np.zeros(len(self._keys), bool)
        is_name[names & 0xFFFFFFFF] = True
        named = np.flatnonzero(is_name.take(keys))  # This spares sorting every token.
        names.sort()
        asked = uses(named)
        named = named.compress(names.take(names.searchsorted(asked), mode="clip") == asked)
        is_called = np.zeros(len(keys), bool)
        is_called[np.concatenate(calls)] = True
        is_person = self._means_at_most(Meaning.RARE, keys[named]) & ~follow_article(tokens, named)
        greeted = calls.greeted[self._means_at_most(Meaning.NONE, keys[calls.greeted])]
        return np.concatenate((named[is_called[named] | is_person], greeted))

    def _find_opening_names(self, calls: Calls, keys: Ints) -> Ints:
        """Return the positions of the first words that their form alone shows to be names."""
        limits = [(calls.labelled, Meaning.NONE)]
        if self._is_irc:
            limits = [
                (calls.labelled, Meaning.RARE),
                (calls.set_off, Meaning.RARE),
                (calls.spoken_to, Meaning.TECHNICAL),
                (calls.bare, Meaning.NONE),
            ]
        return np.concatenate([at[self._means_at_most(limit, keys[at])] for at, limit in limits])

    def _means_at_most(self, limit: Meaning, keys: Ints) -> Bools:
        is_within: Bools = self._keys.describe_some(self._meanings.look_up, keys) <= limit
        return is_within

    def _encode_keys(self, words: list[str]) -> Ints:
        return self._keys.encode(map(str.strip, words, repeat(_DECORATION)))


@lru_cache(maxsize=1 << 14)
def _split_name(name: str) -> list[str]:
    """Split a name into its words, as `ann|away` and `Ann Lee` become two."""
    return list(map(_normalize, _NAME_PART.findall(name)))


def _normalize(word: str) -> str:
    """Normalize a word, so that `Ann_` and `ann` are one person."""
    return word.lower().strip(_DECORATION)
