"""Decide which words of a batch are nicknames.

A dialogue's names are its authors and addressees. Where it has none, they are the words with which
its messages open as a call does, as in `ann: try this`. A name is a nickname all through its
dialogue, unless it follows an article. A name that is also an everyday or technical word is one
only where it calls someone, so a speaker called `ubuntu` does not hide the system.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.nicknames.calls import Calls, find_calls, follow_article
from coarsen.annotation.nicknames.meanings import Meaning, Meanings
from coarsen.annotation.tagging import Tags
from coarsen.annotation.tokenizers import Tokens, WordTable
from coarsen.core.corpora import UBUNTU, Corpus
from coarsen.core.dialogue import Dialogue
from coarsen.core.ragged import Bools, Ints

Names: TypeAlias = Sequence[str]
"""Those of one dialogue, sorted."""

STAND_IN = "someone"
"""A stop word in every corpus, which is no entity and no command."""

_NAME_PART = re.compile(r"[\w.-]+")
_SHORTEST_SHORT_FORM = 3
_UNKNOWN = -1


class Nicknames:
    def __init__(self, corpus: Corpus, lexicon: Lexicon) -> None:
        self._meanings = Meanings(lexicon)
        # Elsewhere, a message that opens with `Sushi, please` or `Invoice: 42` calls nobody.
        self._is_irc = corpus == UBUNTU
        self._table, self._keys = WordTable(), WordTable()

    def hide(self, tokens: Tokens, tags: Tags, dialogues: Sequence[Dialogue] | None) -> Tokens:
        """The tokens with the stand-in in the place of each nickname.

        Without `dialogues`, each utterance is taken by itself.
        """
        if tokens.table is not self._table:  # The tokenizer has started afresh.
            self._table, self._keys = tokens.table, WordTable()
        ids = tokens.ids.copy()
        ids[self._find(tokens, tags, dialogues)] = tokens.table.id_of(STAND_IN)
        return Tokens(tokens.table, ids, tokens.offsets)

    def _find(self, tokens: Tokens, tags: Tags, dialogues: Sequence[Dialogue] | None) -> Ints:
        keys = tokens.table.column(self._encode_keys)[tokens.ids]
        given: list[Names]
        if dialogues is None:
            owners, given = np.arange(len(tokens)), [()] * len(tokens)
        else:
            sizes = [len(dialogue.texts) for dialogue in dialogues]
            owners, given = np.repeat(np.arange(len(sizes)), sizes), list(map(_names_in, dialogues))

        def uses(positions: Ints) -> Ints:
            """A number for each pair of a dialogue and a word."""
            pairs: Ints = owners[tokens.rows[positions]] << 32 | keys[positions]
            return pairs

        calls = find_calls(tokens, tags)
        openings = self._openings(calls, keys)
        has_names = np.array(list(map(bool, given)), bool)[owners[tokens.rows[openings]]]
        names = np.concatenate(
            (
                self._uses_of(given),
                uses(openings[~has_names]),
                self._short_forms(uses(openings[has_names]), given),
            )
        )

        is_name = np.zeros(len(self._keys), bool)
        is_name[names & 0xFFFFFFFF] = True
        named = np.flatnonzero(is_name[keys])  # This spares sorting every token.
        named = named[np.isin(uses(named), names)]
        is_called = np.zeros(len(keys), bool)
        is_called[np.concatenate(calls)] = True
        is_person = self._means_at_most(Meaning.RARE, keys[named]) & ~follow_article(tokens, named)
        greeted = calls.greeted[self._means_at_most(Meaning.NONE, keys[calls.greeted])]
        return np.concatenate((named[is_called[named] | is_person], greeted))

    def _openings(self, calls: Calls, keys: Ints) -> Ints:
        """The first words that their form alone shows to be names."""
        limits = [(calls.labelled, Meaning.NONE)]
        if self._is_irc:
            limits = [
                (calls.labelled, Meaning.RARE),
                (calls.set_off, Meaning.RARE),
                (calls.spoken_to, Meaning.TECHNICAL),
                (calls.bare, Meaning.NONE),
            ]
        return np.concatenate([at[self._means_at_most(limit, keys[at])] for at, limit in limits])

    def _uses_of(self, given: list[Names]) -> Ints:
        owners = np.repeat(np.arange(len(given)), list(map(len, given)))
        keys = self._keys.find(name for names in given for name in names)
        uses: Ints = (owners << 32 | keys)[keys > 0]
        return uses

    def _short_forms(self, uses: Ints, given: list[Names]) -> Ints:
        """Those of these words that begin a name of their dialogue, as `ann` does `annabel`."""
        words = self._keys.words[uses & 0xFFFFFFFF].tolist()
        names = (given[owner] for owner in (uses >> 32).tolist())
        is_short_form = list(map(_is_short_form, words, names))
        return uses.compress(is_short_form)

    def _means_at_most(self, limit: Meaning, keys: Ints) -> Bools:
        meanings = self._keys.column(_unknown_meanings)  # Filled in for the few that are asked for.
        new = np.unique(keys[meanings[keys] == _UNKNOWN])
        meanings[new] = self._meanings.of(self._keys.words[new])
        is_within: Bools = meanings[keys] <= limit
        return is_within

    def _encode_keys(self, words: list[str]) -> Ints:
        return self._keys.encode(map(_key, words))


def _unknown_meanings(words: list[str]) -> Ints:
    return np.full(len(words), _UNKNOWN, np.int8)


def _names_in(dialogue: Dialogue) -> Names:
    if not dialogue.details:
        return ()
    names = {name for each in dialogue.details for name in (each.author, each.addressee) if name}
    return sorted({part for name in names for part in _parts(name)})


def _is_short_form(word: str, names: Names) -> bool:
    at = bisect_left(names, word)
    return len(word) >= _SHORTEST_SHORT_FORM and at < len(names) and names[at].startswith(word)


@lru_cache(maxsize=1 << 14)
def _parts(name: str) -> list[str]:
    """The words that a name becomes, as `ann|away` and `Ann Lee` become two."""
    return list(map(_key, _NAME_PART.findall(name)))


def _key(word: str) -> str:
    """`Ann_` and `ann` are one person."""
    return word.lower().strip("_-")
