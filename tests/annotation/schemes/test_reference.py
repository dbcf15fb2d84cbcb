"""The array code against the plain loops, on generated and on real text."""

from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coarsen
from coarsen.annotation.lexicon import Lexicon, load_lexicon, stop_words
from coarsen.annotation.schemes.activity_entity import ActivityEntityScheme
from coarsen.annotation.schemes.noun import NounScheme
from coarsen.annotation.tagging import TAG_IDS
from coarsen.annotation.tokenizers import Tokens
from coarsen.core.corpora import TWITTER, UBUNTU
from tests.reference.rules import tables
from tests.reference.schemes import activity_entity_sequence, noun_sequence

LEXICON = Lexicon(
    activities={"log": "log", "log in": "log-in", "set up": "set", "in log": "add", "up": "update"},
    entities={"hard drive": "hard-drive", "drive hard": "race", "drive": "drive", "ssh": "ssh"},
    commands=frozenset({"ssh", "sudo", "find"}),
    ambiguous_commands=frozenset({"find"}),
    ambiguous_entities=frozenset({"drive"}),
    removed_entities=frozenset({"libgone"}),
)
NO_COMMANDS = replace(LEXICON, commands=frozenset(), ambiguous_commands=frozenset())
SAMPLES = {
    "COMMAND": "grep lspci",
    "PROGRAM": "top mount",
    "EVERYDAY": "sort",
    "PROSE": "open",
    "AMBIGUOUS": "windows sound",
    "FLAG": "-v",
    "FLAGS": "-name +x",
    "SCRIPT": "./configure",
    "PATH": "/etc/fstab",
    "URL": "example.com",
    "IP": "10.0.0.1",
    "FILE": "a.txt b.tar.gz .foorc",
    "VERSION": "12.4 2.6.32 1.5",
    "NUMBER": "7",
    "NUMBERED": "sdg2 gtx640 vim7",
    "HYPHENATED": "foo-bar libfoo2-dev gnome-foo",
    "DOTTED": "libc.so.6",
    "NAME": "zork",
    "CAPITALIZED": "Zork",
    "OTHER": "%",
    "NOT": "firefox",
    "END": "",
}
WORDS = """log Log in set it up hard drive ssh sudo find -v /etc/x www.example.com one ext4 , é
    ssh2 libgone-dev a.txt 5.1 #"""
TAGS = "NN NNP VB VBD VBZ MD DT PRP"
tagged_words = st.tuples(st.sampled_from(WORDS.split()), st.sampled_from(TAGS.split()))
batches = st.lists(st.lists(tagged_words, max_size=9), max_size=12)


def extracted(scheme, batch):
    tokens = Tokens.from_lists([[word for word, _ in utterance] for utterance in batch])
    tags = np.array([TAG_IDS[tag] for utterance in batch for _, tag in utterance], np.uint8)
    coarse = scheme.extract(tokens, tags)
    pairs = zip(coarse.lists(), coarse.sources(), strict=True)
    return [list(zip(*pair, strict=True)) for pair in pairs]


def columns(batch):
    return [([word for word, _ in pairs], [tag for _, tag in pairs]) for pairs in batch]


@pytest.mark.parametrize("lexicon", [LEXICON, NO_COMMANDS], ids=["commands", "no commands"])
def test_activity_entity_on_generated_text(lexicon):
    scheme = ActivityEntityScheme(lexicon)

    @given(batches)
    def check(batch):
        expected = [activity_entity_sequence(*each, lexicon) for each in columns(batch)]
        assert extracted(scheme, batch) == expected

    check()


def near_match(rule, random):
    """Tagged words that fill the rule's slots, or nearly do."""
    tagged = {}
    for step, slot in rule:
        word, tag = tagged.get(step, ("foo", random.choice(TAGS.split())))
        label = random.choice([*sorted(slot), "NAME"])
        if label.isupper() and label in TAG_IDS:
            tagged[step] = word, label
        else:
            tagged[step] = random.choice(SAMPLES.get(label, label).split() or [""]), tag
    return [pair for _, pair in sorted(tagged.items()) if pair[0]]


def test_activity_entity_on_text_made_from_each_rule():
    lexicon, random = load_lexicon(), Random(0)
    batch = [near_match(r, random) for rules in tables().values() for r in rules for _ in range(25)]
    found = extracted(ActivityEntityScheme(lexicon), batch)
    for each, sequence in zip(columns(batch), found, strict=True):
        assert sequence == activity_entity_sequence(*each, lexicon), each


@pytest.mark.parametrize("corpus", [UBUNTU, TWITTER], ids=["ubuntu", "twitter"])
@given(batch=batches)
def test_nouns_on_generated_text(corpus, batch):
    stops = stop_words(corpus.name)
    expected = [noun_sequence(*each, stops, corpus == UBUNTU) for each in columns(batch)]
    assert extracted(NounScheme(corpus), batch) == expected


def test_both_schemes_on_real_text(data):
    lexicon, stops = load_lexicon(), stop_words("ubuntu")
    dialogues = list(coarsen.annotate_dialogues(data / "ubuntu/dialogues.txt"))[::5]
    batch = [list(zip(u.tokens, u.tags, strict=True)) for each in dialogues for u in each]
    nouns = extracted(NounScheme(UBUNTU), batch)
    activities = extracted(ActivityEntityScheme(lexicon), batch)
    for each, noun, activity in zip(columns(batch), nouns, activities, strict=True):
        assert noun == noun_sequence(*each, stops, True), each
        assert activity == activity_entity_sequence(*each, lexicon), each


def test_the_reference_imports_nothing_from_the_source():
    folder = Path(__file__).parents[2] / "reference"
    for name in ("schemes", "rules", "spellings"):
        lines = (folder / f"{name}.py").read_text(encoding="utf-8").splitlines()
        assert not [line for line in lines if "import " in line and "coarsen" in line]
