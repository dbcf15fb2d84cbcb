"""A plan in its short spelling, as in `[present install firefox cmd] run apt install firefox`."""

import re
from collections.abc import Iterable
from functools import lru_cache

from coarsen.packing.template import Turn
from coarsen.store.manifest import Stream

_PLANNED = re.compile(r"\s*\[([^\[\]\n]*)\] ?(.*)", re.DOTALL)
_NO_BRACKETS = str.maketrans("[]", "()")


def spell_plan(sequences: Iterable[Iterable[str]], stream: Stream) -> str:
    """Join the coarse sequences of a reply's utterances: no suffix, no "none" and no repeat."""
    shorten = _shortener(stream)
    words = dict.fromkeys([shorten[token] for sequence in sequences for token in sequence])
    return " ".join(filter(None, words))


def with_plan(role: str, content: str, plan: str) -> Turn:
    """An empty plan keeps its brackets, or a reply that opens with one would pass for a plan."""
    opening = f"[{' '.join(plan.translate(_NO_BRACKETS).split())}]"
    return Turn(role, f"{opening} {content}", len(opening))


def split_plan(output: str) -> tuple[str | None, str]:
    """Split what a model trained with plans wrote into its plan and its reply.

    Args:
        output: The new tokens, decoded without the special ones.

    Returns:
        The plan without its brackets, or None if the output opens with no whole plan; and the
        reply.
    """
    match = _PLANNED.fullmatch(output)
    return (match[1], match[2]) if match else (None, output)


class _Shortener(dict[str, str]):
    def __init__(self, stream: Stream) -> None:
        super().__init__(dict.fromkeys(stream.empty_tokens, ""))
        self._suffixes = stream.suffixes

    def __missing__(self, token: str) -> str:
        suffix = next((each for each in self._suffixes if token.endswith(each)), "")
        short = token.removesuffix(suffix)
        if suffix:  # Those are few, where a stream of nouns has no end.
            self[token] = short
        return short


_shortener = lru_cache(8)(_Shortener)
