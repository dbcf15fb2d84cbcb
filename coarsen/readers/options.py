"""How the input is to be read."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from coarsen.core.corpora import CORPORA
from coarsen.core.errors import CoarsenError

FORMATS = (
    "lines",
    "blocks",
    "dailydialog",
    "messages",
    "ubuntu-v2",
    "ubuntu-raw",
    "ubuntu-kaggle",
    "twcs",
    "twitter-v1",
    "twitter-v2",
)
CHAINS = ("all", "longest")


@dataclass(frozen=True)
class ReadOptions:
    """A `format` or `corpus` of None is found from the input."""

    format: str | None = None
    corpus: str | None = None
    encoding: str = "utf-8"
    skip_bad: bool = False
    chains: str = "all"

    def __post_init__(self) -> None:
        if self.format is not None:
            _check_choice("format", self.format, FORMATS)
        if self.corpus is not None:
            _check_choice("corpus", self.corpus, tuple(CORPORA))
        _check_choice("choice of chains", self.chains, CHAINS)
        _check_encoding(self.encoding)
        if not isinstance(self.skip_bad, bool):
            raise CoarsenError(f"skip_bad is {self.skip_bad!r}. Give True or False.")


def _check_choice(what: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise CoarsenError(f"There is no {what} {value!r}. Choose from: {', '.join(choices)}.")


def _check_encoding(name: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), name or "")
    except (LookupError, TypeError, ValueError):
        raise CoarsenError(
            f"There is no text encoding {name!r}. Name one such as utf-8, utf-16 or cp1252."
        ) from None
