"""Where a verb is no activity, and where another word is one. `context.py` explains the form."""

from coarsen.annotation.schemes.command_rules import AS_ROOT, MANAGER, SERVICE_ACTION, SUBCOMMAND
from coarsen.annotation.schemes.context import NOUN, VERB, Rule

_GET = "get gets getting got gotten"
_GO = "go goes going went gone"
_GIVE = "give gives giving gave given"
_LOOK = "look looks looking looked"
_MAKE = "make makes making made"
_RUN = "run runs running ran"
_TAKE = "take takes taking took taken"
_START_OR_STOP = "start starts starting started stop stops stopping stopped quit"
_STOP = "END OTHER"
_OBJECT = f"PRP this that {NOUN}"
_OUTCOME = "working running going work run done back VBN"
_SPAN = """while time bit sec second seconds minute minutes min mins hour hours day days week weeks
    month months year years ages forever long longer awhile"""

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
    Rule(_GET, after=("VBN VBG JJ JJR stuck used around along away over",)),  # get banned
    Rule(_GET, after=("RB .. ...", "JJ VBN")),
    Rule(_GET, after=(_OBJECT, _OUTCOME)),  # get it working
    Rule(_GET, after=(_OBJECT, "TO", "VB")),
    Rule(_GET, after=("DT PRP$", "NOT", "working TO")),
    Rule(_GO, after=("VB and",)),  # go read it
    Rule(_MAKE, after=(_OBJECT, "VB VBP VBZ JJ JJR RBR work so")),  # make it work
    Rule("manage manages managed managing appear appears appeared happen", after=("to",)),
    Rule("appears", before=("it",), after=("that END PRP",)),
    Rule(_START_OR_STOP, after=("VBG working",)),
    Rule("start starts starting started", after=("TO", "VB")),
    # Idioms
    Rule(
        _MAKE,
        after=("sure sense certain available use fun up me you him us no any much more little",),
    ),
    Rule(_MAKE, after=("DT PRP$", NOUN, "VB VBP JJ work working")),
    Rule(_MAKE, after=("a the", "difference mistake point decision lot")),
    Rule("see", before=("i",), after=(f"{_STOP} UH",)),
    Rule("see", before=("let lets 's you 'll END ,",), after=(f"{_STOP} ? you ya",)),
    Rule("see", after=("why", "not")),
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
    Rule(_TAKE, after=("me you us him RB",)),
    Rule("take", before=("i",), after=("it",)),
    Rule(_GET, after=("back in into on out off to up there here",)),
    Rule(_GET, after=("me it", "wrong right")),
    Rule("got get", before=("END , i ok ah : 't dont",), after=("it you ya", _STOP)),
    Rule(_GET, after=("DT PRP$", "NOT", "NOT", "working")),
    Rule("got", after=("a no any", "problem question idea ideas clue")),
    Rule(_GO, after=("ahead about on wrong away figure well bad with for by JJ",)),
    Rule("go", before=("there here", "you we u")),
    Rule(_GIVE, after=("up",)),
    Rule(_GIVE, after=("NOT", "a", "try shot go whirl sec second minute moment hand chance")),
    Rule(_GIVE, after=("DT", "NOT", "a", "try shot go")),
    Rule("given", before=("END , :",)),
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
    # Participles that describe a noun, and calls to a bot
    Rule("VBN", before=(f"DT PRP$ IN END {VERB}",), after=("NN NNS",), tagged="VBN"),
    Rule("restricted hidden", after=(NOUN,)),
    Rule(f"{VERB} {NOUN}", before=("END", "!")),
)
