"""Tokenize, tag and extract a batch of utterances, with one tagging pass for every scheme."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

from coarsen.annotation.lexicon import Lexicon, load_lexicon
from coarsen.annotation.nicknames import Nicknames
from coarsen.annotation.schemes import Coarse
from coarsen.annotation.schemes.registry import BUILT_IN, Scheme, SchemeEntry, find_scheme
from coarsen.annotation.schemes.rules_2016 import Rules2016
from coarsen.annotation.schemes.user import SchemeFailure, UserScheme
from coarsen.annotation.tagging import Tagger, Tags
from coarsen.annotation.tagging.tagger import with_known_placeholders
from coarsen.annotation.tokenizers import Tokenizer, Tokens
from coarsen.core.corpora import MASKS, UBUNTU, corpus_named
from coarsen.core.dialogue import Details, Dialogue
from coarsen.core.errors import CoarsenError
from coarsen.core.settings import Settings

_latest = threading.local()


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
        masks = ["|".join(map(re.escape, MASKS.values()))] if settings.mask else []
        self.tokenize = Tokenizer(settings.tokenizer, self.corpus, [*settings.protect, *masks])
        self.entries = [find_scheme(spec) for spec in settings.scheme or self._default_schemes()]
        self.schemes = tuple(entry.name for entry in self.entries)
        self._made: dict[str, Scheme | UserScheme] = {}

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
        """The annotation of utterances that each stand alone."""
        return self._annotate(texts, schemes, None)

    def annotate_dialogues(
        self, dialogues: Sequence[Dialogue], schemes: Sequence[str] = ()
    ) -> Annotation:
        """The annotation of the dialogues' utterances, end to end."""
        try:
            return self._annotate(bodies_of(dialogues), schemes, dialogues)
        except SchemeFailure as failure:
            place = _place_of(failure.utterance, dialogues)
            raise CoarsenError(f"{place}: {failure}") from failure.__cause__

    def _annotate(
        self, texts: Sequence[str], names: Sequence[str], dialogues: Sequence[Dialogue] | None
    ) -> Annotation:
        schemes = {name: self._scheme_named(name) for name in names}
        tokens = self.tokenize(texts)
        tags = self._tag(tokens)
        without_nicknames = cache(lambda: self.nicknames.hide(tokens, tags, dialogues))

        def extract(scheme: Scheme | UserScheme) -> Coarse:
            if isinstance(scheme, UserScheme):
                return scheme.extract(texts, tokens, tags)
            # Published scores depend on the 2016 rules seeing every word.
            is_2016 = isinstance(scheme, Rules2016)
            return scheme.extract(tokens if is_2016 else without_nicknames(), tags)

        return Annotation(tokens, tags, {name: extract(each) for name, each in schemes.items()})

    def _default_schemes(self) -> list[str]:
        """The corpus's own, and with a lexicon those that need one."""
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

    def _scheme_named(self, name: str) -> Scheme | UserScheme:
        if name not in self._made:
            entry = next((each for each in self.entries if each.name == name), None)
            self._made[name] = self._make(entry or find_scheme(name))
        return self._made[name]

    def _make(self, entry: SchemeEntry) -> Scheme | UserScheme:
        lacks_lexicon = self.settings.lexicon is None and entry.name not in self.corpus.schemes
        if entry.needs_lexicon and lacks_lexicon:
            raise CoarsenError(
                f"The {entry.name} scheme on the {self.corpus.name} corpus needs a --lexicon for "
                "that domain: the built-in one is about Linux. Make one with "
                "`coarsen lexicon mine`, or use --scheme keywords."
            )
        return entry.make(self)


def bodies_of(dialogues: Sequence[Dialogue]) -> list[str]:
    return list(chain.from_iterable([dialogue.bodies for dialogue in dialogues]))


def _place_of(utterance: int, dialogues: Sequence[Dialogue]) -> str:
    """The file and record of an utterance, given its number in the batch."""
    places = [(dialogue, number) for dialogue in dialogues for number in range(len(dialogue.texts))]
    dialogue, number = places[utterance]
    details = dialogue.details[number] if dialogue.details else Details()
    if details.record is not None:
        return f"{details.source or dialogue.source}, record {details.record}"
    return f"{dialogue.source}, record {dialogue.record}, utterance {number + 1}"


def annotator_for(settings: Settings) -> Annotator:
    """This thread's annotator, whose caches outlive a task. An edited lexicon gets a new one."""
    files = () if settings.lexicon is None else sorted(Path(settings.lexicon).glob("*.t*"))
    key = settings, [path.read_bytes() for path in files if path.is_file()]
    if getattr(_latest, "key", None) != key:
        _latest.annotator, _latest.key = Annotator(settings), key
    annotator: Annotator = _latest.annotator
    return annotator
