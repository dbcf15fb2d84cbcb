"""What chat holds that must not be split. The patterns are in verbose syntax.

Time must stay linear, so a repeat that can run far and then fail is bounded or possessive.
"""

UNKNOWN_WORDS = ("<unk>", "<UNK>", "[UNK]")
"""How models, and corpora made for them, write a word that their vocabulary lacks."""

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

SHORTCODE = r"(?: : (?: [A-Za-z][\w+-]{1,59}+ | \d{1,3}+[a-z_][\w-]{0,59}+ | [+-]1 | 100 ) : )"
"""An emoji by its name, as in `:blush:`."""

_PICTURE = r"""
    [\p{Extended_Pictographic}\p{Emoji_Modifier}]
    [\ufe0e\ufe0f\u20e3\p{Emoji_Modifier}\U000E0020-\U000E007F]*+
"""
EMOJI = rf"""(?:
    \p{{Regional_Indicator}}{{2}} | [0-9\#*] \ufe0f? \u20e3 | {_PICTURE} (?: \u200d {_PICTURE} )*+
)"""
"""One emoji: a flag, a keycap, or pictures with their skin tones and the joiners between them."""

SYMBOL = r"(?: \S \p{M}*+ )"
