"""When a word names a technical thing. `context.py` explains the rules' form.

An AMBIGUOUS word of the lexicon counts if a rule of EVIDENCE fits it and none of ORDINARY_SENSES.
"""

from coarsen.annotation.schemes.command_rules import ANY_NAME, MANAGER
from coarsen.annotation.schemes.context import NOUN, Rule

_CODE_NAME = """artful bionic breezy dapper edgy feisty focal gutsy hardy hirsute hoary impish
    intrepid jaunty kinetic lucid lunar natty noble oracular plucky precise raring resolute saucy
    trusty vivid warty wily"""
_DEGREE = "as be how less more most pretty quite really so too very"
_HANDLING = """arrange close closed closing drag dragging maximize maximized minimize minimized
    minimise move moving resize resizing tile open opened"""

EVIDENCE = (
    Rule("AMBIGUOUS", tagged=NOUN),
    # Taggers take these for adjectives or verbs.
    Rule("binary executable fat sound wireless", tagged="JJ"),
    Rule(_CODE_NAME, after=(f"NOT {NOUN}",)),
    Rule(_CODE_NAME, before=("ubuntu kubuntu xubuntu lubuntu VERSION",)),
    Rule(_CODE_NAME, after=("cd install iso kernel packages release repo repos server upgrade",)),
    Rule("ping"),
    Rule("AMBIGUOUS", before=("the my your an",)),
)

ORDINARY_SENSES = (
    Rule(_CODE_NAME, before=(_DEGREE,)),  # more precise
    Rule("precise trusty vivid noble focal lunar", before=("DT PRP$ is are 's not",), tagged="JJ"),
    Rule("windows", before=(f"{_HANDLING} all multiple several these those two new other",)),
    Rule("windows", before=(_HANDLING, "DT PRP$"), after=("NOT NN NNS NUMBER",)),
    Rule("windows", before=("terminal application app browser chat nautilus firefox between",)),
    Rule("windows", after=("are were key keys button",)),
    Rule("windows", before=("the my",), after=("have look keep don dont",)),
    Rule("sound sounds", after=("like good right great familiar advice idea",)),
    Rule("sounds", before=("that it this END : ,",)),
    Rule("x", before=("NUMBER + - ctrl",)),
    Rule("x", after=("NUMBER",)),
    Rule("ie", after=("NOT END NUMBER ? is and or",)),
    Rule("ie", after=("NOT",), before=("END ( ,",)),
    Rule("win", before=("a the big epic",), after=(f"NOT {NOUN}",)),
    Rule("memory", before=("from",)),
    Rule("memory", after=("serves",)),
    Rule("process", before=("JJ NN the this",), after=("NOT id name",)),
    Rule("card cards", before=("credit debit wild gift",)),
    Rule("ping", after=("me you him her us someone",)),
    Rule("ping", before=("END : ,",), after=("END ? ! pong",)),
    Rule("port", after=("of",)),
    Rule("root", after=("cause",)),
    Rule("library libraries", before=("public local music school itunes",)),
    Rule("resolution", before=("dns name problem",)),
    Rule("wine", before=("red white some drink drinking",)),
    Rule("wine", before=("glass bottle", "of")),
    Rule("apple cheese", before=("eat eats eating ate",)),
    Rule("apple cheese", before=("eat eats eating ate", "DT")),
    Rule("evolution universe", after=("of",)),
    Rule("fat", before=("big",)),
    Rule("flash", before=("in", "a"), after=(f"NOT {NOUN}",)),
)

# These hold for every entity, if the lexicon lists commands.
CHAT_NAMES = (
    Rule("NOT", before=("#",)),  # a channel
    Rule("NOT", before=("END", "!")),  # a call to a bot
)

# The number after these is their version, and so one of their source words.
BEFORE_A_VERSION = (
    Rule("NOT", after=("VERSION",)),
    Rule("centos debian fedora firefox gnome java kde mint php python ubuntu", after=("NUMBER",)),
)

# The noun after these is a package or a module, whether the lexicon lists it or not.
BEFORE_A_PACKAGE = (
    Rule("install reinstall remove purge", before=(MANAGER,), after=(ANY_NAME,)),
    Rule("install reinstall remove purge", before=(MANAGER, "FLAG"), after=(ANY_NAME,)),
    Rule("modprobe rmmod modinfo", after=(ANY_NAME,)),
)
