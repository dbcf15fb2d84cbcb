"""Find the verbs that the lexicon lists, alone or with a particle, and leave out the idioms."""

from collections.abc import Callable

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.coarse import Found
from coarsen.annotation.schemes.commands import AS_ROOT, MANAGER, SERVICE_ACTION, SUBCOMMAND
from coarsen.annotation.schemes.context import (
    NO_LABEL,
    NOUN,
    VERB,
    Passage,
    Phrases,
    Rule,
    RuleTable,
    WordClasses,
    outside_pairs,
)
from coarsen.annotation.tagging import IS_NOUN, IS_VERB
from coarsen.core.ragged import Bools

_GET = "get gets getting got gotten"
_GO = "go goes going went gone"
_GIVE = "give gives giving gave given"
_LOOK = "look looks looking looked"
_MAKE = "make makes making made"
_RUN = "run runs running ran"
_TAKE = "take takes taking took taken"
_START_OR_STOP = "start starts starting started stop stops stopping stopped quit"
_STOP = "END OTHER"
_IN_AN_OBJECT = f"CD DT JJ PRP PRP$ {NOUN}"
_OBJECTS = [(_IN_AN_OBJECT,) * length for length in range(1, 5)]
_OUTCOME = "working running going work run done back up functional right wrong VB VBN"
_SPAN = """while time bit sec second seconds minute minutes min mins hour hours day days week weeks
    month months year years ages forever long longer awhile"""

_MOSTLY_NOUNS = """advice block code control display link load mailing name partition point program
    release route size support swap"""

# Taggers take these for nouns.
ALSO_VERBS = (
    Rule(SUBCOMMAND, before=(MANAGER,)),  # apt-get update
    Rule(SUBCOMMAND, before=(MANAGER, "FLAG FLAGS")),
    Rule(SERVICE_ACTION, before=("PATH",)),  # /etc/init.d/gdm restart
    Rule(SERVICE_ACTION, before=("service", "NOT")),
    Rule("mount umount reboot shutdown poweroff kill", before=(AS_ROOT,)),
    Rule("install uninstall clean", before=("make",)),
    Rule("look", before=(f"{_TAKE} have had", "a")),
    Rule("try", before=(_GIVE, "it that this", "a")),
)

