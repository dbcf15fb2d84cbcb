"""The words of a window's messages, and whom each message names.

A participant's name is replaced by a mark before the model sees the words, so it knows no nick.
"""

import re
from collections.abc import Container, Sequence
from typing import TypeAlias

NOBODY = -1
NAME, LINK = "<name>", "<link>"

_WORD = re.compile(r"<link>|[\w\[\]\\`^{}|-]+|\S")
_LINK = re.compile(r"https?://\S+")
_LONGEST = 500
"""Characters of a message that are read."""
_PREFIX = 3
_RECENT = 60
"""A shortened name is understood for this many messages after its bearer spoke."""

Naming: TypeAlias = tuple[int, int, bool]
"""The first two speakers that a message names, and whether a name is shortened or misspelt."""
_NAMES_NOBODY = (NOBODY, NOBODY, False)


def split_words(text: str) -> list[str]:
    text = text[:_LONGEST].lower().replace("'", "").replace("’", "")
    return _WORD.findall(_LINK.sub(LINK, text) if "://" in text else text)


def mark_names(
    messages: Sequence[list[str]],
    authors: Sequence[str],
    speakers: Sequence[int],
    common: Container[str],
) -> list[Naming]:
    """Find whom each message names, and put NAME in the place of those words."""
    handle_of = {author: _shorten_name(author) for author in set(authors)}
    handles = [handle_of[author] for author in authors]
    # A name means whoever bore it last or, until somebody has, whoever will bear it first.
    bearers = dict(zip(handles[::-1], speakers[::-1], strict=True))
    names = {handle for handle in bearers if handle not in common}
    by_prefix: dict[str, tuple[str, int]] = {}
    namings = []
    for row, (words, handle, speaker) in enumerate(zip(messages, handles, speakers, strict=True)):
        if words and words[0] == "@":
            words[:2] = [*words[1:2], ":"]
        places = sorted(map(words.index, names.intersection(words)))
        if words and words[0] in common and words[0] in bearers and _is_set_off(words, 0):
            places.insert(0, 0)
        if places:
            named = dict.fromkeys([bearers[words[place]] for place in places])
            named.pop(speaker, None)
            first, second, *_ = *named, NOBODY, NOBODY
            namings.append((first, second, False))
        elif guess := _guess_name(words, by_prefix, row, common):
            places, meant = [guess[0]], bearers[guess[1]]
            namings.append(_NAMES_NOBODY if meant == speaker else (meant, NOBODY, True))
        else:
            namings.append(_NAMES_NOBODY)
        for place in places:
            words[place] = NAME
        bearers[handle], by_prefix[handle[:_PREFIX]] = speaker, (handle, row)
    return namings


def _guess_name(
    words: list[str], by_prefix: dict[str, tuple[str, int]], row: int, common: Container[str]
) -> tuple[int, str] | None:
    """Find a first or last word like a recent speaker's handle. Return its place and the handle."""
    for place in (0, -1) if words else ():
        word = words[place]
        if word not in common and len(word) >= _PREFIX and word[:_PREFIX] in by_prefix:
            handle, last_row = by_prefix[word[:_PREFIX]]
            is_like = handle.startswith(word) or word[:5] == handle[:5] or _is_set_off(words, place)
            if is_like and row - last_row < _RECENT:
                return place, handle
    return None


def _shorten_name(author: str) -> str:
    """Return what people call an author: `ann` for `Ann Lee`, `ann#1234` and `@ann:example.org`."""
    return next(iter(split_words(author.lstrip("@"))), "")


def _is_set_off(words: list[str], place: int) -> bool:
    return place == 0 and words[1:2] in ([":"], [","])
