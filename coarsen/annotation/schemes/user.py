"""Run a user's function as a scheme: call it for each utterance, and check its answer."""

from collections.abc import Sequence
from operator import index
from typing import Any, NamedTuple

from coarsen.annotation.schemes.coarse import Coarse
from coarsen.annotation.tagging import TAGS, Tags
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.errors import CoarsenError
from coarsen.core.plugins import Plugin, describe_error
from coarsen.core.ragged import split, strings
from coarsen.core.terminal import quoted

_FORM = 'Return a list of pairs of a coarse token and its positions, as in [("greeting", [0])]'


class Tagged(NamedTuple):
    """What a user's scheme is given."""

    text: str
    tokens: list[str]
    tags: list[str]


class SchemeFailure(CoarsenError):
    """A user's scheme failed. The caller knows where the utterance came from, and adds that."""

    utterance = 0
    """Its number in the batch."""


class _WrongAnswer(Exception):
    pass


class UserScheme:
    def __init__(self, plugin: Plugin) -> None:
        self._name, self._function = plugin.name, plugin.function

    def extract(self, texts: Sequence[str], tokens: Tokens, tags: Tags) -> Coarse:
        tag_lists = split(strings(TAGS)[tags].tolist(), tokens.offsets)
        sequences, sources = [], []
        for number, utterance in enumerate(map(Tagged, texts, tokens.lists(), tag_lists)):
            size = len(utterance.tokens)  # Before the function can change the list.
            try:
                pairs = _check_answer(self._function(utterance), size)
            except _WrongAnswer as wrong:
                raise self._make_failure(number, f"gave {wrong}. {_FORM}") from None
            except (Exception, SystemExit) as error:
                raise self._make_failure(
                    number, f"raised {describe_error(error)}. Mend it"
                ) from error
            sequences.append([token for token, _ in pairs])
            sources.append([positions for _, positions in pairs])
        return Coarse.from_lists(sequences, sources)

    def _make_failure(self, number: int, fault: str) -> SchemeFailure:
        failure = SchemeFailure(f"the scheme {self._name} {fault}.")
        failure.utterance = number
        return failure


def _check_answer(answer: Any, size: int) -> list[tuple[str, list[int]]]:
    if isinstance(answer, str | dict | set) or not hasattr(answer, "__iter__"):
        raise _WrongAnswer(quoted(answer))
    return [_check_pair(pair, size) for pair in answer]


def _check_pair(pair: Any, size: int) -> tuple[str, list[int]]:
    try:
        token, given = pair
        positions = list(map(index, given))
    except (TypeError, ValueError):
        raise _WrongAnswer(quoted(pair)) from None
    # With a space in it, a token would be two in the text forms.
    if not isinstance(token, str) or token.split() != [token]:
        raise _WrongAnswer(f"the token {quoted(token)}, which is not one word of text")
    token.encode()  # Half a character cannot be stored.
    if positions and not 0 <= min(positions) <= max(positions) < size:
        raise _WrongAnswer(f"the positions {quoted(positions)} for an utterance of {size} tokens")
    return token, positions
