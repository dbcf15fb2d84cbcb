"""Find the verbs that the lexicon lists, alone or with a particle, and leave out the idioms."""

from collections.abc import Callable

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.activity_rules import ALSO_VERBS, IDIOMS
from coarsen.annotation.schemes.coarse import Found
from coarsen.annotation.schemes.context import Passage, Rule, RuleTable, WordClasses
from coarsen.annotation.schemes.phrases import NO_LABEL, Phrases, outside_pairs
from coarsen.annotation.tagging import IS_NOUN, IS_VERB
from coarsen.core.ragged import Bools

_BEFORE_A_PARTICLE = "it them this that me you him us back"  # set it up, log back in


class ActivityFinder:
    RULES = (*ALSO_VERBS, *IDIOMS, Rule(_BEFORE_A_PARTICLE))

    def __init__(self, lexicon: Lexicon, classes: WordClasses, label: Callable[[str], int]) -> None:
        self._phrases = Phrases(
            {
                form: label(f"{name.replace('-', '')}_activity")
                for form, name in lexicon.activities.items()
            }
        )
        self._also_verbs, self._idioms = RuleTable(ALSO_VERBS, classes), RuleTable(IDIOMS, classes)
        self._may_precede_particle = classes.listed_in(_BEFORE_A_PARTICLE)

    def find(self, passage: Passage) -> Found:
        tokens = passage.tokens
        known = np.flatnonzero(self._phrases.known(tokens))
        positions = known.compress(
            _verbs(passage)[known] | self._also_verbs.matches(passage, known)
        )
        adjacent = self._phrases.pairs(tokens, positions)
        separated = self._phrases.pairs(tokens, positions, reach=2)
        separated *= self._may_precede_particle.take(passage.look(positions, 1)[0])
        # A pair that the lexicon lists is meant, even if it is an idiom.
        singles = self._phrases.singles(tokens, positions)
        singles[self._idioms.matches(passage, positions)] = NO_LABEL
        reach = np.select((adjacent != NO_LABEL, separated != NO_LABEL), (1, 2))
        labels = np.choose(reach, (singles, adjacent, separated))
        kept = (labels != NO_LABEL) & outside_pairs(positions, reach == 1)
        return Found.at(tokens, positions[kept], labels[kept], reach[kept])


def _verbs(passage: Passage) -> Bools:
    """The verbs, and the opening noun of an utterance with none: taggers miss imperatives."""
    tokens, tags, _ = passage
    is_verb = IS_VERB.take(tags)
    lacks_verb = np.bincount(tokens.rows[is_verb], minlength=len(tokens)) == 0
    openings = tokens.offsets[:-1][lacks_verb & (np.diff(tokens.offsets) > 0)]
    is_verb[openings] = IS_NOUN[tags[openings]]
    return is_verb
