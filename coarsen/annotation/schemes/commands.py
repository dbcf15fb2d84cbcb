"""Find the words that are used as shell commands.

A word is a command if a rule of COMMAND_LINES fits it, or one of OFFERS and none of TALK.
A COMMAND is a name from the lexicon that means nothing else. An ambiguous name is a PROGRAM,
unless it is in one of the next two sets and so needs more evidence.
"""

import numpy as np

from coarsen.annotation.lexicon import Lexicon
from coarsen.annotation.schemes.context import NOUN, Passage, Rule, RuleTable, WordClasses
from coarsen.core.ragged import Ints

# These are plain English even before a path: "open /etc/fstab".
PROSE = """admin break builtin case command continue declare dir dirs enable expect false file for
    function hash if import install join last let link local look most op open paste ram read
    readonly return rev select set shift times true type units until users wait while write yes"""
# These take arguments as a program does, but mean little in quotes or after "run".
EVERYDAY = """clear compiz convert cut expand firefox fold java logout metacity more mysql nice php
    pulseaudio purge python quota rename ruby sleep sort source split sum suspend test time timeout
    vlc watch which who wine"""

MANAGER = """apt apt-cache apt-file apt-get apt-key apt-mark aptitude cargo conda dkms dnf
    docker flatpak git lxc netplan npm pip pip3 podman snap svn systemctl ufw yum zypper"""
SUBCOMMAND = """add allow apply autoclean autoremove build build-dep checkout clean clone commit
    compose deny depends diff disable dist-upgrade download enable exec full-upgrade info init
    install list log policy ps pull purge push refresh reinstall reload remove restart run
    safe-upgrade search show source start status stop uninstall update upgrade"""
SERVICE_ACTION = "start stop restart reload status"
AS_ROOT = "sudo gksu gksudo kdesu kdesudo pkexec"
ANY_NAME = "NAME NUMBERED HYPHENATED DOTTED"

_ANY = "COMMAND PROGRAM EVERYDAY"
# Nicknames hold backticks, so a backtick is a quote only where a rule sees what it encloses.
_QUOTE = "\" ' “ ” ‘ ’ ´ « »"
_RUN = "run ran execute executed"
_TYPE = "type typed typing enter entering"
_TRY = "try tried trying do did doing"
_OPENING = f"END : , ; $ > {_QUOTE} {_RUN} {_TYPE} try then"
_CLOSING = f"END ? . ... .. , ; ) & | {_QUOTE}"
_NO_NAME = "END OTHER CAPITALIZED FLAG FLAGS PATH URL IP FILE NUMBER VERSION"
_NEGATION = "not 't n't cannot cant dont wont never"
# What comes before a flag when people speak of the flag itself: "try it with -f".
_BEFORE_BARE_FLAG = """a add adding an and append are as be but by command did do does drop either
    flag flags for from has have if in is it just like maybe need no not of omit on option options
    or parameter pass put said says so someone switch than that the then to tried try trying use
    used uses using was what with without you your"""
# What makes a command's name part of the name of a thing: "the ssh server", "sudo rights".
_THING = """access account client config connection connections daemon drive driver enabled error
    errors file files forwarding group image installed key keys login package page password
    permission permissions port powers privileges privs problem rights rom script server servers
    session sessions tunnel tunneling user users"""
_REPORTS = """say says said show shows showed give gives gave return returns list lists report
    reports output outputs tell tells"""
# People name these as a means or a topic, so that their bare name is seldom an offer.
_TOOL = "apt-get aptitude curl dd dpkg fdisk grep rsync scp ssh su sudo wget"
_UTILITY = "cat chroot crontab diff du locate passwd ping ps screen tail tar top unzip"
_ALONE = "du env free groups history hostname id locate mount passwd ps route sensors top uptime"
_TAKES_A_NAME = """apt-cache bash cat cd dig emacs gedit killall locate nano ping sh tail touch
    unzip vi vim whatis which"""

