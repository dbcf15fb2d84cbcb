import pytest

import coarsen
from coarsen.annotation.lexicon import load_lexicon
from coarsen.annotation.schemes.activity_entity import ActivityEntityScheme
from coarsen.annotation.schemes.shapes import ADDRESSES, address_kind
from tests.annotation.schemes.test_reference import extracted

SCHEME = ActivityEntityScheme(load_lexicon())


def coarse(text):
    return " ".join(coarsen.annotate([text])[0].coarse["activity-entity"])


def sources(tagged):
    """The activities and entities of `word_TAG` text. A word with no tag is a noun."""
    pairs = [(*word.split("_"), "NN")[:2] for word in tagged.split()]
    return {label: source for label, source in extracted(SCHEME, [pairs])[0] if source}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("upgrade lsb-base and acpid", "no_tenses upgrade_activity lsb_entity acpid_entity no_cmd"),
        ("what error do you get ?", "present_tenses get_activity no_cmd"),
        ("", "no_tenses none_activity no_cmd"),
        ("thanks", "no_tenses none_activity no_cmd"),
        ("I ran grep on /etc/fstab", "past_tenses execute_activity grep_entity <path>_entity cmd"),
    ],
)
def test_whole_sequences(text, expected):
    assert coarse(text) == expected


@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("my_PRP$ Hard Drive", {"hdd_entity": [1, 2]}),
        ("Firefox or_CC firefox", {"firefox_entity": [0]}),
        ("vlc is_VBZ crashing_VBG", {"break_activity": [2], "vlc_entity": [0]}),
        ("logged_VBD in_RP", {"login_activity": [0, 1]}),
        ("set_VB it_PRP up_RP", {"install_activity": [0, 2]}),
        ("set_VB prices up_RP", {"set_activity": [0]}),
        ("the_DT update", {}),
        ("update vim", {"update_activity": [0], "vim_entity": [1]}),
        ("update is_VBZ slow_JJ", {}),
        ("x.org or_CC kernel.org", {"xorg_entity": [0], "<url>_entity": [2]}),
    ],
)
def test_matching(tagged, expected):
    assert sources(tagged) == expected


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("<url>", "http://a.example/b www.example.de example.com paste.example.ca/12"),
        ("<path>", r"/etc/fstab /tmp ~/a ../a $HOME/a .config/mpv boot/grub/menu.lst C:\Windows"),
        ("", "/ /join and/or xorg.conf 12.04 :/ ~9MB/s .deb/.rpm me@example.com"),
    ],
)
def test_addresses(kind, words):
    assert {ADDRESSES[address_kind(word)] for word in words.split()} == {kind}
