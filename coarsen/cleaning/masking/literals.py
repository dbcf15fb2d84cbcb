"""Find any of some given strings in a text, as whole words and without case.

A pattern would have to be compiled for each dialogue, and would try every string at every place.
Here each word of the text is looked up among the strings' first words.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from coarsen.cleaning.masking.spans import Span

_WORD = re.compile(r"[^\W_]+")
_LONGEST = 200


def fold(text: str) -> str:
    """Lower case of the same length, so that places in it are places in the text."""
    return text.replace("İ", "I").lower().replace("ς", "σ")


class Literals:
    def __init__(self, strings: Iterable[str]) -> None:
        self._strings = {fold(string) for string in strings if len(string) <= _LONGEST}
        self._shapes: dict[str, set[tuple[int, int]]] = defaultdict(set)
        """By first word: where in a string it starts, and the string's length."""
        for string in self._strings:
            if word := _WORD.search(string):
                self._shapes[word[0]].add((word.start(), len(string)))

    def find(self, text: str) -> Iterator[Span]:
        if not self._shapes or self._shapes.keys().isdisjoint(_WORD.findall(text := fold(text))):
            return
        for word in _WORD.finditer(text):
            for offset, length in self._shapes.get(word[0], ()):
                start, end = word.start() - offset, word.start() - offset + length
                cuts_a_word = text[end - 1 : end + 1].isalnum() and end < len(text)
                is_inside = start >= 0 and end <= len(text)
                if is_inside and text[start:end] in self._strings and not cuts_a_word:
                    yield start, end
