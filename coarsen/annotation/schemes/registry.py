"""The schemes by name. A built-in one is an entry here, and a user's gets one when it is named.

Each rule-based scheme is imported when it is made, so that a run loads only what it uses.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.coarse import (
    COMMAND,
    NO_ACTIVITY,
    NO_COMMAND,
    NO_KEYWORDS,
    NO_NOUNS,
    TENSE_TOKENS,
    Coarse,
)
from coarsen.annotation.schemes.topic import TopicScheme
from coarsen.annotation.schemes.user import UserScheme
from coarsen.annotation.tagging import Tags
from coarsen.annotation.tokenizers import Tokens
from coarsen.annotation.topics import ENDING, NO_TOPIC, TOPIC
from coarsen.annotation.topics.folder import load_topics
from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.plugins import Plugin, find_plugin, installed_names

ENTRY_POINTS = "coarsen.schemes"


class Scheme(Protocol):
    def extract(self, tokens: Tokens, tags: Tags) -> Coarse: ...


AnyScheme: TypeAlias = Scheme | TopicScheme | UserScheme


class Domain(Protocol):
    """What a scheme is made from. The lexicon is loaded only if it is asked for."""

    @property
    def corpus(self) -> Corpus: ...

    @property
    def lexicon(self) -> Lexicon: ...


@dataclass(frozen=True)
class SchemeEntry:
    name: str
    make: Callable[[Domain], AnyScheme]
    own_tokens: tuple[str, ...] = ()
    """Those that point back to no word. A vocabulary always holds them."""
    empty_tokens: tuple[str, ...] = ()
    """Those that say "none", which a short spelling leaves out."""
    suffixes: tuple[str, ...] = ()
    """The endings that tell a token's kind, which a short spelling leaves out."""
    closing: int = 0
    """How many tokens at a sequence's end are kept when a batch cuts it."""
    needs_lexicon: bool = False
    plugin: Plugin | None = None
    code: str | None = None
    """The SHA-256 of what the user gave: a function, or a folder of topics."""

    @property
    def spec(self) -> str | Plugin:
        """What finds this entry again in a worker."""
        return self.plugin or self.name


def _make_noun(domain: Domain) -> Scheme:
    from coarsen.annotation.schemes.noun import NounScheme

    return NounScheme(domain.corpus)


def _make_activity_entity(domain: Domain) -> Scheme:
    from coarsen.annotation.schemes.activity_entity import ActivityEntityScheme
    from coarsen.annotation.schemes.rules_2016 import Rules2016

    lexicon = domain.lexicon
    return Rules2016(lexicon) if lexicon.rules == "2016" else ActivityEntityScheme(lexicon)


def _make_keywords(domain: Domain) -> Scheme:
    from coarsen.annotation.schemes.keywords import KeywordsScheme

    return KeywordsScheme()


def _refuse_without_topics(*_: Domain) -> Scheme:
    raise CoarsenError("The topic scheme needs --topics DIR, a folder made by `coarsen topics`.")


BUILT_IN = {
    entry.name: entry
    for entry in (
        SchemeEntry(
            "noun",
            _make_noun,
            own_tokens=(*TENSE_TOKENS, NO_NOUNS),
            empty_tokens=(TENSE_TOKENS[0], NO_NOUNS),
            suffixes=("_tenses",),
        ),
        SchemeEntry(
            "activity-entity",
            _make_activity_entity,
            own_tokens=(*TENSE_TOKENS, NO_ACTIVITY, COMMAND, NO_COMMAND),
            empty_tokens=(TENSE_TOKENS[0], NO_ACTIVITY, NO_COMMAND),
            suffixes=("_tenses", "_activity", "_entity"),
            closing=1,
            needs_lexicon=True,
        ),
        SchemeEntry(
            "keywords",
            _make_keywords,
            own_tokens=(*TENSE_TOKENS, NO_KEYWORDS),
            empty_tokens=(TENSE_TOKENS[0], NO_KEYWORDS),
            suffixes=("_tenses",),
        ),
        SchemeEntry(TOPIC, _refuse_without_topics, empty_tokens=(NO_TOPIC,), suffixes=(ENDING,)),
    )
}


def add_topics(entries: list[SchemeEntry], topics: StrPath | None) -> list[SchemeEntry]:
    """Give the topic scheme its folder, and put it last unless it is listed already."""
    bare = BUILT_IN[TOPIC]
    if topics is None:
        if bare in entries:
            _refuse_without_topics()
        return entries
    if any(entry.plugin and entry.name.lower() == TOPIC for entry in entries):
        raise CoarsenError("--topics and your own scheme would both write topic. Rename yours.")
    folder = load_topics(topics)
    whole = replace(
        bare,
        make=lambda domain: TopicScheme(folder),
        own_tokens=tuple(dict.fromkeys(folder.tokens)),
        code=folder.digest,
    )
    return [whole if each == bare else each for each in entries] + [whole] * (bare not in entries)


def find_scheme(spec: object) -> SchemeEntry:
    """Return the entry for a built-in or installed scheme's name, FILE.py:NAME or a function."""
    is_users = spec == TOPIC and TOPIC in installed_names(ENTRY_POINTS)
    if isinstance(spec, str) and spec in BUILT_IN and not is_users:
        return BUILT_IN[spec]
    if plugin := find_plugin(spec, ENTRY_POINTS):
        return SchemeEntry(
            plugin.name, lambda _: UserScheme(plugin), plugin=plugin, code=plugin.code
        )
    names = ", ".join([*BUILT_IN, *installed_names(ENTRY_POINTS)])
    raise CoarsenError(f"There is no scheme {spec!r}. Choose from: {names}, or give FILE.py:NAME.")
