"""Twitter normalization, the step before the `chat` or `moses` tokenizer."""

import html
from collections.abc import Sequence
from functools import lru_cache

import regex

from coarsen.annotation.tokenizers import patterns
from coarsen.annotation.tokenizers.repairs import repair, without_styles
from coarsen.annotation.tokenizers.tokenizer import ChunkRules
from coarsen.core.corpora import TWITTER

# Only a whole entity is decoded: html.unescape alone would turn "rock&not" into "rock¬".
_ENTITY = regex.compile(r"&(?:\w{2,31}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_UNKNOWN = patterns.UNKNOWN_WORDS[0]
_PLACEHOLDER = "|".join(map(regex.escape, (*TWITTER.placeholders, _UNKNOWN)))
_PART = regex.compile(
    rf"""
      (?P<placeholder> {_PLACEHOLDER} )
    | (?P<url> {patterns.URL} | {patterns.BARE_URL} )
    | (?P<cont> \(cont\) )
    | (?P<heart> <3++(?!\d) | (?: [♥♡❤] [\ufe0e\ufe0f]?+ (?!\u200d) )++ )
    | (?P<emoji> {patterns.EMOJI} )
    | (?P<at> (?<!\w) @\w++ )
    | (?P<emoticon> {patterns.EMOTICON} )
    | (?P<number> \d{{1,30}}+ (?: [.,:/-]\d{{1,30}}+ ){{0,9}}+ (?!\w) )
    | (?P<word> \w++ (?: [.-]\w++ )*+ )
    | (?P<space> (?<!\w) \#(?=\w) | (?<=\w) \#(?=\p{{L}}) | [][(){{}}] )
    | (?P<run> [!?]{{2,}}+ | (?P<sign> (?!_)\p{{P}} ) (?P=sign)++ )
    """,
    regex.VERBOSE,
)
# Ⓜ is the one emoji that has a lower case.
_SPELLINGS = (("’", "'"), ("…", " . "), ("[unk]", _UNKNOWN), ("ⓜ", "Ⓜ"))
_LONGEST_CACHED_CHUNK = 100


class NormalizingRules:
    signs: bytes | None = None

    def __init__(self, rules: ChunkRules) -> None:
        self._rules = rules

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        return self._rules.prepare(list(map(normalize, without_styles(texts))))

    def split(self, chunks: list[str]) -> list[list[str]]:
        return self._rules.split(chunks)


def normalize(text: str) -> str:
    """Lower the text, put placeholders in, drop brackets and collapse runs of punctuation."""
    chunks = text.split()
    is_short = len(text) <= _LONGEST_CACHED_CHUNK
    is_cacheable = is_short or max(map(len, chunks), default=0) <= _LONGEST_CACHED_CHUNK
    return " ".join(map(_cached_chunk if is_cacheable else _normalize_chunk, chunks))


def _normalize_chunk(chunk: str) -> str:
    if chunk.isalpha():
        return chunk.lower()
    decoded = _ENTITY.sub(lambda entity: html.unescape(entity[0]), chunk)
    text = repair(decoded).lower()  # Capitals tell where a sentence starts, so they go last.
    for spelling, plain in _SPELLINGS:
        text = text.replace(spelling, plain)
    return _PART.sub(_rewrite, text)


_cached_chunk = lru_cache(maxsize=1 << 17)(_normalize_chunk)


def _rewrite(part: regex.Match[str]) -> str:
    match part.lastgroup:
        case "word" | "emoji":
            return part[0]
        case "placeholder" | "emoticon":
            return f" {part[0]} "
        case "space":
            return " "
        case "run":
            return f" {part[0][0]} "
        case placeholder:
            return f" <{placeholder}> "
