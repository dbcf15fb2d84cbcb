"""The schemes by name. A built-in one is an entry here, and a user's gets one when it is named."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from coarsen.annotation.schemes.own_tokens import (
    COMMAND,
    NO_ACTIVITY,
    NO_COMMAND,
    NO_NOUNS,
    TENSE_TOKENS,
)
from coarsen.core.errors import CoarsenError
from coarsen.core.plugins import Plugin, find_plugin, installed_names

ENTRY_POINTS = "coarsen.schemes"


@dataclass(frozen=True)
class SchemeEntry:
    name: str
    maker: str
    """`module:name` of what makes the scheme from an annotator. It is imported on first use."""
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

    @property
    def spec(self) -> str | Plugin:
        """What finds this entry again in a worker."""
        return self.plugin or self.name

    def make(self, annotator: Any) -> Any:
        return resolve_name(self.maker)(annotator, *([self.plugin] if self.plugin else []))


_PACKAGE = "coarsen.annotation.schemes"
BUILT_IN = {
    entry.name: entry
    for entry in (
        SchemeEntry(
            "noun",
            f"{_PACKAGE}.noun:make",
            own_tokens=(*TENSE_TOKENS, NO_NOUNS),
            empty_tokens=(TENSE_TOKENS[0], NO_NOUNS),
            suffixes=("_tenses",),
        ),
        SchemeEntry(
            "activity-entity",
            f"{_PACKAGE}.table:make_activity_entity",
            own_tokens=(*TENSE_TOKENS, NO_ACTIVITY, COMMAND, NO_COMMAND),
            empty_tokens=(TENSE_TOKENS[0], NO_ACTIVITY, NO_COMMAND),
            suffixes=("_tenses", "_activity", "_entity"),
            closing=1,
            needs_lexicon=True,
        ),
    )
}


def find_scheme(spec: object) -> SchemeEntry:
    """The entry for a built-in name, an entry point's name, FILE.py:NAME or a function."""
    if isinstance(spec, str) and spec in BUILT_IN:
        return BUILT_IN[spec]
    if plugin := find_plugin(spec, ENTRY_POINTS):
        return SchemeEntry(plugin.name, f"{_PACKAGE}.user:UserScheme", plugin=plugin)
    names = ", ".join([*BUILT_IN, *installed_names(ENTRY_POINTS)])
    raise CoarsenError(f"There is no scheme {spec!r}. Choose from: {names}, or give FILE.py:NAME.")


def make_activity_entity(annotator: Any) -> Any:
    from coarsen.annotation.schemes.activity_entity import ActivityEntityScheme
    from coarsen.annotation.schemes.rules_2016 import Rules2016

    lexicon = annotator.lexicon
    return Rules2016(lexicon) if lexicon.rules == "2016" else ActivityEntityScheme(lexicon)
