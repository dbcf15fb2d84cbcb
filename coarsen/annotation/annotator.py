"""Tokenize, tag and extract a batch of utterances, with one tagging pass for every scheme."""

import gc
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from coarsen.annotation.lexicon import Lexicon, load_lexicon
from coarsen.annotation.nicknames import Nicknames
from coarsen.annotation.schemes.coarse import Coarse
from coarsen.annotation.schemes.registry import (
    BUILT_IN,
    AnyScheme,
    SchemeEntry,
    add_topics,
    find_scheme,
)
from coarsen.annotation.schemes.rules_2016 import Rules2016
from coarsen.annotation.schemes.topic import TopicScheme
from coarsen.annotation.schemes.user import SchemeFailure, UserScheme
from coarsen.annotation.signatures import hide_signatures
from coarsen.annotation.tagging import Tagger, Tags
from coarsen.annotation.tagging.tagger import with_known_placeholders
from coarsen.annotation.tokenizers import Tokenizer, Tokens
from coarsen.annotation.topics.folder import CENTRES
from coarsen.core.corpora import PLACEHOLDER_PATTERN, UBUNTU, corpus_named
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import Messages
from coarsen.core.settings import Settings

_latest = threading.local()
_FEW_STRINGS = 100_000


@dataclass(frozen=True)
class Annotation:
    tokens: Tokens
    tags: Tags
    coarse: dict[str, Coarse]
    """By the scheme's name."""


class Annotator:
    """Loads each part when it is first needed, so that tokenizing does not pay for a tagger."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.corpus = corpus_named(settings.corpus or UBUNTU.name)
        masks = [PLACEHOLDER_PATTERN] if settings.mask else []
        self.tokenize = Tokenizer(settings.tokenizer, self.corpus, [*settings.protect, *masks])
        named = [find_scheme(spec) for spec in settings.scheme or self._default_schemes()]
        self.entries = add_topics(named, settings.topics)
        self.schemes = tuple(entry.name for entry in self.entries)
        self._made: dict[str, AnyScheme] = {}
        self._tokenized: tuple[Messages, Tokens] | None = None

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger(self.settings.tagger)

    @cached_property
    def lexicon(self) -> Lexicon:
        return load_lexicon(self.settings.lexicon)

    @cached_property
    def nicknames(self) -> Nicknames:
        return Nicknames(self.corpus, self.lexicon)

    def annotate(self, texts: Sequence[str], schemes: Sequence[str] = ()) -> Annotation:
        """Annotate utterances that each stand alone."""
        return self._annotate(texts, self.tokenize(texts), schemes)

    def tokens_of(self, messages: Messages) -> Tokens:
        """Tokenize a batch. The last one is remembered, since filters and copies ask for it too."""
        if not self._tokenized or self._tokenized[0] is not messages:
            self._tokenized = messages, self.tokenize.tokenize_column(messages.body_column())
        return self._tokenized[1]

    def annotate_dialogues(self, messages: Messages, schemes: Sequence[str] = ()) -> Annotation:
        """Annotate each row of a batch of dialogues."""
        try:
            return self._annotate(messages, self.tokens_of(messages), schemes)
        except SchemeFailure as failure:
            place = _place_of(failure.utterance, messages)
            raise CoarsenError(f"{place}: {failure}") from failure.__cause__

    def _annotate(
        self, said: Sequence[str] | Messages, tokens: Tokens, names: Sequence[str]
    ) -> Annotation:
        schemes = {name: self._scheme_named(name) for name in names}
        tags = self._tag(tokens)

        def texts() -> Sequence[str]:
            return said.bodies if isinstance(said, Messages) else said

        @cache
        def without_names() -> Tokens:
            hidden = self.nicknames.hide(tokens, tags, said if isinstance(said, Messages) else None)
            # Nobody signs in #ubuntu, and there a caret belongs to a pattern.
            return hidden if self.corpus == UBUNTU else hide_signatures(hidden)

        def extract(scheme: AnyScheme) -> Coarse:
            if isinstance(scheme, TopicScheme):
                return scheme.extract(texts())
            if isinstance(scheme, UserScheme):
                return scheme.extract(texts(), tokens, tags)
            # Published scores depend on the 2016 rules seeing every word.
            is_2016 = isinstance(scheme, Rules2016)
            return scheme.extract(tokens if is_2016 else without_names(), tags)

        return Annotation(tokens, tags, {name: extract(each) for name, each in schemes.items()})

    def _default_schemes(self) -> list[str]:
        """List the corpus's own, and with a lexicon those that need one."""
        has_lexicon = self.settings.lexicon is not None
        return [
            name
            for name, entry in BUILT_IN.items()
            if name in self.corpus.schemes or (has_lexicon and entry.needs_lexicon)
        ]

    def _tag(self, tokens: Tokens) -> Tags:
        if self.settings.mask or self.settings.protect:
            tokens = with_known_placeholders(tokens)
        if self.settings.lexicon is not None:
            scheme = self._scheme_named("activity-entity")
            if isinstance(scheme, Rules2016):
                return scheme.tag(tokens, self.tagger)
        return self.tagger.tag(tokens)

    def _scheme_named(self, name: str) -> AnyScheme:
        if name not in self._made:
            entry = next((each for each in self.entries if each.name == name), None)
            self._made[name] = self._make(entry or find_scheme(name))
        return self._made[name]

    def _make(self, entry: SchemeEntry) -> AnyScheme:
        lacks_lexicon = self.settings.lexicon is None and entry.name not in self.corpus.schemes
        if entry.needs_lexicon and lacks_lexicon:
            raise CoarsenError(
                f"The {entry.name} scheme on the {self.corpus.name} corpus needs a --lexicon for "
                "that domain: the built-in one is about Linux. Make one with "
                "`coarsen lexicon mine`, or use --scheme keywords."
            )
        return entry.make(self)


def _place_of(row: int, messages: Messages) -> str:
    """Return the file and record of an utterance, and its number if the record holds others."""
    owner = messages.owners[row]
    if len(set(messages.by_dialogue("own_record")[owner])) > 1:
        return f"{messages['own_source'][row]}, record {messages['own_record'][row]}"
    place = f"{messages['source'][row]}, record {messages['record'][row]}"
    return f"{place}, utterance {row - messages.offsets[owner] + 1}"


def annotator_for(settings: Settings) -> Annotator:
    """Return this thread's annotator, whose caches outlive a task unless its folders are edited."""
    folders = [Path(folder) for folder in (settings.lexicon, settings.topics) if folder is not None]
    files = sorted(p for f in folders for name in ("*.t*", CENTRES) for p in f.glob(name))
    key = settings, [path.read_bytes() for path in files if path.is_file()]
    if getattr(_latest, "key", None) != key:
        _latest.annotator, _latest.key = Annotator(settings), key
    annotator: Annotator = _latest.annotator
    return annotator


def release_annotator() -> None:
    """Free this thread's annotator if its caches are large, for work that needs the memory."""
    if getattr(_latest, "key", None) and _latest.annotator.tokenize.cached_strings > _FEW_STRINGS:
        _latest.annotator = _latest.key = None
        gc.collect()
