"""Repair a white-space chunk before it is split.

`firefox.Then` is two words, and `xorg.conf`, `System.map` and `ubuntu.com` are one each. Only the
last dot of a name is judged. It ends a sentence if the word after it often opens one, or if it
stands between a word in lower case and a capitalized word that is no file ending or domain.

What cannot be seen is dropped, and a space goes where the writer left one out: around emoji,
before a link, and after a full stop that ends a sentence.
"""

import re
from collections.abc import Sequence
from unicodedata import normalize

import regex

from coarsen.annotation.tokenizers import patterns

_OPENERS = """
    actually after also although and anybody anyone anything anyway anyways are because before btw
    but can cannot cant could did didnt does doesnt dont even everyone everything finally had has
    have hello her here hey hi his hope hopefully how however i if instead isnt its ive just lol
    maybe might must never nevermind nobody not nothing okay or otherwise our perhaps please plz
    seems she should since somebody someone sometimes sorry still thank thanks thanx that
    thats the their then there theres these they this those though thx tried trying unfortunately
    unless until was we were what whats when where whether which while who why will with without
    wont would yeah yes yet you your
"""
# In lower case these are endings too: libc.so, Makefile.in, amazon.it, hosts.all.
_CAPITALIZED_OPENERS = """
    A All Am An Any As At Be By Do Every For From Go He Im In Is It Let Me My No Now Oh Ok OK On
    Once One Only Pls See So Some Something To Try Use Well
"""
_ENDINGS = """
    app avi bak bat bin bz cfg co com conf config cpp css csv dat db de deb desktop dll doc docx edu
    exe fm gif gov gz htm html img inf info ini io iso jar java jpeg jpg js json ko list local log
    lst map md mkv mp net old org pdf php pl png py rar rb rpm run service sh so sql sys tar tgz tv
    txt uk wav xls xml yaml yml zip
"""
_OPENER_SET = frozenset(_OPENERS.split())
_CAPITALIZED_OPENER_SET = frozenset(_CAPITALIZED_OPENERS.split())
_ENDING_SET = frozenset(_ENDINGS.split())

_LAST_DOT = re.compile(
    r"""
    \. (?<![./*\\]\.)
    (?= (?P<word> [^\W\d_]{1,30}+ ) (?P<clitic> ['’] (?: [stmd] | re | ve | ll ) \b )?+
        (?! \.?\w | [/@(=] | -\w*+[.@] ) )
    """,
    re.VERBOSE,
)
_PLAIN_WORD = re.compile(
    r"(?<![\w./\\@:=~$-])(?:[a-z\d][a-zß-ÿ\d'’-]+|\d+\.\d+|Mrs?|Ms|Dr|Prof|St)$|[\"”)\]!?]$"
)
_IN_LINK = re.compile(r".{0,40}(?:://|www\.)")
_INITIAL = re.compile(r"(?<![\w'’])[^\W\d_]$")
_LONGEST_WORD = 40
_MOST_SENTENCES = 3  # As in `good.sorry.I'm`. The bound keeps time linear.


def separate_sentences(chunk: str) -> str:
    """Put a space after each full stop that ends a sentence."""
    for _ in range(_MOST_SENTENCES):
        chunk, before = _LAST_DOT.sub(_with_space, chunk), chunk
        if chunk == before:
            break
    return chunk


def _with_space(dot: re.Match[str]) -> str:
    return ". " if _ends_sentence(dot) else "."


def _ends_sentence(dot: re.Match[str]) -> bool:
    word, before = dot["word"], (dot.string, max(0, dot.start() - _LONGEST_WORD), dot.start())
    if len(word) == 1 and _INITIAL.search(*before):  # C.L.I
        return False
    if word.islower() and _IN_LINK.match(dot.string):
        return False
    if word.lower() in _OPENER_SET or word in _CAPITALIZED_OPENER_SET:
        return True
    if dot["clitic"] and (word.lower() in ("it", "he", "let") or not dot["clitic"].endswith("s")):
        return word.lower() not in _ENDING_SET
    is_capitalized = len(word) > 1 and word.istitle()
    return is_capitalized and word.lower() not in _ENDING_SET and bool(_PLAIN_WORD.search(*before))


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
STYLES = "\x1d\x1e\x1f"
_STYLES_AS_BOLD = str.maketrans(dict.fromkeys(STYLES, "\x02"))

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
_SIGN_OF_LINK = re.compile(r"[:.](?://|\w{2,3}/|(?<=[wW]{3}\.))")  # It is much faster to find.
_SHORTCODES = re.compile(rf"(?<![\w:/=]) {patterns.SHORTCODE}{{2,}}+ (?![\w:/])", re.VERBOSE)
# What a link belongs to: another link, a path, an e-mail address, or `git+` in `git+https://`.
_OWNS_LINK = re.compile(r"://|(?:[/@]|\w\+)$")


def without_styles(texts: Sequence[str]) -> Sequence[str]:
    """Return the texts with none of the codes that would cut a word into two chunks."""
    joined = "".join(texts)
    if not any(style in joined for style in STYLES):
        return texts
    # The code for bold still ends a colour code, and `repair` drops it.
    return [text.translate(_STYLES_AS_BOLD) for text in texts]


def repair(chunk: str) -> str:
    """Return the visible characters, with accents composed and the missing spaces put in."""
    chunk = _INVISIBLE.sub("", chunk)
    if chunk.isascii():
        return separate_words(chunk)
    spaced = _EMOJI_OR_STRAY.sub(_space_or_drop, chunk)
    return " ".join(map(separate_words, normalize("NFC", spaced).split()))


def separate_words(chunk: str) -> str:
    """Put a space before a glued link, and between two sentences or two emoji's names."""
    if "::" in chunk:
        chunk = _SHORTCODES.sub(lambda run: run[0].replace("::", ": :"), chunk)
    if "." not in chunk[:-1] and "://" not in chunk:
        return chunk
    link = _SIGN_OF_LINK.search(chunk) and _LINK_START.search(chunk)
    if link and link.start() and not _OWNS_LINK.search(chunk, 0, link.start()):
        chunk = f"{chunk[: link.start()]} {chunk[link.start() :]}"
    return separate_sentences(chunk)


def _space_or_drop(match: regex.Match[str]) -> str:
    return f" {match[0]} " if match["emoji"] else ""
