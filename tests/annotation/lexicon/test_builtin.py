"""The built-in lists: what they must hold, and what they must keep apart."""

from collections import Counter

import pytest

from coarsen.annotation.lexicon import BUILTIN, load_lexicon
from coarsen.annotation.lexicon.checking import check_lexicon
from coarsen.annotation.lexicon.folder import read_entries
from coarsen.annotation.tokenizers import Tokenizer
from coarsen.core.corpora import UBUNTU
from training.lexicon.activities import activities
from training.lexicon.lists import HERE, names_by_form, read_list
from training.lexicon.logs import Usage
from training.lexicon.misspellings import foreseen

LEXICON = load_lexicon()


def test_it_is_as_large_as_that_of_the_thesis():
    assert len(set(LEXICON.activities.values())) == 192
    assert len(set(LEXICON.entities.values())) >= 3115
    assert len(read_list(BUILTIN / "commands.txt")) == 230


def test_it_passes_its_own_check():
    assert check_lexicon().problems == []


def test_the_chat_tokenizer_can_give_every_form():
    forms = sorted({*LEXICON.activities, *LEXICON.entities, *LEXICON.commands})
    tokens = Tokenizer("chat", UBUNTU)(forms).lists()
    split = {form for form, words in zip(forms, tokens, strict=True) if form.split() != words}
    assert split == {"hfs+", "memtest86+"}  # Names, which other forms give.


def test_the_activities_are_those_that_their_sources_give():
    assert names_by_form(read_list(BUILTIN / "activities.txt")) == names_by_form(activities())


def test_only_slips_that_can_mean_nothing_else_are_foreseen():
    usage = Usage(Counter(router=100, laptop=99, rotuer=1), Counter(), frozenset())
    slips = foreseen({"router": "router", "laptop": "laptop"}, usage, correct={"routes", "rotter"})
    assert {"ruoter", "rouuter", "routr"} <= slips.keys()
    assert not {"rotuer", "roter", "outer", "latpop"} & slips.keys()
    assert set(slips.values()) == {"router"}


def test_no_rejected_word_is_mined():
    rejected = {word for entry in read_entries(HERE / "rejected.txt") for word in entry.forms}
    mined = [BUILTIN / "entities-packages.txt", *BUILTIN.glob("*-misspelt.txt")]
    assert not any(rejected & set(names_by_form(read_list(path))) for path in mined)


@pytest.mark.parametrize(
    ("name", "forms"),
    [
        ("execute", "run, runs, running, ran, executed, runing"),
        ("discover", "find, found, searching"),
        ("look", "see, saw, seen, looking"),
        ("build", "make, made, built"),
        ("try", "tries, tried, trying"),
        ("plug", "plugged, plugging"),
        ("log-in", "log in, logged in, logging on, login"),
        ("install", "set up, reinstalled, isntall"),
    ],
)
def test_forms_of_an_activity(name, forms):
    assert {LEXICON.activities[form] for form in forms.split(", ")} == {name}


@pytest.mark.parametrize(
    ("name", "forms"),
    [
        ("ubuntu", "ubunto, unbuntu"),
        ("ubuntu_12.04", "12.04, 12.04.5, precise, precise pangolin"),
        ("ubuntu_19.04", "19.04, disco dingo"),
        ("ubuntu_24.04", "24.04, noble"),
        ("ubuntu_26.10", "26.10, stonking"),
        ("hdd", "hard drive, hard disk, harddrive"),
        ("partition", "partitions, parition, patiton, parittions"),
        ("lsb", "lsb-base"),
        ("vlc", "vlc-data"),
    ],
)
def test_forms_of_an_entity(name, forms):
    assert {LEXICON.entities[form] for form in forms.split(", ")} == {name}


def test_every_ubuntu_release_has_its_number_and_its_code_name():
    numbers = [f"{year}.{month}" for year in range(4, 27) for month in ("04", "10")][1:]
    numbers[numbers.index("6.04")] = "6.06"
    releases = read_list(BUILTIN / "entities-releases.txt")
    assert list(releases) == [f"ubuntu_{number}" for number in numbers]
    for number, forms in zip(numbers, releases.values(), strict=True):
        assert number in forms
        assert any(" " in form for form in forms)


def test_distinct_things_stay_distinct():
    things = """kubuntu xubuntu lubuntu skype ekiga zfs xfs vnc xrdp sda sdb ext3 ext4 nfs nas ftp
        sftp openssh openssl systemd upstart snap flatpak docker podman wayland xorg"""
    names = [LEXICON.entities[thing] for thing in things.split()]
    assert len(set(names)) == len(names)


def test_ordinary_words_and_first_names_are_no_entities():
    words = (
        "tea books hello file problem system program diff alot im lol eric jack joe travis disco"
    )
    assert not LEXICON.entities.keys() & words.split()
