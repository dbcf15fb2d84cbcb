"""`--language`: leave out the dialogues that py3langid is sure are in another language.

It is shown only ordinary words, since paths, commands and placeholders are in no language. Chat is
short and misspelt, so the wanted language need not come first: it must only have a fair chance.

A quoted error can outweigh all the words around it. So before a dialogue goes, each message is
searched for stretches of the two languages, to see which of them the speakers themselves use.
"""

import re
from functools import cache, lru_cache
from itertools import accumulate, chain, islice
from math import log
from typing import Any

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import SYSTEM, TOOL, Messages
from coarsen.core.ragged import split
from coarsen.core.report import Report

OTHER_LANGUAGE = "dialogues in another language"

_PLAIN_WORD = r"(?<!\S)[^\s\d/\\_@#<>=|~$:.-]++(?=[:.]*+(?!\S))"
_OTHER_SCRIPT = r"[\u0370-\u1dff\u3040-\ud7af]++"  # Some are written without spaces.
_WORD = re.compile(f"{_PLAIN_WORD}|{_OTHER_SCRIPT}")
_QUOTE = re.compile(r'```(?s:.*?)```|`[^`\n]++`|"[^"\n]++"|[“„«][^“„«”»\n]++[“”»]|(?m:^>.*)')
_MOST_WORDS = 400
_FEWEST_BYTES = 30
"""Of UTF-8, since a Chinese character says about as much as three letters."""
_LEAST_CHANCE = 0.02
"""As a share of the likeliest language's."""
_NO_LANGUAGE = "zxx"
_MOST_OF_A_WORD, _STRETCH = 1.5, 2.5
"""In log odds: the most that one word tells of its language, and how much a stretch needs."""


class LanguageFilter:
    def __init__(self, code: str) -> None:
        self._code = code.lower()
        if self._code not in (known := _load_identifier().labels):
            raise CoarsenError(
                f"--language has no code {code!r}. Choose from: {', '.join(sorted(known))}."
            )

    def __call__(self, messages: Messages, report: Report) -> Messages:
        # A system prompt or a tool's output is not what the speakers say.
        pairs = zip(messages.bodies, messages.values("role"), strict=True)
        texts = ["" if role in (SYSTEM, TOOL) else text for text, role in pairs]
        is_other = list(map(self._is_other, split(texts, messages.offsets)))
        return report.drop_dialogues(OTHER_LANGUAGE, messages, np.array(is_other))

    def _is_other(self, texts: list[str]) -> bool:
        text = " ".join(_find_words(" ".join(texts)))[: 10 * _MOST_WORDS]
        if sum(map(len, set(text.encode(errors="replace").split()))) < _FEWEST_BYTES:
            return False
        ranking = _load_identifier().rank(text)
        likeliest, chance = ranking[0]
        if likeliest == _NO_LANGUAGE or dict(ranking)[self._code] >= _LEAST_CHANCE * chance:
            return False
        return not self._only_quotes(likeliest, texts)

    def _only_quotes(self, other: str, texts: list[str]) -> bool:
        """Return whether more messages use the wanted language than the other.

        Among equally many, the dialogue's first words decide.
        """
        own = (_find_words(_QUOTE.sub(" ", text)) for text in texts[:_MOST_WORDS])
        weighed = [[_weigh_word(word[:40], self._code, other) for word in each] for each in own]
        wanted = sum(map(_has_stretch, weighed))
        foreign = sum(_has_stretch([-odds for odds in each]) for each in weighed)
        opening = sum(islice(chain.from_iterable(weighed), 2))
        return wanted > foreign or (wanted == foreign > 0 and opening > 0)


def _has_stretch(odds: list[float]) -> bool:
    """Return whether some run of words is, taken together, clearly of one language."""
    return max(accumulate(odds, lambda run, each: max(run + each, 0), initial=0.0)) >= _STRETCH


def _find_words(text: str) -> list[str]:
    return [word[0].lower() for word in islice(_WORD.finditer(text), _MOST_WORDS)]


@lru_cache(maxsize=100_000)
def _weigh_word(word: str, wanted: str, other: str) -> float:
    """Return the log odds that a word is of the wanted language, and not of the other."""
    chances = dict(_load_identifier().rank(f" {word} "))
    odds = log((chances[wanted] + 1e-30) / (chances[other] + 1e-30))
    most = _MOST_OF_A_WORD * max(len(word.encode(errors="replace")) // 12, 1)
    # Beside Chinese, `linux` would count as English, though it is no likelier there than in Dutch.
    typicality = min(2 * chances[wanted] / max(chances.values()), 1)
    return float(min(max(odds, -most), most * typicality))


@cache
def _load_identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
