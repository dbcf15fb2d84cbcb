"""Tell the user when the built-in lexicon, which is about Linux, does not suit their dialogues."""

from collections.abc import Mapping

from coarsen.core.settings import Settings
from coarsen.store.layout import ACTIVITY_ENTITY, WORDS
from coarsen.store.vocabulary import Counts

_FEWEST_WORDS = 100
_LEAST_SHARE = 0.02
"""Of entities to words. Ubuntu's dialogues have 7%, and chat on other subjects up to 1.6%."""


def note_poor_fit(settings: Settings, vocabularies: Mapping[str, Counts]) -> list[str]:
    """`vocabularies` hold the counts of this build's train split."""
    if settings.lexicon or ACTIVITY_ENTITY not in vocabularies:
        return []
    words, coarse = int(vocabularies[WORDS].occurrences.sum()), vocabularies[ACTIVITY_ENTITY]
    counts = zip(coarse.tokens.to_pylist(), coarse.occurrences.tolist(), strict=True)
    entities = sum(count for token, count in counts if token.endswith("_entity"))
    if words < _FEWEST_WORDS or entities >= _LEAST_SHARE * words:
        return []
    return [
        f"The built-in lexicon is about Linux, and matches almost nothing here: {entities:,} "
        f"entities in {words:,} words. For other chat pass --corpus chat, or your own --lexicon."
    ]