COMMAND_LINES = (
    # By shape alone
    Rule("SCRIPT"),  # ./configure
    Rule("FLAG", before=(f"NOT {_NO_NAME} {_BEFORE_BARE_FLAG}",)),  # foo -v
    # By the arguments
    Rule(_ANY, after=("FLAG FLAGS",)),  # find -name
    Rule("COMMAND", after=("PATH SCRIPT FILE URL IP NUMBER NUMBERED HYPHENATED * < >",)),
    Rule(_ANY, before=(f"NOT a an my the your {_NEGATION}",), after=("PATH SCRIPT FILE",)),
    Rule(_ANY, after=(f". .. / ~ * {ANY_NAME} CAPITALIZED", "FLAG")),  # find . -L
    Rule("find du", after=(". .. / ~ *", "FLAGS")),  # find . -name
    Rule("file install read set", before=(_OPENING,), after=("PATH FILE FLAGS",)),
    Rule("PATH", after=(SERVICE_ACTION,)),  # /etc/init.d/gdm stop
    # By the shell's own signs
    Rule(f"{_ANY} PATH", before=(AS_ROOT,)),
    Rule(AS_ROOT, after=(f"{_ANY} DOTTED",)),
    Rule(_ANY, before=("NOT !", "NOT END", "|")),  # env | sort, but no call to a bot
    Rule(_ANY, before=("NOT !",), after=("|",)),
    Rule("COMMAND PROGRAM", before=("&", "&")),
    Rule(_ANY, after=("&", "&")),
    Rule("COMMAND PROGRAM", before=("$", "("), after=("NOT )",)),
    Rule("COMMAND PROGRAM", before=(f"{_QUOTE} `",), after=(f"{_QUOTE} `",)),  # "top"
    Rule("COMMAND PROGRAM", before=("`",), after=("NOT", "`")),
    # By the habits of one command
    Rule(MANAGER, after=(SUBCOMMAND,)),  # git clone
    Rule("alias export", after=(f"{ANY_NAME} CAPITALIZED", "=")),
    Rule("cd", before=(_OPENING,), after=(".. ~ / $",)),
    Rule("cd", before=(f"{_OPENING} just first can you i",), after=("into to",)),
    Rule("cd", before=(f"NOT DT PRP$ JJ {NOUN}",), after=("desktop documents downloads src",)),
    Rule("dd", after=("if of bs", "=")),
    Rule("echo", after=(f"{_QUOTE} $ NUMBER",)),
    Rule("ip", after=("addr route link",)),
    Rule("kill", after=("NUMBER",)),
    Rule("make", after=("install clean distclean menuconfig uninstall",)),
    Rule("man", before=(f"{_OPENING} see read check",), after=("COMMAND PROGRAM FILE",)),
    Rule("ping telnet dig ftp sftp", before=("NOT -",), after=("URL IP localhost",)),
    Rule("ps", after=("aux ax axu auxw auxf",)),
    Rule("service", after=(ANY_NAME, SERVICE_ACTION)),
    Rule("tar", after=("xf xvf xzf xzvf xvzf zxvf xjf xvjf jxvf cf cvf czf czvf cvzf zcvf",)),
)

