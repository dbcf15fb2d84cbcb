"""Read a text as a person or the tokenizer will, so that no spelling hides a value from the mask.

A colour code or a zero-width space inside a value, a decomposed accent, wide digits and the escapes
of pasted JSON all break a pattern, and yet leave the value legible.
"""

import html
import re
import unicodedata
from typing import NamedTuple

import regex

from coarsen.cleaning.masking.spans import Found

_LOOKALIKES = (
    "\xa0\u2000-\u2013\u202f\u2212\u3000"  # Spaces and dashes
    "\u0660-\u0669\u06f0-\u06f9\u0966-\u096f"  # Arabic and Devanagari digits
    "\uff01-\uff5e\U0001d400-\U0001d7ff"  # Wide and ornamental ASCII
)
_COMBINING = "\\p{Mn}\u1160-\u11ff"
SIGN = (
    rf"[\x00-\x08\x0e-\x1f\x7f\p{{Cf}}{_COMBINING}{_LOOKALIKES}]"
    r"|\\[nrtux/\"'_@.]|&(?:#\w+|nbsp|commat);"
)
_UNSEEN = r"""
    \x03 (?: [0-9]{1,2} (?: ,[0-9]{1,2} )? )?               # IRC's colours, by number
  | \x04 (?: [0-9a-fA-F]{6} (?: ,[0-9a-fA-F]{6} )? )?       # and in hexadecimal
  | \x1b \[ [0-9;]{0,40} [A-Za-z]                           # a terminal's
  | [\x00-\x08\x0e-\x1f\x7f\p{Cf}\u034f\ufe00-\ufe0f\u20e3]
"""
_DISGUISE = regex.compile(
    rf"""(?P<unseen> {_UNSEEN} )
       | \\++ (?: (?P<space> [nrt] ) | (?P<sign> [/"'_@.] ) | x (?P<code> [0-9a-f]{{2}} )
                | u (?![dD][89a-fA-F]) (?P<code> [0-9a-fA-F]{{4}} ) )?
       | & (?: \#[0-9]{{2,5}} | \#x[0-9a-fA-F]{{2,4}} | nbsp | commat ) ;
       | \p{{L}} (?: (?![\u034f\ufe00-\ufe0f]) [{_COMBINING}] )++
       | [{_LOOKALIKES}]""",
    regex.VERBOSE,
)
_DASHES = re.compile("[\u2010-\u2013\u2212]")


class Reading(NamedTuple):
    text: str
    starts: list[int]
    """For each character, where its spelling starts in the text as written."""
    ends: list[int]

    def as_written(self, found: Found) -> Found:
        return found._replace(start=self.starts[found.start], end=self.ends[found.end - 1])


def read_plainly(text: str) -> Reading:
    """Return the text without its disguises, and the way back to the places in it."""
    parts: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    done = 0
    for match in _DISGUISE.finditer(text):
        start, end = match.span()
        if (plain := _undisguise(match)) != match[0]:
            parts += text[done:start], plain
            starts += *range(done, start), *[start] * len(plain)
            ends += *range(done + 1, start + 1), *[end] * len(plain)
            done = end
    starts += range(done, len(text))
    ends += range(done + 1, len(text) + 1)
    return Reading("".join(parts) + text[done:], starts, ends)


def _undisguise(match: regex.Match[str]) -> str:
    if match["unseen"]:
        return ""
    if match["space"]:
        return "\t" if match["space"] == "t" else "\n"
    if match["code"]:
        return chr(int(match["code"], 16))
    plain = unicodedata.normalize("NFKC", match["sign"] or html.unescape(match[0]))
    return str(int(plain)) if plain.isdecimal() else _DASHES.sub("-", plain)
