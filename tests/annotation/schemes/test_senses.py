"""Activities and entities in context, with the built-in lexicon and with users' own."""

import pytest

import coarsen
from benchmarks.labelled import irc_sample, labelled_scores
from coarsen.annotation.lexicon.checking import check_lexicon

ENTITIES = """\
rm it or ls | rm ls
ping the router | ping router
ping me later |
cat /etc/fstab | cat <path>
my cat is on top |
find . -name foo | find
the find command | find
virtualbox-5.0 and libconfig-dev | virtualbox libconfig
get libzork2-dev and gnome-zork | libzork gnome
apt-get install zork | apt-get zork
apt-get install something | apt-get
edit notes.txt | <file>
open movie.avi and x.tar.gz | avi tarball
I am on 12.4 with 2.6.32-21 | ubuntu_12.04 kernel
it is on sdg2 or enp3s0 | sdg enp3s0
a package with a script for network sound | package script network sound
that sounds good |
a repo or repository | repository
cd Downloads | cd-command
I burned a cd | cd
I want to drag my windows around |
my windows partition | windows partition
can you be more precise |
I am on precise | ubuntu_12.04
just google it |
restart X | xorg
it is 800 x 600 |
ask in #kubuntu |
my irc client lost its session | irc client session
the services and their interfaces | service interface
sudo service gdm restart | sudo service gdm
take that into account |
I am a big fan of it |
the fan is loud | fan
I cannot ping it |
make it executable |
my onboard sound | sound
echo $PATH | echo environment-variable
is it sdx or hde, xvda1 or nvme1n1p2 | sdx hde xvda nvme1n1
bond0 and vboxnet0 | bond0 vboxnet0
it is on /data | <path>
type /join |
gurb and linxu | grub linux
my wbecam | webcam"""
ACTIVITIES = """\
make sure it works | work
that makes sense |
I made a script | build
I managed to install it | install
how do you manage users? | administrate
I'm going to reboot | reboot
go to the menu | go
I have got a laptop |
I got an error | get
how do I get rid of it? | delete
oh I see |
I see an error | look
it looks like rain |
it will take a while |
take a look at it | look
give it a try | try
it used to work | work
I ran into a problem |
I logged into the server | login
he logged back in | login
apt-get update | update
sudo apt-get -y upgrade | upgrade
sudo service gdm restart | restart
the update is slow |"""


def names(text, suffix, **options):
    tokens = coarsen.annotate([text], **options)[0].coarse["activity-entity"]
    found = [token.removesuffix(suffix) for token in tokens if token.endswith(suffix)]
    return [name for name in found if name != "none"]


def cases(table):
    return [line.split(" |") for line in table.splitlines()]


@pytest.mark.parametrize(("text", "expected"), cases(ENTITIES))
def test_entities(text, expected):
    assert names(text, "_entity") == expected.split()


@pytest.mark.parametrize(("text", "expected"), cases(ACTIVITIES))
def test_activities(text, expected):
    assert names(text, "_activity") == expected.split()


def test_a_version_is_a_source_of_its_product():
    assert coarsen.annotate(["firefox 3.5"])[0].sources["activity-entity"][2] == [0, 1]


def write(folder, **lists):
    for name, text in lists.items():
        (folder / f"{name.replace('_', '-')}.txt").write_text(text, encoding="utf-8")
    return folder


def test_a_lexicon_of_another_domain_gets_none_of_the_rules_for_computers(tmp_path):
    write(tmp_path, entities="windows\nglass")
    text = "drag my windows to #glass, as in plan.pdf or libfoo-dev"
    assert names(text, "_entity", lexicon=tmp_path) == ["windows", "glass"]


def test_a_pair_that_a_lexicon_lists_is_no_idiom(tmp_path):
    write(tmp_path, activities="verify: make sure\nmake")
    assert names("I make sure that they make sense", "_activity", lexicon=tmp_path) == ["verify"]


def test_an_ambiguous_entity_counts_only_as_a_noun(tmp_path):
    write(tmp_path, entities="order", ambiguous_entities="order")
    assert names("where is my order?", "_entity", lexicon=tmp_path) == ["order"]
    assert names("I want to order it", "_entity", lexicon=tmp_path) == []


def test_an_ambiguous_entity_must_be_an_entity(tmp_path):
    write(tmp_path, entities="order", ambiguous_entities="order\nparcel")
    (problem,) = check_lexicon(tmp_path).problems
    assert "ambiguous-entities.txt:2: 'parcel' is no entity" in problem


def test_what_an_extension_lists_or_removes_wins_over_the_rules(tmp_path):
    (write(tmp_path, entities="windows\n!vlc") / "lexicon.toml").write_text('extends = "builtin"')
    text = "drag my windows, then apt-get install vlc"
    assert names(text, "_entity", lexicon=tmp_path) == ["windows", "apt-get"]


def test_the_scores_on_the_sample_for_tuning(data):
    scores = labelled_scores(irc_sample(data, "tuning"))
    assert scores["entity_precision"] >= 96
    assert scores["entity_recall"] >= 85
    assert scores["command_f1"] >= 92
