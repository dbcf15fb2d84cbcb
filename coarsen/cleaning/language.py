"""`--language`: leave out the dialogues that py3langid is sure are in another language.

It is shown only ordinary words, since paths, commands and placeholders are in no language. Chat is
short and misspelt, so the wanted language need not come first: it must only have a fair chance.
"""

import re
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Messages
from coarsen.core.ragged import split
from coarsen.core.report import Report

OTHER_LANGUAGE = "dialogues in another language"

_PLAIN_WORD = r"(?<!\S)[^\s\d/\\_@#<>=|~$:.-]++(?=[:.]*+(?!\S))"
_OTHER_SCRIPT = r"[\u0370-\u1dff\u3040-\ud7af]++"  # Some are written without spaces.
_WORD = re.compile(f"{_PLAIN_WORD}|{_OTHER_SCRIPT}")
_MOST_WORDS = 400
_FEWEST_BYTES = 30
"""Of UTF-8, since a Chinese character says about as much as three letters."""
_LEAST_CHANCE = 0.02
"""As a share of the likeliest language's."""
_NO_LANGUAGE = "zxx"


class LanguageFilter:
    def __init__(self, code: str) -> None:
        self._code = code.lower()
        if self._code not in (known := _identifier().labels):
            raise CoarsenError(
                f"--language has no code {code!r}. Choose from: {', '.join(sorted(known))}."
            )

    def __call__(self, messages: Messages, report: Report) -> Messages:
        is_other = list(map(self._is_other, split(messages.bodies, messages.offsets)))
        return report.drop_dialogues(OTHER_LANGUAGE, messages, np.array(is_other))

    def _is_other(self, texts: list[str]) -> bool:
        words = islice(_WORD.finditer(" ".join(texts)), _MOST_WORDS)
        text = " ".join(word[0] for word in words)[: 10 * _MOST_WORDS].lower()
        if sum(map(len, set(text.encode(errors="replace").split()))) < _FEWEST_BYTES:
            return False
        ranking = _identifier().rank(text)
        likeliest, chance = ranking[0]
        return bool(
            likeliest != _NO_LANGUAGE and dict(ranking)[self._code] < _LEAST_CHANCE * chance
        )


@cache
def _identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
