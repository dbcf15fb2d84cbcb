"""Repair a white-space chunk before it is split.

What cannot be seen is dropped, and a space goes where the writer left one out: around emoji,
before a link, and after a full stop that ends a sentence.
"""

import re
from collections.abc import Sequence
from unicodedata import normalize

import regex

from coarsen.annotation.tokenizers import patterns
from coarsen.annotation.tokenizers.full_stops import separate_sentences

_INVISIBLE = re.compile(
    r"""
    \x03 (?: [0-9]{1,2} (?: ,[0-9]{1,2} )? )?               # IRC's colours, by number
  | \x04 (?: [0-9a-fA-F]{6} (?: ,[0-9a-fA-F]{6} )? )?       # and in hexadecimal
  | \x1b \[ [0-9;]{0,40} [A-Za-z]                           # a terminal's
  | [\x00-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]
    """,
    re.VERBOSE,
)
# IRC's italics, strikethrough and underline, which Python takes for white space.
_STYLES = "\x1d\x1e\x1f"
_STYLES_AS_BOLD = str.maketrans(dict.fromkeys(_STYLES, "\x02"))

# Selectors and joiners count as letters, so one that has lost its emoji would join the next word.
# Between two letters a joiner belongs to the spelling, as in Sinhala.
_EMOJI_OR_STRAY = regex.compile(
    rf"""
    (?P<emoji> (?: {patterns.EMOJI} | ♡ )++ )
  | [\ufe0e\ufe0f] | (?<![\p{{L}}\p{{M}}]) \u200d | (?<=[a-zA-Z\ufe0e\ufe0f]) \u200d
    """,
    regex.VERBOSE,
)
_LINK_START = re.compile(
    r"""
    (?: https? | (?:\b[st])?ftps? | ssh | smb | ircs? | git | file | rtsp ) ://
  | www \. (?: [\w-]{1,63}+ \. ){1,3} (?: (?: com?|org|net|edu|gov|info|io|de ) \b | [a-z]{2}/ )
  | pic \. (?: twitter | x ) \.com/ | youtu\.be/ | \b (?: t\.co | bit\.ly ) /
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What a link belongs to: another link, a path, an e-mail address, or `git+` in `git+https://`.
_OWNS_LINK = re.compile(r"://|(?:[/@]|\w\+)$")


def without_styles(texts: Sequence[str]) -> Sequence[str]:
    """The texts with none of the codes that would cut a word into two chunks."""
    joined = "".join(texts)
    if not any(style in joined for style in _STYLES):
        return texts
    # The code for bold still ends a colour code, and `repair` drops it.
    return [text.translate(_STYLES_AS_BOLD) for text in texts]


def repair(chunk: str) -> str:
    """The visible characters, with accents composed and the missing spaces put in."""
    chunk = _INVISIBLE.sub("", chunk)
    if chunk.isascii():
        return separate_words(chunk)
    spaced = _EMOJI_OR_STRAY.sub(_space_or_drop, chunk)
    return " ".join(map(separate_words, normalize("NFC", spaced).split()))


def separate_words(chunk: str) -> str:
    """Put a space before a glued link, and after a full stop between two sentences."""
    if "." not in chunk[:-1] and "://" not in chunk:
        return chunk
    may_hold_link = "/" in chunk or "www." in chunk.lower()  # The search is slow.
    link = _LINK_START.search(chunk) if may_hold_link else None
    if link and link.start() and not _OWNS_LINK.search(chunk, 0, link.start()):
        chunk = f"{chunk[: link.start()]} {chunk[link.start() :]}"
    return separate_sentences(chunk)


def _space_or_drop(match: regex.Match[str]) -> str:
    return f" {match[0]} " if match["emoji"] else ""
