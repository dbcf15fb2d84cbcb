"""Find the entities: the lexicon's words and pairs, URLs and paths.

An AMBIGUOUS word of the lexicon counts if a rule of EVIDENCE fits it and none of ORDINARY_SENSES.

A lexicon that lists commands is about computers. With one, a command's name counts where it is used
as a command, and words that are not listed get names too. A file is named for its format. A package
loses its version and endings such as `-dev`, or else takes the name of its family: `gnome-pilot` is
gnome. A release, a kernel, a device or a model of hardware is known by the pattern of its digits.
"""

import re
from collections.abc import Callable, Mapping

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.coarse import Found
from coarsen.annotation.schemes.commands import ANY_NAME, MANAGER
from coarsen.annotation.schemes.context import (
    NO_LABEL,
    NOUN,
    Passage,
    Phrases,
    Rule,
    RuleTable,
    WordClasses,
    outside_pairs,
)
from coarsen.annotation.schemes.shapes import shape_of
from coarsen.annotation.tagging import IS_NOUN
from coarsen.core.ragged import Ints

SHAPES_WITH_NAMES = "FILE HYPHENATED DOTTED NUMBERED VERSION IP"

_ENDING = re.compile(
    r"""(?: - (?: amd64|base|based|bin|cli|client|common|core|daemon|data|dbg|dev|devel|dkms|docs?
                 |extras?|full|generic|git|gtk|i386|minimal|nox|plugins?|qt|related|server|source
                 |specific|tools|utils|x11 )
          | \.so (?:\.\d+)*
          | (?: [-_]v? | (?<=[a-z+]) ) \d [\d.]* (?: -\d+ )*
        )$""",
    re.VERBOSE,
)
_OF_A_PACKAGE = re.compile(r"lib(?!er|ra|re)|.*-(?:bin|common|dbg|dev|devel|dkms|tools|utils)$")
_RELEASE = re.compile(r"(\d\d?)[.,](?:0?\.?(4|6)|(10))(?!\d).*")
_KERNEL = re.compile(r"2\.6\.[\dx].*|[3-7]\.\d+\.\d+-\d+(?:-[a-z].*)?")
_DISK = re.compile(r"((?:[shv]|xv)d[a-z])\d\d?|(nvme\dn\d|mmcblk\d)(?:p\d\d?)?")
_DEVICE_OR_MODEL = re.compile(
    r"""(?: ath|bond|br|em|eth|fb|fd|hci|hd|ich|loop|lp|md|mon|ppp|ra|scd|sr|tap|ttyacm|ttys?
          | ttyusb|tun|usb|vboxnet|virbr|vmnet|wifi|wlan|wwan ) \d
      | md12\d | (?:en|wl)[ops]\d\w*
      | (?: alc|ar|bcm|dv|dwl-g?|fx-?|gf|gm|gma|gt|gts|gtx|hd|ich|ipw|mp|mx|nx|ov|qca|rt|rtl|rv|rx
          | vt|wg|wna|wpc|wrt|wusb|[cdegimnrtvxyz] )
        \d{3,4} [a-z]{0,3}
      | \d{3,4}(?:gs|gt|gts|gtx|ti|xt)""",
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(r"foo|bar|blah|name|app|program|some|what|any|every|xx|xyz|p(?:ac)?ka?g")
_SHORTEST_STEM = 3
_LONGEST = 60

_CODE_NAME = """artful bionic breezy dapper edgy feisty focal gutsy hardy hirsute hoary impish
    intrepid jaunty kinetic lucid lunar natty noble oracular plucky precise raring resolute saucy
    trusty vivid warty wily"""
_SELDOM_ORDINARY = "breezy dapper edgy feisty gutsy hardy hoary intrepid jaunty natty warty"
_DEGREE = "as be how less more most pretty quite really so too very"
_HANDLING = """arrange close closed closing drag dragging maximize maximized minimize minimized
    minimise move moving resize resizing tile open opened"""

EVIDENCE = (
    Rule("AMBIGUOUS", tagged=NOUN),
    # Taggers take these for adjectives or verbs.
    Rule("binary fat sound wireless", tagged="JJ"),
    Rule(_CODE_NAME, after=(f"NOT {NOUN}",)),
    Rule(_CODE_NAME, before=("ubuntu kubuntu xubuntu lubuntu VERSION",)),
    Rule(_CODE_NAME, after=("cd install iso kernel packages release repo repos server upgrade",)),
    Rule(_SELDOM_ORDINARY),
    Rule("ping", before=("NOT MD TO PRP 't not cant cannot",)),
    Rule("x", before=("start restart kill configure",)),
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
    Rule("x", after=("and or ,", "y")),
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
    Rule("google", before=("END : , . just",), after=("for it that this around",)),
    Rule("pastebin", before=("NOT IN TO DT",), after=("DT PRP PRP$ output",)),
    Rule("root", before=("square",)),
    Rule("account", before=("into on",)),
    Rule("service", before=("customer",)),
    Rule("share", before=("market fair",)),
    Rule("fan fans", after=("of",)),
    Rule("fan fans", before=("big huge",)),
    Rule("stick", after=("with to around",)),
    Rule("variable", after=(NOUN,)),
    Rule("sources", after=("of",)),
    Rule("sources", before=("good multiple various",)),
    Rule("login", before=("NOT IN DT PRP$",), after=("and as in into to using with",)),
    Rule("image images", after=("editing hosting manipulation processing sharing",)),
    Rule("dist-upgrade", before=(f"{MANAGER} FLAG",)),  # a subcommand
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

_TABLES = (
    EVIDENCE,
    ORDINARY_SENSES,
    CHAT_NAMES,
    BEFORE_A_PACKAGE,
    BEFORE_A_VERSION,
)


class EntityFinder:
    RULES = tuple(rule for table in _TABLES for rule in table)

    def __init__(self, lexicon: Lexicon, classes: WordClasses, label: Callable[[str], int]) -> None:
        self._id_of, self._removed = label, lexicon.removed_entities
        names, ambiguous = lexicon.entities, lexicon.ambiguous_entities
        self._phrases = Phrases({form: self._label(name) for form, name in names.items()})
        self._sure_names = {form: name for form, name in names.items() if form not in ambiguous}
        self._is_technical = lexicon.has_commands
        self._evidence = RuleTable(EVIDENCE, classes)
        self._ordinary = RuleTable(ORDINARY_SENSES, classes)
        self._chat_names = RuleTable(CHAT_NAMES, classes)
        self._before_package = RuleTable(BEFORE_A_PACKAGE, classes)
        self._before_version = RuleTable(BEFORE_A_VERSION, classes)
        self._is_ambiguous = classes.listed_in("AMBIGUOUS")
        self._may_have_name = classes.listed_in(SHAPES_WITH_NAMES)
        self._may_precede_package = classes.listed_in(
            " ".join(rule.word for rule in BEFORE_A_PACKAGE)
        )
        self._addresses = np.select(
            (classes.listed_in("URL"), classes.listed_in("PATH SCRIPT")),
            (self._label("<url>"), self._label("<path>")),
        )
        # As a command, "cd" is what the lexicon calls "cd command".
        self._as_commands = np.full(len(classes.ids), NO_LABEL)
        for word in sorted(lexicon.commands | lexicon.ambiguous_commands):
            name = names.get(f"{word} command", names.get(word))
            self._as_commands[classes.ids[word]] = self._label(name)

    def find(self, passage: Passage, commands: Ints) -> Found:
        """Return the entities, given the positions of the words that are used as commands."""
        tokens = passage.tokens
        known = np.flatnonzero(self._phrases.known(tokens))
        labels = self._addresses.take(passage.classes)
        _overwrite(labels, known, self._label_words(passage, known))
        if self._is_technical:
            self._add_unlisted(passage, labels)
        reach = np.zeros(len(labels), np.int8)
        pairs = self._phrases.pairs(tokens, known)
        _overwrite(labels, known, pairs)
        reach[known] = pairs != NO_LABEL
        if self._is_technical:
            self._apply_habits_of_chat(passage, labels, reach, commands)
        positions = np.flatnonzero(labels != NO_LABEL)
        positions = positions.compress(outside_pairs(positions, reach[positions] == 1))
        return Found.at(tokens, positions, labels[positions], reach[positions])

    def _label_words(self, passage: Passage, positions: Ints) -> Ints:
        labels = self._phrases.singles(passage.tokens, positions)
        is_ambiguous = self._is_ambiguous.take(passage.classes.take(positions))
        ambiguous = positions.compress(is_ambiguous)
        has_evidence = self._evidence.matches(passage, ambiguous)
        labels[is_ambiguous] *= has_evidence & ~self._ordinary.matches(passage, ambiguous)
        return labels

    def _add_unlisted(self, passage: Passage, labels: Ints) -> None:
        tokens, tags, classes = passage
        shaped = np.flatnonzero(self._may_have_name.take(classes))
        shaped = shaped.compress(labels[shaped] == NO_LABEL)
        labels[shaped] = tokens.table.describe_some(self._derive_label, tokens.ids[shaped])
        verbs = np.flatnonzero(self._may_precede_package.take(classes))
        packages = verbs.compress(self._before_package.matches(passage, verbs)) + 1
        packages = packages.compress(IS_NOUN[tags[packages]] & (labels[packages] == NO_LABEL))
        labels[packages] = tokens.table.describe_some(self._label_argument, tokens.ids[packages])

    def _apply_habits_of_chat(
        self, passage: Passage, labels: Ints, reach: Ints, commands: Ints
    ) -> None:
        """Drop channels and calls to bots, name commands, and give a product its version."""
        found = np.flatnonzero(labels != NO_LABEL)
        versioned = found.compress(self._before_version.matches(passage, found))
        reach[versioned.compress(labels[versioned + 1] == NO_LABEL)] = 1
        labels[found.compress(self._chat_names.matches(passage, found))] = NO_LABEL
        alone = commands.compress(reach[commands] == 0)
        _overwrite(labels, alone, self._as_commands.take(passage.classes.take(alone)))

    def _label(self, name: str | None) -> int:
        return self._id_of(f"{name}_entity") if name and name not in self._removed else NO_LABEL

    def _derive_label(self, word: str) -> int:
        return self._label(derive_name(word.lower(), shape_of(word), self._sure_names))

    def _label_argument(self, word: str) -> int:
        return self._label(name_argument(word.lower()))


def _overwrite(labels: Ints, positions: Ints, new_labels: Ints) -> None:
    is_given = new_labels != NO_LABEL
    labels[positions.compress(is_given)] = new_labels.compress(is_given)


def derive_name(word: str, shape: str, names: Mapping[str, str]) -> str | None:
    """Name a lower-case word that the lexicon lacks. `names` has the unambiguous forms."""
    if shape == "FILE":
        return _name_file(word, names)
    if shape == "IP":
        return names.get("ip")
    if shape == "VERSION":
        return _name_version(word, names)
    if len(word) > _LONGEST:
        return None
    if disk := _DISK.fullmatch(word):
        return disk[1] or disk[2]
    return word if _DEVICE_OR_MODEL.fullmatch(word) else _name_package(word, names)


def name_argument(word: str) -> str | None:
    """Name a word that is given to a package manager, unless it stands for any package."""
    return None if len(word) > _LONGEST or _PLACEHOLDER.match(word) else _strip_endings(word)[-1]


def _name_file(word: str, names: Mapping[str, str]) -> str:
    parts = word.split(".")
    formats = (".".join(parts[-2:]), f".{parts[-1]}", parts[-1])  # tar.gz, .sh, iso
    return next(filter(None, map(names.get, formats)), "<file>")


def _name_version(word: str, names: Mapping[str, str]) -> str | None:
    if _KERNEL.fullmatch(word):
        return names.get("kernel")
    release = _RELEASE.fullmatch(word)
    return release and names.get(f"{release[1]}.{release[2] or release[3]:0>2}")


def _name_package(word: str, names: Mapping[str, str]) -> str | None:
    stems = _strip_endings(word)
    if known := next(filter(None, map(names.get, stems)), None):
        return known
    if _OF_A_PACKAGE.match(word):
        return stems[-1]
    families = (word[:end] for end in reversed(range(len(word))) if word[end] == "-")
    return next(filter(None, map(names.get, families)), None)


def _strip_endings(word: str) -> list[str]:
    """Return the word, and what is left of it as each ending goes."""
    stems = [word]
    while ending := _ENDING.search(stems[-1], _SHORTEST_STEM):
        stems.append(stems[-1][: ending.start()])
    return stems
