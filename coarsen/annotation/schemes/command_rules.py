"""The shapes that a shell command takes in a message.

A rule is a run of slots, one a token. A slot lists what it accepts: lower-case words, and the
upper-case kinds and shapes of `commands.py`. A slot that opens with NOT accepts all else.
"""

from typing import NamedTuple

# An ambiguous command is a PROGRAM, unless it is in one of these two sets and needs more evidence.
# These are plain English even before a path: "open /etc/fstab".
PROSE = """admin break builtin case command continue declare dir dirs enable expect false file for
    function hash if import install join last let link local look most op open paste ram read
    readonly return rev select set shift times true type units until users wait while write yes"""
# These take arguments as a program does, but mean little in quotes or after "run".
EVERYDAY = """clear compiz convert cut expand firefox fold java logout metacity more mysql nice php
    pulseaudio purge python quota rename ruby sleep sort source split sum suspend test time timeout
    vlc watch which who wine"""

# What comes before a flag when people speak of the flag itself: "try it with -f".
_BEFORE_BARE_FLAG = """a add adding an and append are as be but by command did do does drop either
    flag flags for from has have if in is it just like maybe need no not of omit on option options
    or parameter pass put said says so switch than that the then to tried try trying use used uses
    using was what with without you your"""
# What makes a command's name part of the name of a thing: "the ssh server", "sudo rights".
_THING = """access account client config connection connections daemon driver enabled group
    installed key keys login package password permission permissions port powers privileges privs
    rights server servers session sessions tunnel tunneling user users"""
_MANAGER = "apt cargo conda dkms dnf docker flatpak git lxc netplan npm pip podman snap svn ufw yum"
_SUBCOMMAND = """add allow apply autoremove build checkout clean clone commit compose deny diff
    disable enable exec full-upgrade info init install list log policy ps pull purge push refresh
    remove run search show status uninstall update upgrade"""
_UTILITY = "cat chroot crontab diff du locate passwd ping ps screen tail tar top unzip"
_SERVICE_ACTION = "start stop restart reload status"
_QUOTE = "\" ' ` “ ” ‘ ’ ´"
_RUN = "run ran execute executed"
_TYPE = "type typed typing"
_OPENING = f"END : $ {_QUOTE} {_RUN} {_TYPE}"
_ANY_NAME = "NAME HYPHENATED"
_NO_NAME = "END OTHER FLAG FLAGS PATH HOST FILE NUMBER"


class Rule(NamedTuple):
    word: str
    """The slot for the command itself: a word of the lexicon's lists, or one with a shape."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()

    @property
    def context(self) -> list[tuple[int, str]]:
        """The other slots, each with its distance from the command."""
        return [*enumerate(self.before, -len(self.before)), *enumerate(self.after, 1)]


RULES = (
    # By name or shape alone
    Rule("COMMAND", before=("NOT enable install over via",), after=(f"NOT {_THING}",)),  # dmesg
    Rule("SCRIPT"),  # ./configure
    Rule("FLAG", before=(f"NOT {_NO_NAME} {_BEFORE_BARE_FLAG}",)),  # foo -v
    # By the arguments
    Rule("PROGRAM EVERYDAY", after=("FLAG FLAGS",)),  # find -name
    Rule("PROGRAM EVERYDAY", before=("NOT a an my the your not 't n't",), after=("PATH FILE",)),
    Rule("file install read set", before=(_OPENING,), after=("PATH FILE FLAGS",)),
    Rule("PATH", after=(_SERVICE_ACTION,)),  # /etc/init.d/gdm stop
    # By how it is brought in
    Rule("PROGRAM EVERYDAY PROSE", before=("sudo",)),
    Rule("PROGRAM EVERYDAY", before=("| &&",)),  # | sort
    Rule("PROGRAM", before=("&", "&")),
    Rule("PROGRAM", before=(f"{_RUN} {_TYPE} man command $",)),  # run top
    Rule("PROGRAM PATH HYPHENATED", after=("command",)),  # the mount command
    Rule("PROGRAM", before=(_QUOTE,), after=(_QUOTE,)),  # "top"
    Rule("PROGRAM EVERYDAY", before=(f"{_RUN} {_TYPE} try do :", _QUOTE)),  # try 'locate foo'
    Rule("PATH HYPHENATED", before=(_RUN,)),  # run gnome-session
    Rule("PROGRAM PATH HYPHENATED", before=(f"{_RUN} {_TYPE}", f": {_QUOTE}")),
    Rule(_UTILITY, before=("use using try",)),  # use top
    # By the habits of one command
    Rule(_MANAGER, after=(_SUBCOMMAND,)),  # git clone
    Rule("alias export", after=("NAME OTHER", "=")),
    Rule("cd", before=(_OPENING,), after=(".. ~",)),
    Rule("echo", after=(f"{_QUOTE} $ NUMBER",)),
    Rule("ip", after=("addr route link",)),
    Rule("kill", after=("NUMBER",)),
    Rule("make", after=("install clean distclean menuconfig uninstall",)),
    Rule("man", before=(f"{_OPENING} try see",), after=(_ANY_NAME, f"END . for {_QUOTE}")),
    Rule("ping telnet dig ftp sftp", after=("HOST localhost",)),
    Rule("ps", after=("aux ax axu auxw auxf",)),
    Rule("service", after=(_ANY_NAME, _SERVICE_ACTION)),
    Rule("tar", after=("xf xvf xzf xzvf xvzf zxvf xjf xvjf jxvf cf cvf czf czvf cvzf zcvf",)),
    Rule("which", before=(_OPENING,), after=("COMMAND PROGRAM EVERYDAY", f"END {_QUOTE}")),
)
