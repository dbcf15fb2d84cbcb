import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen.annotation.lexicon import Lexicon, load_lexicon
from coarsen.annotation.lexicon.loading import EMPTY
from coarsen.annotation.schemes.command_rules import EVERYDAY, PROSE, RULES
from coarsen.annotation.schemes.commands import CommandDetector
from coarsen.annotation.tokenizers import Tokenizer, Tokens
from coarsen.core.corpora import UBUNTU
from tests.reference.schemes import has_command

LEXICON = load_lexicon()
COMMANDS = """\
grep
try sed on it
ssh into the box
what does LSUSB say?
sudo install it
then ./configure
rofi -i shows it
xscreensaver-command --activate
find -name foo
kill -9 it
cat /etc/fstab
time ./backup.sh
python setup.py
file /bin/ls
/etc/init.d/gdm stop
env | sort
update && make
run top
use the mount command
what does "free" say?
try 'locate foo'
run gnome-session
type: /usr/bin/foo
use top
git clone it
export PATH=/opt/bin
cd ..
echo $HOME
ip addr
kill 3615
make install
see man fstab
ping 8.8.8.8
ps aux
service network-manager restart
tar xvf it
which python"""
PLAIN_TALK = """\
if you find the time, install it
my cat is on top of the screen
I use firefox
I run wine
open /etc/fstab
edit the file /etc/fstab
it can't find /home/me
the ssh server is down
connect via ssh
you need sudo rights
install nmap
try it with -f
thanks for the help -jen
it works - mostly
click "install"
burn a cd/dvd
thanks man
read the man page
which one?
what is your ip?
the service is down
type /join"""


def detect(texts, lexicon=LEXICON):
    return CommandDetector(lexicon).detect(Tokenizer("chat", UBUNTU)(texts)).tolist()


@pytest.mark.parametrize("text", COMMANDS.splitlines())
def test_a_command(text):
    assert detect([text]) == [True]


@pytest.mark.parametrize("text", PLAIN_TALK.splitlines())
def test_plain_talk(text):
    assert detect([text]) == [False]


def test_evidence_does_not_cross_utterances():
    assert detect(["my cat", "/etc/fstab", "run", "top", ""]) == [False] * 5


def test_only_the_lexicon_s_words_are_commands():
    lexicon = Lexicon({}, {}, frozenset({"deploy"}), frozenset({"ship"}))
    texts = ["deploy", "ship it", "ship --now", "sudo ship", "git clone", "grep"]
    assert detect(texts, lexicon) == [True, False, True, True, False, False]


def test_a_lexicon_without_commands_finds_none():
    assert detect(["sorry -j", "./configure"], EMPTY) == [False, False]


def test_the_rules_name_only_listed_commands():
    named = {word for rule in RULES for word in rule.word.split() if word.islower()}
    assert named | {*PROSE.split(), *EVERYDAY.split()} <= LEXICON.ambiguous_commands


SAMPLES = {
    "COMMAND": "grep",
    "PROGRAM": "top",
    "EVERYDAY": "sort",
    "PROSE": "open",
    "FLAG": "-v",
    "FLAGS": "-name",
    "SCRIPT": "./configure",
    "PATH": "/etc/fstab",
    "HOST": "10.0.0.1",
    "FILE": "a.txt",
    "NUMBER": "7",
    "HYPHENATED": "foo-bar",
    "NAME": "foo",
    "OTHER": "Foo",
}


def near_matches(rule):
    """Words that fill the rule's slots, or nearly do."""
    slots = (*rule.before, rule.word, *rule.after)
    choices = ([SAMPLES.get(word, word) for word in f"{slot} NAME".split()] for slot in slots)
    return st.tuples(*map(st.sampled_from, choices)).map(list)


@given(st.lists(st.sampled_from(RULES).flatmap(near_matches), max_size=20))
def test_the_array_code_equals_the_reference(batch):
    found = CommandDetector(LEXICON).detect(Tokens.from_lists(batch))
    assert found.tolist() == [has_command(words, LEXICON) for words in batch]
