"""Bring every spelling of a contraction to the Treebank's, so that all give the same tense.

`doesn't`, `doesnt`, `doesn 't` and `doesn ' t` all reach the model as `does n't`.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from coarsen.annotation.tagging.tagset import Tags, tags_starting
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.ragged import Bools, Ints, offsets_of

_NEGATED = """
    ai are ca could did do does had has have is might must need sha should was were wo would
"""
_HOSTS_BY_CLITIC = {
    "n't": _NEGATED,
    "'m": "i",
    "'ve": "i you we they could should would must might",
    "'re": "you they",
    "'ll": "you they it that",
    "'d": "you they",
    "'s": "he she that there here what who where how",
}
# Spellings that are words too (its, ill, id, well, were, lets) are left to the model.
_UNMARKED = {
    host + clitic.replace("'", ""): clitic
    for clitic, hosts in _HOSTS_BY_CLITIC.items()
    for host in hosts.split()
} | {"cannot": "not", "gonna": "na", "wanna": "na", "gotta": "ta"}
_CLITICS = tuple(_HOSTS_BY_CLITIC)
_ENDINGS = frozenset(("t", "m", "ve", "re", "ll", "d", "s"))
_APOSTROPHES = "'’`´"
_IS_VERB_OR_MODAL = tags_starting("VB", "MD")


@dataclass(frozen=True)
class Respelled:
    """Tokens in the Treebank's spelling, with the way back to the original ones."""

    tokens: Tokens
    places: Ints
    """For each original token, the new token that speaks for it."""
    divided: Ints
    """The original tokens that became two."""

    def original_tags(self, tags: Tags) -> Tags:
        """Return a tag for each original token. A contraction left whole takes its verb's."""
        originals = tags.take(self.places)
        clitics = tags[self.places[self.divided] + 1]
        is_verb = _IS_VERB_OR_MODAL[clitics] & ~_IS_VERB_OR_MODAL[originals[self.divided]]
        originals[self.divided[is_verb]] = clitics[is_verb]
        return originals


def in_treebank_spelling(tokens: Tokens) -> Respelled:
    """Divide or join the tokens of each contraction as the Treebank does."""
    changed = np.flatnonzero(tokens.table.folded_column(_is_respelled).take(tokens.ids))
    distinct, which = np.unique(tokens.ids[changed], return_inverse=True)
    parts = chain.from_iterable(map(_divide, tokens.table.words[distinct].tolist()))
    hosts, clitics = tokens.table.encode(parts).reshape(-1, 2)[which].T
    ids = tokens.ids.copy()
    ids[changed] = hosts
    divided = changed[clitics != 0]
    is_kept = _mend_split_contractions(tokens.with_ids(ids))

    widths = is_kept.astype(np.intp)
    widths[divided] = 2
    places = offsets_of(widths)
    respelled = np.repeat(ids, widths)
    respelled[places[divided] + 1] = clitics[clitics != 0]
    return Respelled(Tokens(tokens.table, respelled, places[tokens.offsets]), places[:-1], divided)


def _mend_split_contractions(tokens: Tokens) -> Bools:
    """Rewrite the ids of `doesn 't` and `doesn ' t` in place, and say which tokens remain."""
    table, ids = tokens.table, tokens.ids
    is_kept = np.ones(len(ids), bool)

    quotes = np.flatnonzero(ids == table.id_of("'"))
    before, after, closing = (table.words[tokens.neighbours(quotes, step)] for step in (-1, 1, 2))
    for quote, host, ending, next_word in zip(quotes, before, after, closing, strict=True):
        if host.isalpha() and ending.lower() in _ENDINGS and next_word != "'":
            is_kept[quote] = False
            ids[quote + 1] = table.id_of("'" + ending.lower())

    negations = np.flatnonzero(ids == table.id_of("'t"))
    places = np.where(is_kept[negations - 1], negations - 1, negations - 2)
    is_inside = places >= tokens.offsets[tokens.rows[negations]]
    negations, places = negations[is_inside], places[is_inside]
    hosts, which = np.unique(ids[places], return_inverse=True)
    spelt = table.words[hosts].tolist()
    stems = np.array([table.id_of(w[:-1]) if w.endswith(("n", "N")) else -1 for w in spelt], int)
    has_n = np.flatnonzero((stems := stems[which]) >= 0)
    ids[places[has_n]], ids[negations[has_n]] = stems[has_n], table.id_of("n't")
    is_kept[places[has_n]] = stems[has_n] != 0
    return is_kept


def _is_respelled(words: list[str]) -> Bools:
    return np.array(
        [w in _UNMARKED or "'" in w or "`" in w or "’" in w or "´" in w for w in words], bool
    )


def _divide(word: str) -> tuple[str, str]:
    """Return the word's host and its clitic, which is empty if it has none."""
    for apostrophe in _APOSTROPHES[1:]:
        word = word.replace(apostrophe, "'")
    lowered = word.lower()
    if lowered in _CLITICS or lowered == "'t":
        return lowered, ""
    if clitic := _UNMARKED.get(lowered):
        return word[: -len(clitic.replace("'", ""))], clitic
    if lowered.endswith(_CLITICS):
        clitic = next(clitic for clitic in _CLITICS if lowered.endswith(clitic))
        return word[: -len(clitic)], clitic
    return word, ""
