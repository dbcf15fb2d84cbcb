"""The activity-entity scheme: `TENSE ACTIVITY… ENTITY… COMMAND`."""

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.addresses import ADDRESSES, address_kinds
from coarsen.annotation.schemes.coarse import Coarse, Found
from coarsen.annotation.schemes.commands import CommandDetector
from coarsen.annotation.schemes.own_tokens import COMMAND, NO_ACTIVITY, NO_COMMAND, TENSE_TOKENS
from coarsen.annotation.schemes.phrases import NO_LABEL, Phrases, outside_pairs
from coarsen.annotation.schemes.tense import tense_masks
from coarsen.annotation.tagging import IS_NOUN, IS_VERB, Tags
from coarsen.annotation.tokenizers import Tokens, WordTable
from coarsen.core.ragged import Bools, Ints

OBJECT_PRONOUNS = frozenset(("it", "them", "this", "that", "me", "you", "him", "us"))


class ActivityEntityScheme:
    def __init__(self, lexicon: Lexicon) -> None:
        self._labels = WordTable()
        label = self._labels.id_of
        self._activities = Phrases(
            {
                form: label(f"{name.replace('-', '')}_activity")
                for form, name in lexicon.activities.items()
            }
        )
        self._entities = Phrases(
            {form: label(f"{name}_entity") for form, name in lexicon.entities.items()}
        )
        self._addresses = self._labels.encode(kind and f"{kind}_entity" for kind in ADDRESSES)
        self._commands = CommandDetector(lexicon)

    def extract(self, tokens: Tokens, tags: Tags) -> Coarse:
        label = self._labels.id_of
        has_command = self._commands.detect(tokens)
        parts = (
            Found.own(self._labels.encode(TENSE_TOKENS)[tense_masks(tags, tokens.offsets)]),
            self._find_activities(tokens, tags).or_else(label(NO_ACTIVITY), len(tokens)),
            self._find_entities(tokens),
            Found.own(np.where(has_command, label(COMMAND), label(NO_COMMAND))),
        )
        return Coarse.assemble(self._labels.words, parts, len(tokens))

    def _find_activities(self, tokens: Tokens, tags: Tags) -> Found:
        positions = np.flatnonzero(_verbs(tokens, tags) & self._activities.known(tokens))
        is_before_object = tokens.table.column(_are_objects)[tokens.neighbours(positions, 1)]
        adjacent = self._activities.pairs(tokens, positions)
        separated = self._activities.pairs(tokens, positions, reach=2) * is_before_object
        reach = np.select((adjacent != NO_LABEL, separated != NO_LABEL), (1, 2))
        labels = np.choose(
            reach, (self._activities.singles(tokens, positions), adjacent, separated)
        )
        return _matches(tokens, positions, labels, reach)

    def _find_entities(self, tokens: Tokens) -> Found:
        kinds = tokens.table.column(address_kinds)[tokens.ids]
        positions = np.flatnonzero(self._entities.known(tokens) | (kinds > 0))
        pairs = self._entities.pairs(tokens, positions)
        singles = self._entities.singles(tokens, positions)
        labels = np.select(
            (pairs != NO_LABEL, singles != NO_LABEL),
            (pairs, singles),
            self._addresses[kinds[positions]],
        )
        return _matches(tokens, positions, labels, np.sign(pairs))


def _verbs(tokens: Tokens, tags: Tags) -> Bools:
    """The verbs, and the opening noun of an utterance with none: taggers miss imperatives."""
    is_verb = IS_VERB.take(tags)
    lacks_verb = np.bincount(tokens.rows[is_verb], minlength=len(tokens)) == 0
    openings = tokens.offsets[:-1][lacks_verb & (np.diff(tokens.offsets) > 0)]
    is_verb[openings] = IS_NOUN[tags[openings]]
    return is_verb


def _matches(tokens: Tokens, positions: Ints, labels: Ints, reach: Ints) -> Found:
    kept = (labels != NO_LABEL) & outside_pairs(positions, reach == 1)
    return Found.at(tokens, positions[kept], labels[kept], reach[kept])


def _are_objects(words: list[str]) -> Bools:
    return np.array([word.lower() in OBJECT_PRONOUNS for word in words])
