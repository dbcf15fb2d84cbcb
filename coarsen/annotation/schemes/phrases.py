"""Look up a lexicon's one-word and two-word forms in many tokens at once."""

from collections.abc import Mapping

import numpy as np

from coarsen.annotation.tokenizers import Tokens
from coarsen.core.ragged import Bools, Ints

NO_LABEL = 0


class Phrases:
    def __init__(self, labels_by_form: Mapping[str, int]) -> None:
        words = dict.fromkeys(" ".join(labels_by_form).split())
        self._part_ids = {word: part for part, word in enumerate(words, start=1)}
        self._singles = np.array([NO_LABEL, *(labels_by_form.get(w, NO_LABEL) for w in words)])
        pairs = sorted(
            (*map(self._part_ids.__getitem__, form.split()), label)
            for form, label in labels_by_form.items()
            if " " in form
        )
        firsts, seconds, self._pair_labels = np.array([(0, 0, NO_LABEL), *pairs]).T
        self._pair_keys = firsts << 32 | seconds
        self._opens_pair = np.bincount(firsts[1:], minlength=len(self._singles)) > 0

    def known(self, tokens: Tokens) -> Bools:
        """Which tokens are a form, or a word of one."""
        is_known: Bools = tokens.table.column(self._parts)[tokens.ids] > 0
        return is_known

    def singles(self, tokens: Tokens, positions: Ints) -> Ints:
        """The label of the word at each position, or NO_LABEL."""
        labels: Ints = self._singles[tokens.table.column(self._parts)[tokens.ids[positions]]]
        return labels

    def pairs(self, tokens: Tokens, positions: Ints, reach: int = 1) -> Ints:
        """The label of the word at each position with the word `reach` on, or NO_LABEL."""
        parts = tokens.table.column(self._parts)
        firsts = parts[tokens.ids[positions]]
        openers = np.flatnonzero(self._opens_pair[firsts])
        seconds = parts[tokens.neighbours(positions[openers], reach)]
        keys = firsts[openers].astype(np.int64) << 32 | seconds
        nearest = np.searchsorted(self._pair_keys, keys, side="right") - 1
        labels = np.full(len(positions), NO_LABEL)
        labels[openers] = self._pair_labels[nearest] * (self._pair_keys[nearest] == keys)
        return labels

    def _parts(self, words: list[str]) -> Ints:
        return np.array([self._part_ids.get(word.lower(), 0) for word in words], np.int32)


def outside_pairs(positions: Ints, opens_pair: Bools) -> Bools:
    """Which matches remain when, from left to right, each pair takes its second word."""
    follows_pair = np.zeros(len(positions), bool)
    follows_pair[1:] = opens_pair[:-1] & (np.diff(positions) == 1)
    # In a chain of overlapping pairs, every second match is taken by the one before it.
    order = np.arange(len(positions))
    chain_starts = np.maximum.accumulate(np.where(follows_pair, 0, order))
    remains: Bools = (order - chain_starts) % 2 == 0
    return remains
