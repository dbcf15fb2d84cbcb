"""The words of a window's messages, and whom each message names.

A participant's name is replaced by a mark before the model sees the words, so it knows no nick.
"""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

NOBODY = -1
NAME, LINK = "<name>", "<link>"

_WORD = re.compile(r"<link>|[\w\[\]\\`^{}|-]+|\S")
_LINK = re.compile(r"https?://\S+")
_LONGEST = 500
"""Characters of a message that are read."""
_PREFIX = 3
_RECENT = 60
"""A shortened name is understood for this many messages after its bearer spoke."""


class Naming(NamedTuple):
    """The speakers whom one message names."""

    first: int = NOBODY
    second: int = NOBODY
    is_guess: bool = False
    """Whether the name is shortened or misspelt."""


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
    handles = {author: _handle_of(author) for author in set(authors)}
    # A name means whoever bore it last or, until somebody has, whoever will bear it first.
    bearers = {
        handles[author]: who for author, who in zip(authors[::-1], speakers[::-1], strict=True)
    }
    by_prefix: dict[str, tuple[str, int]] = {}
    namings = []
    for row, (words, author, speaker) in enumerate(zip(messages, authors, speakers, strict=True)):
        if words[:1] == ["@"]:
            words[:2] = [*words[1:2], ":"]
        places = [
            place
            for place, word in enumerate(words)
            if word in bearers and (word not in common or _is_set_off(words, place))
        ]
        named, is_guess = [bearers[words[place]] for place in places], False
        for place in (0, -1) if words and not places else ():
            handle, last_row = by_prefix.get(words[place][:_PREFIX], ("", -_RECENT))
            if row - last_row < _RECENT and _resembles(words, place, handle, common):
                places, named, is_guess = [place], [bearers[handle]], True
                break
        for place in places:
            words[place] = NAME
        others = [*dict.fromkeys(who for who in named if who != speaker), NOBODY, NOBODY]
        namings.append(Naming(others[0], others[1], is_guess))
        handle = handles[author]
        bearers[handle], by_prefix[handle[:_PREFIX]] = speaker, (handle, row)
    return namings


def _handle_of(author: str) -> str:
    """What people call an author: `ann` for `Ann Lee`, `ann#1234` and `@ann:example.org`."""
    return next(iter(split_words(author.lstrip("@"))), "")


def _is_set_off(words: list[str], place: int) -> bool:
    return place == 0 and words[1:2] in ([":"], [","])


def _resembles(words: list[str], place: int, handle: str, common: Container[str]) -> bool:
    """Whether a word that starts as the handle does is meant for it."""
    word = words[place]
    if word in common or len(word) < _PREFIX:
        return False
    return handle.startswith(word) or word[:5] == handle[:5] or _is_set_off(words, place)