OFFERS = (
    # A name that means nothing else
    Rule("COMMAND", before=(f"{_OPENING} {_TRY} running ( - . ... .. ? = # just use man",)),
    Rule("COMMAND", before=("check checked see maybe or and also of pastebin paste post used",)),
    Rule("COMMAND", before=(f"{_RUN} {_TYPE} {_TRY} pastebin paste post check", "a an in your")),
    Rule("COMMAND", before=("'s its is was mean meant",), after=(_CLOSING,)),  # I think it's du
    Rule("COMMAND", before=("output try tried by", "from using with")),
    Rule("COMMAND", before=("command",)),
    Rule("COMMAND", before=("END", "NNP UH RB"), after=(_CLOSING,)),  # after a bare nickname
    Rule("COMMAND", before=("END", "someone")),  # which the annotator may have hidden
    Rule("COMMAND", after=(f"{_REPORTS} command",)),  # what does lspci say
    # An ordinary word, by how it is brought in
    Rule("PROGRAM", before=(f"{_RUN} {_TYPE} man command $",)),  # run top
    Rule("PROGRAM", before=("output", "of from")),
    Rule("PROGRAM", before=("what", "does"), after=(_REPORTS,)),
    Rule("PROGRAM PATH HYPHENATED", after=("command",)),  # the mount command
    Rule(_ANY, before=(f"{_RUN} {_TYPE} {_TRY} command :", f"{_QUOTE} `")),  # try 'locate foo'
    Rule("PATH HYPHENATED FILE", before=(_RUN,)),  # run gnome-session
    Rule("PROGRAM PATH HYPHENATED", before=(f"{_RUN} {_TYPE}", f": in {_QUOTE}")),
    Rule(f"PROGRAM {ANY_NAME}", before=(f"{_RUN} {_TYPE} try",), after=("in from", "terminal")),
    Rule(_UTILITY, before=("use try",)),  # use top
    Rule(_ALONE, before=("END :",), after=("END ?",)),  # uptime
    # An ordinary word and one argument: locate foo, cd Downloads
    Rule(_TAKES_A_NAME, before=(_OPENING,), after=(NOUN, f"{_CLOSING} and then first")),
    Rule(_TAKES_A_NAME, before=(_OPENING,), after=("<", ANY_NAME, ">")),
    Rule("echo", before=(_OPENING,), after=("NAME", f"END > | {_QUOTE}")),
    Rule("man", before=(f"{_OPENING} see",), after=(NOUN, f"END . for {_QUOTE}")),
)

TALK = (
    Rule(_ANY, after=(_THING,)),  # the ssh server
    Rule(_ANY, before=("!",)),  # a call to a bot
    Rule(_ANY, before=("END",), after=(":",)),  # a nickname, or the start of an error message
    Rule(_ANY, before=("NOT `",), after=("`",)),
    Rule(_ANY, before=(_NEGATION, f"use {_RUN}")),  # cannot use sudo
    Rule(_TOOL, before=("i we they to you", "use")),
    Rule("HYPHENATED COMMAND PROGRAM", after=("command", "line")),
    Rule(_ANY, after=("is isn isnt was has does doesn doesnt didn didnt won wont works seems 's",)),
    Rule(_TOOL, after=("MD VBZ VBD or and",)),
    Rule(_TOOL, before=("or and of is was running used",), after=(f"NOT {NOUN}",)),
    Rule("ssh", after=("in into to from IN",)),
    Rule("cd", after=("boots burner burning install iso player writer",)),
    Rule("man", after=("pages thanks",)),
    Rule("ping locate cat", after=("someone timeout time",)),
    Rule("which", after=("NOT COMMAND PROGRAM EVERYDAY",)),
    Rule("which", after=("NOT", "?")),
)

_CANDIDATES = "COMMAND PROGRAM EVERYDAY PROSE FLAG SCRIPT PATH FILE HYPHENATED"


class CommandFinder:
    RULES = COMMAND_LINES + OFFERS + TALK

    def __init__(self, lexicon: Lexicon, classes: WordClasses) -> None:
        self._is_candidate = classes.listed_in(_CANDIDATES if lexicon.has_commands else "")
        self._lines, self._offers, self._talk = (
            RuleTable(rules, classes) for rules in (COMMAND_LINES, OFFERS, TALK)
        )

    def find(self, passage: Passage) -> Ints:
        """Return the positions of the commands, in order."""
        positions = np.flatnonzero(self._is_candidate.take(passage.classes))
        is_offered = self._offers.matches(passage, positions)
        is_offered[is_offered] = ~self._talk.matches(passage, positions[is_offered])
        return positions.compress(is_offered | self._lines.matches(passage, positions))


def command_kinds(lexicon: Lexicon) -> dict[str, frozenset[str]]:
    """Group the lexicon's commands by the evidence that they need."""
    ambiguous = lexicon.ambiguous_commands
    everyday, prose = (ambiguous.intersection(words.split()) for words in (EVERYDAY, PROSE))
    return {
        "COMMAND": lexicon.commands - ambiguous,
        "PROGRAM": ambiguous - everyday - prose,
        "EVERYDAY": everyday,
        "PROSE": prose,
    }
