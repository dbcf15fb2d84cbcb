"""The scripts that derive lists from the logs."""

import pytest

from training.lexicon.activities import forms_of
from training.lexicon.logs import read_usage
from training.lexicon.misspellings import misspellings
from training.lexicon.packages import packages

MESSAGES = [
    *["my firefox and my printer broke"] * 20,
    "firefix is slow, says the painter",
    "rolo: sudo apt-get install old-tool and vlc-data",
    "I use htop with libfoo2-dev and tea",
]


@pytest.fixture
def usage(tmp_path):
    (tmp_path / "log.txt").write_text("\n".join(MESSAGES))
    return read_usage(tmp_path / "log.txt")


@pytest.mark.parametrize(
    "forms",
    [
        "copy, copies, copying, copied",
        "stay, stays, staying, stayed",
        "agree, agrees, agreeing, agreed",
        "use, uses, using, used",
        "fix, fixes, fixing, fixed",
        "log in, logs in, logging in, logged in",
    ],
)
def test_regular_verbs(forms):
    assert forms_of(forms.split(", ")[0], {}) == forms.split(", ")


def test_a_package_must_be_written_and_be_neither_a_word_nor_a_nickname(usage):
    index = {"htop", "libfoo2-dev", "rolo", "slow", "unheard"}
    assert packages(index, usage, {"vlc": "vlc"}, {"slow"}) == {
        "htop": "htop",
        "libfoo2-dev": "libfoo",
        "old-tool": "old-tool",
        "vlc-data": "vlc",
    }


def test_a_misspelling_is_no_word_of_its_own(usage):
    known = {"firefox": "firefox", "printer": "printer"}
    assert misspellings(known, usage, {"painter"}) == {"firefix": "firefox"}
