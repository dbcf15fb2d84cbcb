"""The array code against the plain loops, on generated and on real text."""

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
from tests.reference.schemes import activity_entity_sequence, noun_sequence

LEXICON = Lexicon(
    activities={"log": "log", "log in": "log-in", "set up": "set", "in log": "add", "up": "update"},
    entities={"hard drive": "hard-drive", "drive hard": "race", "drive": "drive", "ssh": "ssh"},
    commands=frozenset({"ssh", "sudo", "find"}),
    ambiguous_commands=frozenset({"find"}),
)
WORDS = "log Log in set it up hard drive ssh sudo find -v /etc/x www.example.com one ext4 , é"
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


@given(batches)
def test_activity_entity_on_generated_text(batch):
    expected = [activity_entity_sequence(*each, LEXICON) for each in columns(batch)]
    assert extracted(ActivityEntityScheme(LEXICON), batch) == expected


@pytest.mark.parametrize("corpus", [UBUNTU, TWITTER], ids=["ubuntu", "twitter"])
@given(batch=batches)
def test_nouns_on_generated_text(corpus, batch):
    stops = stop_words(corpus.name)
    expected = [noun_sequence(*each, stops, corpus == UBUNTU) for each in columns(batch)]
    assert extracted(NounScheme(corpus), batch) == expected


def test_both_schemes_on_real_text(data):
    lexicon, stops = load_lexicon(), stop_words("ubuntu")
    for dialogue in coarsen.annotate_dialogues(data / "ubuntu/dialogues.txt"):
        for text, words, tags, coarse, sources in dialogue:
            found = {name: list(zip(coarse[name], sources[name], strict=True)) for name in coarse}
            assert found == {
                "noun": noun_sequence(words, tags, stops, True),
                "activity-entity": activity_entity_sequence(words, tags, lexicon),
            }, text
