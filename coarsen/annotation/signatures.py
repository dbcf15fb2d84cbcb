"""Keep the initials that support staff sign with, such as `^ACM` or `- Tom`, out of the schemes.

A signature is a message's last word, behind a mark. Links, numbers and an initial may follow it. A
caret is mark enough. Other marks have other uses, so they count only after the end of a sentence,
and before a word that is not common English.
"""

import numpy as np

from coarsen.annotation.nicknames import STAND_IN
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.english import general_english
from coarsen.core.ragged import Ints

_OTHER, _CARET, _MARK, _NO_END, _COMMON, _NAME, _MARKED_NAME = range(7)
_MARKS = tuple("-–—~*/")


def hide_signatures(tokens: Tokens) -> Tokens:
    """Return the tokens with the stand-in for a name in the place of each signature."""
    kinds = tokens.table.column(_classify)
    words = np.flatnonzero(kinds[tokens.ids] >= _COMMON)
    last = words[np.diff(tokens.rows[words], append=-1) != 0]
    own = kinds[tokens.ids[last]]
    before, earlier = (kinds[tokens.neighbours(last, step)] for step in (-1, -2))
    is_signature = (
        (before == _CARET)
        | ((own == _NAME) & (before == _MARK) & (earlier == _OTHER))
        | ((own == _MARKED_NAME) & (before == _OTHER))
    )
    ids = tokens.ids.copy()
    ids[last[is_signature]] = tokens.table.id_of(STAND_IN)
    return tokens.with_ids(ids)


def _classify(words: list[str]) -> Ints:
    common = general_english().common

    def classify(word: str) -> int:
        if word == "^" or word in _MARKS:
            return _CARET if word == "^" else _MARK
        if len(word) > 1 and word.isalpha():
            return _COMMON if word.lower() in common else _NAME
        if word.startswith(_MARKS) and word[1:].isalpha():
            return _MARKED_NAME
        ends_sentence = word.startswith(("http", "<")) or not any(map(str.isalnum, word))
        return _OTHER if word and word != ":" and ends_sentence else _NO_END

    return np.array(list(map(classify, words)), np.uint8)
