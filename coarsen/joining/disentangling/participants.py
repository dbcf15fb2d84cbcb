"""The people in a channel, and where a message addresses or mentions one of them."""

import re
from collections.abc import Container, Iterable, Iterator

from coarsen.core.messages import Row
from coarsen.readers.formats.log_lines import find_nicks

_NO_SMILEY = r"(?![)(/]|-[)(]|[DPp]\b)"
_BEFORE_MARK = re.compile(rf"@?([^:,;>\n]{{1,40}}?) ?[:,;>]{_NO_SMILEY}")
_AFTER_AT = [
    re.compile(rf"@((?:\S+ ){{{more}}}\S+?)(?:[:,;]? |[:,;]\n|\n)(?![:,;>])") for more in (2, 1, 0)
]
_DISCORD_MENTION = re.compile(r"<@!?(\d+)>")
_HANDLE = re.compile(r"@([^:]+):.+|(.+)#\d{4}")


class Participants:
    """The authors of some messages. `common` holds words that are seldom meant as a name."""

    def __init__(self, messages: Iterable[Row], common: Container[str]) -> None:
        self._names, self._common = _collect_names(messages), common

    def find_addressee(self, text: str, conversation: Iterable[Row]) -> str | None:
        """Return the name that opens a text, as in `ann: hi` or `@ann hi`, if more follows."""
        for name, found in _find_openings(text):
            # Somebody in the channel may be called "well", but "well, no" is seldom for them.
            is_doubtful = name in self._common and name in self._names
            names = _collect_names(conversation) if is_doubtful else self._names
            if name in names and text[found.end() :].strip(":,;> \t\n"):
                return found[0] if found.re is _DISCORD_MENTION else found[1]
        return None

    def find_mentions(self, text: str) -> tuple[str, ...]:
        """Return the one-word names anywhere in a text."""
        return tuple(find_nicks(text, self._names))


def _find_openings(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    patterns = [*_AFTER_AT, _BEFORE_MARK] if text.startswith("@") else [_BEFORE_MARK]
    for pattern in [_DISCORD_MENTION] if text.startswith("<@") else patterns:
        if found := pattern.match(text):
            yield found[1].casefold(), found


def _collect_names(messages: Iterable[Row]) -> set[str]:
    authors = {message["author"] or "" for message in messages}
    return {name for author in authors for name in _list_names(author)} - {""}


def _list_names(author: str) -> list[str]:
    """List an author's name, and `ann` for Matrix's `@ann:example.org` or Discord's `ann#1234`."""
    author = author.casefold()
    handle = _HANDLE.fullmatch(author)
    return [author.removeprefix("@"), *([handle[1] or handle[2]] if handle else [])]
