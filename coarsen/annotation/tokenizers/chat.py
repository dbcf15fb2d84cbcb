"""The `chat` tokenizer: Moses's rules, except that technical words and emoticons stay whole."""

import re
from collections.abc import Sequence

import regex

from coarsen.annotation.tokenizers import patterns
from coarsen.annotation.tokenizers.repairs import STYLES, repair, separate_words, without_styles
from coarsen.core.corpora import Corpus

_ABBREVIATION = (
    r"(?: (?: \p{L}\. ){2,9} | (?: [Mm]rs? | Ms | [Dd]r | Prof | St | vs )\. ) (?![\w.])"
)
_CLITIC = r"""
    (?<=\p{L}) ['’`´] \p{L}[\w-]*+                             # doesn 't
  | (?: (?<=[\d*>]) | (?<=UNK\]) ) ['’] s\b
  | (?<!\S) (?i: n['’]t | ['’] (?: [stmd] | re | ve | ll ) ) (?![\w'’])    # already split
"""
# Moses leaves a full stop on its word before a lower-case word. Chat is seldom capitalized, and
# "firefox." is in no lexicon, so here only an abbreviation keeps it.
_WORD = r"\.? [\w-]++ (?: (?: \. | (?<=\d),(?=\d) ) [\w-]++ )*+"
_PROSE = "\n|".join((_ABBREVIATION, _CLITIC, r"\.\.++", _WORD, patterns.SYMBOL))

# Trying these first spares the other kinds, none of which can begin so.
_PLAIN = r"""[A-Za-z]++ (?![^ ,?!")\]]) | [,?!")\]]"""

# Each kind of token other than prose holds one of these. Most chunks have none.
_NOT_PROSE = re.compile(r"[/\\@+#*<>^=[]|[:;].|\(-?[:;]|-\)|\d\.\d|__|(?i:www)\.")


def _token_pattern(corpus: Corpus) -> str:
    """Return a pattern that matches one token. The first kind that fits wins."""
    kinds = (
        *map(regex.escape, (*corpus.placeholders, *patterns.UNKNOWN_WORDS)),
        *(r"\\?" + regex.escape(marker) + r"(?!\w)" for marker in corpus.markers),
        patterns.URL,
        patterns.BARE_URL,
        patterns.EMAIL,
        rf"(?<![\w:/=]) {patterns.SHORTCODE} (?![\w:/])",
        patterns.EMOTICON,
        patterns.PATH,
        patterns.FLAG,
        patterns.PACKAGE,
        patterns.VERSION,
        _PROSE,
    )
    return "\n|".join(kinds)


def _for_ascii(pattern: str) -> re.Pattern[str]:
    """Compile a pattern without its Unicode classes, for `re`, which is three times faster."""
    plain = pattern.replace(patterns.SYMBOL, r"\S").replace(r"\p{L}", "[A-Za-z]")
    return re.compile(plain, re.VERBOSE | re.ASCII)


class ChatRules:
    signs: bytes | None = STYLES.encode()

    def __init__(self, corpus: Corpus) -> None:
        token = _token_pattern(corpus)
        self._token = regex.compile(f"{patterns.EMOJI} | {token}", regex.VERBOSE)
        self._ascii_token, self._ascii_prose = (
            _for_ascii(f"{_PLAIN} | {pattern}") for pattern in (token, _PROSE)
        )

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        return without_styles(texts)

    def split(self, chunks: list[str]) -> list[list[str]]:
        return list(map(self._split, chunks))

    def _split(self, chunk: str) -> list[str]:
        if not (chunk.isascii() and chunk.isprintable()):
            return self._token.findall(repair(chunk))
        # The rest are short cuts, which give the same tokens.
        if chunk.isalnum():
            return [chunk]
        if chunk[-1] in ",?!:" and chunk[:-1].isalnum():
            return [chunk[:-1], chunk[-1]]
        pattern = self._ascii_token if _NOT_PROSE.search(chunk) else self._ascii_prose
        return pattern.findall(separate_words(chunk))
