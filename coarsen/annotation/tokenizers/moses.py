"""The `moses` tokenizer: token for token what sacremoses gives, but chunk by chunk.

The rules look outside a chunk in few ways. `prepare` writes that context into the chunk as a
control character, which Moses would have dropped and so no text still holds.
"""

import re
from collections.abc import Sequence

from sacremoses import MosesTokenizer

from coarsen.core.corpora import Corpus

_BETWEEN, _SHARED_SPACE, _BEFORE_LOWER, _BEFORE_DIGIT, _LINE_EDGE = "\0\1\2\3\4"
_FOLLOWERS = {_BEFORE_LOWER: " a", _BEFORE_DIGIT: " 0"}
_CONTEXTS = (
    (re.compile(r"[\x00-\x09\x0b-\x1f]"), ""),
    # A rule that splits off one quote uses up the space that the next quote's rule would need.
    (re.compile(r"' (?=')"), "'" + _SHARED_SPACE),
    (re.compile(rf"\.(?= ++[{MosesTokenizer.IsLower}])"), "." + _BEFORE_LOWER),
    (re.compile(r"\.(?= ++[0-9])"), "." + _BEFORE_DIGIT),
    (re.compile(r"\n *+(?=[',])"), "\n" + _LINE_EDGE),
    (re.compile(r"([',]) *+(?=\n)"), r"\1" + _LINE_EDGE),
)
# Only quotes, commas and full stops that end a word have rules. Any other sign is just split off.
_NEEDS_RULES = re.compile(r"[^!-~]|'|,.|\.(?![A-Za-z0-9])|DOTMULTI")
_WORD_OR_SIGN = re.compile(r"[A-Za-z0-9.`-]+|.")
_LOWER, _LETTERS = frozenset(MosesTokenizer.IsLower), frozenset(MosesTokenizer.IsAlpha)


class _Moses(MosesTokenizer):  # type: ignore[misc]
    """Gives the same tokens, without rebuilding a set of the alphabet at each full stop."""

    ASCII_JUNK = re.compile(r"\A(?!)"), ""  # `prepare` has dropped it, and _BETWEEN must stay.
    MULTIDOT_MARKER = re.compile(r"DOT(?<!DOTDOT)(?:DOT)*+MULTI")  # The original is quadratic.

    def islower(self, text: str) -> bool:
        return _LOWER.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not _LETTERS.isdisjoint(text)


class MosesRules:
    signs: bytes | None = None

    def __init__(self, corpus: Corpus) -> None:
        self._moses = _Moses(lang="en")
        self._placeholders = corpus.placeholders

    def prepare(self, texts: Sequence[str]) -> Sequence[str]:
        lines = "\n".join(["", *(" ".join(text.split()) for text in texts), ""])
        for placeholder in self._placeholders:
            lines = lines.replace(placeholder, f" {placeholder} ")
        for pattern, replacement in _CONTEXTS:
            lines = pattern.sub(replacement, lines)
        return lines.split("\n")[1:-1]

    def split(self, chunks: list[str]) -> list[list[str]]:
        unsettled = list(filter(_NEEDS_RULES.search, chunks))
        inner = [chunk for chunk in unsettled if _LINE_EDGE not in chunk]
        tokens = dict(zip(inner, self._tokenize(inner), strict=True))
        for chunk in unsettled:
            if _LINE_EDGE in chunk:
                [tokens[chunk]] = self._tokenize([chunk])
        tokens |= {placeholder: [placeholder] for placeholder in self._placeholders}
        return [tokens.get(chunk) or _WORD_OR_SIGN.findall(chunk) for chunk in chunks]

    def _tokenize(self, chunks: list[str]) -> list[list[str]]:
        """One call for all the chunks, since a call costs more than a chunk does."""
        if not chunks:
            return []
        starts_line, ends_line = chunks[0][0] == _LINE_EDGE, chunks[-1][-1] == _LINE_EDGE
        before, after = [""] * (not starts_line), [""] * (not ends_line)
        line = f" {_BETWEEN} ".join(before + chunks + after)
        for mark, text in {**_FOLLOWERS, _SHARED_SPACE: " ", _LINE_EDGE: ""}.items():
            line = line.replace(mark, text)
        results = self._moses.tokenize(line, escape=False, return_str=True).split(_BETWEEN)
        return [
            result.split()[: -1 if chunk[-1] in _FOLLOWERS else None]
            for chunk, result in zip(chunks, results[len(before) :], strict=False)
        ]
