"""The tokenizers as plain functions of one utterance, which import nothing from coarsen.

`chat` has the patterns of release 0.1.0, with no cache and no short cut. Today's tokenizer must
agree with it, but for the repairs that `may_be_repaired` looks for.
"""

from functools import cache
from unicodedata import normalize

import regex
from sacremoses import MosesTokenizer

_MOSES = MosesTokenizer(lang="en")

_URL_TAIL = r"""(?: (?: [^\s<>"()] | \( [^\s()]{0,100}+ \) )* (?<= [\w/=\#~&%+)-] ) )"""
URL = rf"(?: (?i: [a-z][a-z0-9+]{{1,15}}+:// | www\. ) {_URL_TAIL} )"
BARE_URL = rf"(?: (?: [\w-]{{1,63}}+\. ){{1,6}} [a-z]{{2,4}}+ / {_URL_TAIL} )"
EMAIL = r"(?: \w[\w.+-]{0,63}+ @ \w[\w-]*+ (?: \.[\w-]++ )*+ )"

# A run of dots ends a path, unless it is the parent folder.
_PATH_TAIL = r"(?: (?: [\w/*$~+@%=-] | \.(?=[\w/*]) | (?<=/)\.\.(?!\.) | :(?=\w) )*+ )"
PATH = rf"""(?:
    (?<![\w/]) (?: ~\w{{0,32}}+ | \.\.? | \$\w{{1,32}}+ ) / {_PATH_TAIL}
  | (?<![\w/)]) / (?=\.?[\w*]) {_PATH_TAIL}
  | (?: etc | usr | var | dev | proc | mnt | opt | tmp | s?bin ) / (?=\w) {_PATH_TAIL}
  | (?: \.?[\w-]{{1,40}}+ / ){{1,8}}+ [\w-]{{1,60}}+ \.[a-z] {_PATH_TAIL}
  | \.[a-z][\w-]{{1,40}}+ / {_PATH_TAIL}
  | [A-Za-z]:\\ (?: [\w\\$~-] | \.(?=\w) )*+
)"""

FLAG = rf"""(?:
    (?<![\w-]) --?[A-Za-z][\w-]{{0,40}}+ = {_PATH_TAIL}
  | (?<!\S) [ugoa]{{0,3}}\+[rwxst]{{1,5}}\b
)"""
VERSION = r"(?: (?: \d{1,2}: )? \d{1,8}+ \.\d [\w-]*+ (?: [.+~] \w[\w-]*+ )*+ )"
PACKAGE = rf"""(?:
    [A-Za-z][\w-]{{0,40}}+ \+\+ [\w-]*+ (?: \.\w[\w-]*+ )*+    # c++, libstdc++6
  | (?i: [cf]\# | gtk\+ ) (?!\w)
  | ppa: \w {_PATH_TAIL}
  | \*\.\w++
)"""

EMOTICON = r"""(?:
    >? [:;=] [-'^]? (?: \)++ | \(++ ) (?!\w)
  | (?<!\w) (?: >? [:;=] [-'^o]? (?: [DPpd]++ | [)(OoSsXx3/\\|*\]\[$@] ) | [8B]-\) ) (?![\w/])
  | (?<!\w) (?: \^[_.-]{0,9}\^ | >[_.]< | \\o/ | o/ | </?3++ ) (?![\w^])
  | (?<!\S) \(-?[:;] (?!\S)
)"""

_PICTURE = r"\S [\p{M}\p{Emoji_Modifier}\U000E0020-\U000E007F]*+"
SYMBOL = rf"(?: \p{{Regional_Indicator}}{{2}} | {_PICTURE} (?: \u200d {_PICTURE} )*+ )"

_INVISIBLE = regex.compile(r"[\x00-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")

_ABBREVIATION = (
    r"(?: (?: \p{L}\. ){2,9} | (?: [Mm]rs? | Ms | [Dd]r | Prof | St | vs )\. ) (?![\w.])"
)
_CLITIC = r"""
    (?<=\p{L}) ['’`´] \p{L}[\w-]*+                             # doesn 't
  | (?<=[\d*>]) ['’] s\b
  | (?<!\S) (?i: n['’]t | ['’] (?: [stmd] | re | ve | ll ) ) (?![\w'’])    # already split
"""
# Moses leaves a full stop on its word before a lower-case word. Chat is seldom capitalized, and
# "firefox." is in no lexicon, so here only an abbreviation keeps it.
_WORD = r"\.? [\w-]++ (?: (?: \. | (?<=\d),(?=\d) ) [\w-]++ )*+"
_PROSE = "\n|".join((_ABBREVIATION, _CLITIC, r"\.\.++", _WORD, SYMBOL))

_SPEAKERS = "<first_speaker> <second_speaker> <third_speaker> <minor_speaker>"
MARKERS = {"ubuntu": ["__eou__", "__eot__"], "twitter": [*_SPEAKERS.split(), "</s>", "</d>"]}
PLACEHOLDERS = {
    "ubuntu": ["**unknown**"],
    "twitter": ["<at>", "<url>", "<number>", "<heart>", "<cont>", "**unknown**"],
}

_REPAIRABLE = regex.compile(
    r"""
    [\x03\x04\x1b\x1d-\x1f\u202a-\u202e\u2066-\u2069]                   # codes
  | [\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\u200d\u20e3\ufe0e\ufe0f]
  | \. [^\W\d_]                                                         # a glued sentence
  | \S [a-zA-Z]{3,5} ://                                                # a glued link
  | (?i: [<\[] unk [>\]] )
  | : [\w+-]{2,} :                                                      # an emoji's name
  | </\w | <br | <\w+ \s+ \S+= | &\#?\w+;                               # HTML
    """,
    regex.VERBOSE,
)


def moses(text):
    return _MOSES.tokenize(text, escape=False)


def chat(text, corpus="ubuntu"):
    chunks = (normalize("NFC", _INVISIBLE.sub("", chunk)) for chunk in text.split())
    return [token for chunk in chunks for token in _token_pattern(corpus).findall(chunk)]


def may_be_repaired(text):
    return bool(_REPAIRABLE.search(text) or _REPAIRABLE.search(_INVISIBLE.sub("", text)))


@cache
def _token_pattern(corpus):
    """Matches one token. The first kind that fits wins."""
    placeholders = map(regex.escape, PLACEHOLDERS[corpus])
    markers = (r"\\?" + regex.escape(marker) + r"(?!\w)" for marker in MARKERS[corpus])
    kinds = (URL, BARE_URL, EMAIL, EMOTICON, PATH, FLAG, PACKAGE, VERSION, _PROSE)
    return regex.compile("\n|".join((*placeholders, *markers, *kinds)), regex.VERBOSE)
