import pytest

import coarsen
from coarsen.annotation.lexicon import Lexicon, load_lexicon
from coarsen.annotation.lexicon.loading import EMPTY
from coarsen.annotation.schemes.activity_entity import ActivityEntityScheme
from coarsen.annotation.schemes.commands import COMMAND_LINES, EVERYDAY, OFFERS, PROSE
from tests.annotation.schemes.test_reference import extracted

LEXICON = load_lexicon()
COMMANDS = """\
grep
try sed on it
ssh me@example.com
what does LSUSB say?
sudo make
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
which python
find . -name foo
cd Downloads
ann: cd music
locate foo
rm it
chmod +x it
dd if=/dev/zero of=disk
pastebin the output of mount
ann: uptime
try `locate foo`
apt-get update"""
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
type /join
I cannot use sudo
I logged in using SSH
ssh into the box
apt-get is broken
I prefer aptitude
can't you do it with rsync?
sudo: unable to resolve host
!grep | ann
thanks ls`
top`: hello
ann` cat food
cd burning fails
locate the file
ping me later"""


def detect(texts):
    return [each.coarse["activity-entity"][-1] == "cmd" for each in coarsen.annotate(texts)]


def detect_with(lexicon, texts):
    batch = [[(word, "NN") for word in text.split()] for text in texts]
    return [found[-1][0] == "cmd" for found in extracted(ActivityEntityScheme(lexicon), batch)]


@pytest.mark.parametrize("text", COMMANDS.splitlines())
def test_a_command(text):
    assert detect([text]) == [True]


@pytest.mark.parametrize("text", PLAIN_TALK.splitlines())
def test_plain_talk(text):
    assert detect([text]) == [False]


def test_evidence_does_not_cross_utterances():
    assert detect(["my cat", "/etc/fstab", "run", "tail", ""]) == [False] * 5


def test_only_the_lexicon_s_words_are_commands():
    lexicon = Lexicon({}, {}, frozenset({"deploy"}), frozenset({"ship"}))
    texts = ["deploy", "ship it", "ship --now", "sudo ship", "git clone", "grep"]
    assert detect_with(lexicon, texts) == [True, False, True, True, False, False]


def test_a_lexicon_without_commands_finds_none():
    assert detect_with(EMPTY, ["sorry -j", "./configure"]) == [False, False]


def test_the_rules_name_only_listed_commands():
    named = {w for rule in COMMAND_LINES + OFFERS for w in rule.word.split() if w.islower()}
    assert named <= LEXICON.commands | LEXICON.ambiguous_commands
    assert {*PROSE.split(), *EVERYDAY.split()} <= LEXICON.ambiguous_commands
