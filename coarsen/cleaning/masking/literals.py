"""Find each dialogue's known values in its texts, as whole words, in a whole batch at once.

A pattern would have to be compiled for each dialogue. Here NumPy cuts all texts into words, and
keeps those that look like the first word of a value of their own dialogue: the same length, first
letter and last letter. Only these few are compared in Python.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count

import numpy as np

from coarsen.cleaning.masking.words import fold
from coarsen.core.ragged import Ints, offsets_of

# Outside ASCII each character counts as a word, which spares a table of the world's letters.
_WORD = re.compile(r"[a-z]+|[0-9]+|[^\x00-\x7f]")
_FOREIGN = 3
"""A letter's class is 1, and a digit's 2."""
_CLASSES = np.array([*(chr(c).isalpha() + 2 * chr(c).isdigit() for c in range(128)), 3], np.uint8)
_LOWER_CASE = np.array([ord(chr(code).lower()) for code in range(128)], np.int32)
_SLOTS = 1 << 20
_UNSPACED = "\u2e80"
"""From here on, scripts put no space between words."""


def find_literals(
    texts: Sequence[str],
    owners: Sequence[int],
    known: Mapping[int, Collection[str]],
    settled: Sequence[tuple[int, int]],
) -> Iterator[tuple[int, int, int, str]]:
    """Yield the text's number, the start, the end and the value, for each place of a known value.

    `owners` has each text's dialogue, and `known` each dialogue's values, folded. `settled` has
    the text's number and the start of each word that need not be looked at.
    """
    shapes: dict[tuple[int, str], set[tuple[int, int]]] = defaultdict(set)
    for owner, values in known.items():
        for value in values:
            if first := _WORD.search(value):
                shapes[owner, first[0]].add((first.start(), len(value)))
    # A bare number, as most ids are, can only be a value as a whole.
    numbers = [
        number
        for number, owner, text in zip(count(), owners, texts)
        if owner in known and (text in known[owner] if text.isdigit() and text.isascii() else text)
    ]
    if not shapes or not numbers:
        return
    wanted = np.array([(owner, len(w), ord(w[0]), ord(w[-1])) for owner, w in shapes])
    is_wanted = np.zeros(_SLOTS, bool)
    is_wanted[_slot(*wanted.T)] = True

    chosen = [texts[number] for number in numbers]
    offsets = offsets_of(np.fromiter(map(len, chosen), np.intp, len(chosen)) + 1) + 1
    codes = _fold_all("\n".join(["", *chosen, ""]))
    folded = str(codes.data, "utf-32-le")
    starts, ends = _cut_words(codes)
    rows = np.repeat(np.arange(len(chosen)), np.diff(starts.searchsorted(offsets)))
    slots = _slot(np.take(owners, numbers)[rows], ends - starts, codes[starts], codes[ends - 1])
    hits = np.flatnonzero(is_wanted[slots])
    text_starts = np.full(len(texts), -len(codes))
    text_starts[numbers] = offsets[:-1]
    settled_texts, settled_starts = np.array(settled, np.intp).reshape(-1, 2).T
    hits = hits[~np.isin(starts[hits], text_starts[settled_texts] + settled_starts, kind="table")]
    rows = rows[hits]
    places = (rows, offsets[rows], offsets[rows + 1], starts[hits], ends[hits])
    for row, first, stop, at, word_end in zip(*(each.tolist() for each in places), strict=True):
        owner = owners[numbers[row]]
        for offset, length in shapes.get((owner, folded[at:word_end]), ()):
            start, end = at - offset, at - offset + length
            is_inside = first <= start and end < stop
            if is_inside and folded[start:end] in known[owner] and _is_whole(folded, start, end):
                yield numbers[row], start - first, end - first, folded[start:end]


def _fold_all(text: str) -> Ints:
    """Return the code points of `fold(text)`, which is slow on a long text that is not ASCII."""
    codes = np.frombuffer(text.encode("utf-32-le"), np.int32)
    folded: Ints = _LOWER_CASE.take(codes, mode="clip")
    foreign = np.flatnonzero(codes > 127)
    others = fold(codes[foreign].tobytes().decode("utf-32-le"))
    folded[foreign] = np.frombuffer(others.encode("utf-32-le"), np.int32)
    return folded


def _slot(owner: Ints, length: Ints, first: Ints, last: Ints) -> Ints:
    return (owner * 104_729 + length * 16_411 + first * 127 + last) & (_SLOTS - 1)


def _cut_words(codes: Ints) -> tuple[Ints, Ints]:
    classes = _CLASSES.take(codes, mode="clip")
    edges = np.flatnonzero((classes[1:] != classes[:-1]) | (classes[1:] == _FOREIGN)) + 1
    words = np.flatnonzero(classes[edges])
    return edges[words], edges[words + 1]


def _is_whole(text: str, start: int, end: int) -> bool:
    """Whether no word is cut. Digits may follow letters, as in `ann42`."""
    if _are_joined(text[start - 1], text[start]):
        return False
    last, following = text[end - 1], text[end]
    return not _are_joined(last, following) or (last.isalpha() and following.isdigit())


def _are_joined(left: str, right: str) -> bool:
    return left.isalnum() and right.isalnum() and max(left, right) < _UNSPACED
