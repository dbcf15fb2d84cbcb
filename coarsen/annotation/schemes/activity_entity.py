"""The activity-entity scheme: `TENSE ACTIVITY… ENTITY… COMMAND`."""

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.activities import ActivityFinder
from coarsen.annotation.schemes.coarse import (
    COMMAND,
    NO_ACTIVITY,
    NO_COMMAND,
    TENSE_TOKENS,
    Coarse,
    Found,
    tense_masks,
)
from coarsen.annotation.schemes.commands import CommandFinder, command_kinds
from coarsen.annotation.schemes.context import WordClasses
from coarsen.annotation.schemes.entities import EntityFinder
from coarsen.annotation.tagging import Tags
from coarsen.annotation.tokenizers import Tokens, WordTable


class ActivityEntityScheme:
    def __init__(self, lexicon: Lexicon) -> None:
        self._labels = WordTable()
        self._classes = WordClasses(
            ActivityFinder.RULES + EntityFinder.RULES + CommandFinder.RULES,
            command_kinds(lexicon) | {"AMBIGUOUS": lexicon.ambiguous_entities},
        )
        self._activities = ActivityFinder(lexicon, self._classes, self._labels.id_of)
        self._entities = EntityFinder(lexicon, self._classes, self._labels.id_of)
        self._commands = CommandFinder(lexicon, self._classes)

    def extract(self, tokens: Tokens, tags: Tags) -> Coarse:
        label = self._labels.id_of
        passage = self._classes.read(tokens, tags)
        commands = self._commands.find(passage)
        has_command = np.bincount(tokens.rows[commands], minlength=len(tokens)) > 0
        parts = (
            Found.own(self._labels.encode(TENSE_TOKENS)[tense_masks(tags, tokens.offsets)]),
            self._activities.find(passage).or_else(label(NO_ACTIVITY), len(tokens)),
            self._entities.find(passage, commands),
            Found.own(np.where(has_command, label(COMMAND), label(NO_COMMAND))),
        )
        return Coarse.assemble(self._labels.words, parts, len(tokens))
