"""Keep each match of some patterns as one token, whatever the tokenizer.

A text is cut at its matches. The stretches between them are tokenized as if they were texts of
their own, and the matches are then put back between their tokens.
"""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from coarsen.annotation.tokenizers.tokens import Tokens
from coarsen.core.errors import CoarsenError

_BRACKETED_NAME = re.compile(r"\[+\w[\w ]*\w\]+")
_NESTED_SET = re.compile(r"(?<!\\)\[\[")


class Protected:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = list(map(_compile, patterns))

    def tokenize(self, texts: Sequence[str], tokenize: Callable[[Sequence[str]], Tokens]) -> Tokens:
        stretches: list[str] = []
        matches: list[str] = []
        first_stretches, before_matches = [], []
        for text in texts:
            first_stretches.append(len(stretches))
            done = 0
            for start, end in self._spans(text):
                before_matches.append(len(stretches))
                stretches.append(text[done:start])
                # With a space in it, a token would be two in the text forms.
                matches.append("_".join(text[start:end].split()))
                done = end
            stretches.append(text[done:])

        tokens = tokenize(stretches)
        firsts = np.array([*first_stretches, len(stretches)])
        ends = tokens.offsets[1:][before_matches]
        ids = np.insert(tokens.ids, ends, tokens.table.encode(matches))
        # Each text has one stretch more than it has matches.
        return Tokens(tokens.table, ids, tokens.offsets[firsts] + firsts - np.arange(len(firsts)))

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where the matches are. Of two that overlap the earlier wins, and then the longer."""
        found = [match for pattern in self._patterns for match in pattern.finditer(text)]
        done = 0
        for match in sorted(found, key=_earliest_then_longest):
            if match.start() >= done and match[0].strip():
                done = match.end()
                yield match.span()


def _earliest_then_longest(match: re.Match[str]) -> tuple[int, int]:
    return match.start(), -match.end()


def _compile(pattern: str) -> re.Pattern[str]:
    start = f"--protect {pattern!r}"
    if _BRACKETED_NAME.fullmatch(pattern):
        literal = pattern.replace("[", r"\[").replace("]", r"\]")
        raise CoarsenError(
            f"{start} matches each single letter between its brackets, which would cut words "
            f"apart. To match the brackets themselves, write '{literal}'."
        )
    try:
        if _NESTED_SET.search(pattern):  # `re` only warns, and reads it as nobody means it.
            raise re.error("nested set")
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise CoarsenError(
            f"{start} is not a regular expression that Python's re takes: {error}. "
            "Put a backslash before a sign that stands for itself."
        ) from None
    if compiled.fullmatch(""):
        raise CoarsenError(f"{start} matches empty text. Make it need one character or more.")
    return compiled