IDIOMS = (
    # Auxiliaries, and verbs that only say when or how another verb applies
    Rule("going", after=("to", "VB")),
    Rule("going", after=("TO", "NOT DT PRP$ NNP")),
    Rule("used", before=("NOT be is are was were been being 's",), after=("to",)),
    Rule("got", before=("have has 've 's ive youve haven't havent hasnt",)),
    Rule("got", before=("have has haven hasn", "PRP RB 't n't")),  # have you got
    Rule(_GET, after=("VBN VBG JJR IN RB RP TO stuck used",)),  # get banned
    Rule(_GET, after=("JJ", f"NOT JJ {NOUN}")),
    *(Rule(_GET, after=(*words, _OUTCOME)) for words in _OBJECTS),  # get it working
    *(Rule(_GET, after=(*words, "to")) for words in _OBJECTS),
    *(Rule(_MAKE, after=(*words, "VB VBP VBG JJR RBR work so")) for words in _OBJECTS),
    *(Rule(_MAKE, after=(*words, "JJ RB", f"NOT JJ {NOUN}")) for words in _OBJECTS),  # make it big
    Rule(_MAKE, after=("PRP",)),
    Rule(_GO, after=("NOT to into in back thru through under there here home",)),  # go read it
    Rule("manage manages managed managing appear appears appeared", after=("to",)),
    Rule("fail fails failing", after=("TO", "VB")),
    Rule("including"),
    Rule("appears", before=("it",), after=("that END PRP",)),
    Rule(_START_OR_STOP, after=("VBG working",)),
    Rule("start starts starting started", after=("TO", "VB")),
    # Idioms
    Rule(
        _MAKE,
        after=("sure sense certain available use fun up money since no any much more little",),
    ),
    Rule(_MAKE, after=("DT", "sense difference mistake error mess point decision lot")),
    Rule(_MAKE, after=("DT", "JJ", "sense difference mistake point decision")),
    Rule("see", before=("i",), after=(f"{_STOP} UH",)),
    Rule("see", before=("let lets 's you 'll END ,",), after=(f"{_STOP} ? you ya",)),
    Rule("see", after=("why",)),
    Rule("see", before=("'t dont can",), after=("how",)),
    Rule("speaking", after=("of",)),
    Rule("seeing", after=("as",)),
    Rule(_LOOK, after=("like forward",)),
    Rule("look looks looked", after=("JJ JJR ok okay fine right as",)),
    Rule("look looks looked", after=("RB", "JJ like")),
    Rule(_TAKE, after=(f"{_SPAN} NUMBER care up over place part effect advantage about so too",)),
    Rule(
        _TAKE,
        after=(
            "NOT",
            f"{_SPAN} look peek few lot little couple NUMBER guess break shot",
        ),
    ),
    Rule("takes", before=("it that",)),
    Rule(_TAKE, after=(f"NOT DT PRP$ out them {NOUN}",)),
    Rule(_TAKE, after=("DT", "JJ JJR", f"{_SPAN} look amount")),
    Rule("got get", after=("it that this you ya", _STOP)),  # got it
    Rule(_GET, after=("DT PRP$", "idea point question")),
    Rule("got", after=("a no any", "problem question idea ideas clue")),
    Rule("start starts starting started", after=("with out off over",)),
    Rule(_GIVE, after=("up",)),
    Rule(_GIVE, after=("NOT", "a", "try shot go whirl sec second minute moment hand chance")),
    Rule(_GIVE, after=("DT", "NOT", "a", "try shot go")),
    Rule("given", after=("that the",)),
    Rule(_RUN, after=("into across out",)),
    Rule("work works worked", after=("out around",)),
    Rule("hang hanging", after=("on out around in",)),
    Rule("pick picks picked picking", after=("up",)),
    Rule("play playing played", after=("around with",)),
    Rule("point points pointed pointing", after=("out",)),
    Rule("sort", after=("of",)),
    Rule("save saves saved", after=("you yourself time",)),
    Rule("wait", before=("END oh no but ok ah : , .",), after=(f"{_STOP} i what a",)),
    Rule("say", before=("let lets 's , 'd",)),
    Rule("speak", before=("as so", "we to")),
    Rule("set", before=("all are 're",), after=(_STOP,)),
    Rule("tell", before=("can could 't cant",), after=(f"{_STOP} if whether",)),
    Rule("cause", before=("END , : . ...",), after=("PRP im its",)),  # because
    Rule("built", after=("in into",)),
    Rule("lost", before=("am 'm im",)),
    # An opening noun that is no imperative, a participle that describes a noun, a call to a bot
    Rule(_MOSTLY_NOUNS, tagged=NOUN),
    Rule("NNS", before=("END",)),
    Rule(NOUN, before=("END",), after=(":",)),
    Rule("VBN", before=(f"DT PRP$ IN END {VERB}",), after=("NN NNS",)),
    Rule("restricted hidden", after=(NOUN,)),
    Rule(f"{VERB} {NOUN}", before=("END", "!")),
)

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
        """Return the activities in the passage."""
        tokens = passage.tokens
        known = np.flatnonzero(self._phrases.known(tokens))
        positions = known.compress(
            _mark_verbs(passage)[known] | self._also_verbs.matches(passage, known)
        )
        adjacent = self._phrases.pairs(tokens, positions)
        separated = self._phrases.pairs(tokens, positions, reach=2)
        separated *= self._may_precede_particle.take(passage.look(positions, 1)[0])
        # A pair that the lexicon lists is meant, even if it is an idiom.
        singles = self._phrases.singles(tokens, positions)
        singles[self._idioms.matches(passage, positions)] = NO_LABEL
        labels, reach = singles, np.zeros(len(positions), np.intp)
        for step, pairs in (2, separated), (1, adjacent):
            found = np.flatnonzero(pairs != NO_LABEL)
            labels[found], reach[found] = pairs[found], step
        kept = np.flatnonzero((labels != NO_LABEL) & outside_pairs(positions, reach == 1))
        return Found.at(tokens, positions[kept], labels[kept], reach[kept])


def _mark_verbs(passage: Passage) -> Bools:
    """Mark the verbs, and the opening noun of an utterance with none: taggers miss imperatives."""
    tokens, tags, _ = passage
    is_verb = IS_VERB.take(tags)
    lacks_verb = np.bincount(tokens.rows.compress(is_verb), minlength=len(tokens)) == 0
    openings = tokens.offsets[:-1][lacks_verb & (np.diff(tokens.offsets) > 0)]
    is_verb[openings] = IS_NOUN[tags[openings]]
    return is_verb
