"""Tokenize, tag and extract a batch of utterances, with one tagging pass for every scheme."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from coarsen.annotation.lexicon import Lexicon, load_lexicon
from coarsen.annotation.schemes import OWN_TOKENS, Coarse
from coarsen.annotation.schemes.activity_entity import ActivityEntityScheme
from coarsen.annotation.schemes.noun import NounScheme
from coarsen.annotation.schemes.rules_2016 import Rules2016
from coarsen.annotation.tagging import Tagger, Tags
from coarsen.annotation.tokenizers import Tokenizer, Tokens
from coarsen.core.corpora import corpus_named
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath

_latest = threading.local()


@dataclass(frozen=True)
class Settings:
    corpus: str = "ubuntu"
    tokenizer: str = "chat"
    tagger: str = "builtin"
    lexicon: StrPath | None = None


@dataclass(frozen=True)
class Annotation:
    tokens: Tokens
    tags: Tags
    coarse: dict[str, Coarse]


class Scheme(Protocol):
    def extract(self, tokens: Tokens, tags: Tags) -> Coarse: ...


class Annotator:
    """Loads each part when it is first needed, so that tokenizing does not pay for a tagger."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.corpus = corpus_named(settings.corpus)
        self.schemes = self.corpus.schemes if settings.lexicon is None else tuple(OWN_TOKENS)
        self.tokenize = Tokenizer(settings.tokenizer, self.corpus)

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger(self.settings.tagger)

    @cached_property
    def lexicon(self) -> Lexicon:
        return load_lexicon(self.settings.lexicon)

    def annotate(self, texts: Sequence[str], schemes: Sequence[str] = ()) -> Annotation:
        extractors = {name: self._scheme_named(name) for name in schemes}
        tokens = self.tokenize(texts)
        tags = self._tag(tokens)
        coarse = {name: scheme.extract(tokens, tags) for name, scheme in extractors.items()}
        return Annotation(tokens, tags, coarse)

    def _tag(self, tokens: Tokens) -> Tags:
        if self.settings.lexicon is not None and isinstance(self._activity_entity, Rules2016):
            return self._activity_entity.tag(tokens, self.tagger)
        return self.tagger.tag(tokens)

    def _scheme_named(self, name: str) -> Scheme:
        if name not in OWN_TOKENS:
            raise CoarsenError(
                f"There is no scheme {name!r}. Choose from: {', '.join(OWN_TOKENS)}."
            )
        if name not in self.schemes:
            raise CoarsenError(
                f"The {name} scheme on Twitter needs a --lexicon for that domain: the built-in one "
                "is about Linux. Make one with `coarsen lexicon mine`, or use --scheme noun."
            )
        return self._noun if name == "noun" else self._activity_entity

    @cached_property
    def _noun(self) -> Scheme:
        return NounScheme(self.corpus)

    @cached_property
    def _activity_entity(self) -> Scheme:
        rules = Rules2016 if self.lexicon.rules == "2016" else ActivityEntityScheme
        return rules(self.lexicon)


def annotator_for(settings: Settings) -> Annotator:
    """This thread's annotator, whose caches outlive a task. An edited lexicon gets a new one."""
    files = () if settings.lexicon is None else sorted(Path(settings.lexicon).glob("*.t*"))
    key = settings, [path.read_bytes() for path in files if path.is_file()]
    if getattr(_latest, "key", None) != key:
        _latest.annotator, _latest.key = Annotator(settings), key
    annotator: Annotator = _latest.annotator
    return annotator
