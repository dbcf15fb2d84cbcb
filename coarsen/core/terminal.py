"""Prepare text for a terminal, so that what comes from a corpus is shown and never acts on it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

# Control characters, line separators, and the marks that reorder the text around them.
ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    r"""Return the text on one line, with control characters spelt out as `\n` or `\x1b`."""
    return ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shown(text: str) -> str:
    """Make a name or value from the input safe for one line of a terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def quoted(value: object) -> str:
    """Quote the start of a value from the input, for a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def nearest(name: str, known: Iterable[str]) -> str:
    """Return the known name that is most like a misspelt one."""
    return get_close_matches(name, list(known), n=1, cutoff=0)[0]
