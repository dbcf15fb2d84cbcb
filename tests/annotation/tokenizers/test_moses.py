from itertools import product
from string import punctuation

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen.annotation.tokenizers import Tokenizer
from coarsen.core.corpora import TWITTER, UBUNTU
from coarsen.joining.planning import read_dialogues
from coarsen.readers.inputs import Inputs
from tests.reference.tokenizers import moses

PIECES = [*"  '',,..-`(aZs1é²\x01\x04\x1f\n\xa0", "No", "Mr", "e.g", "DOT", "MULTI", "pp."]


def assert_equals_sacremoses(texts):
    for text, tokens in zip(texts, Tokenizer("moses", UBUNTU)(texts).lists(), strict=True):
        assert tokens == moses(text), repr(text)


def test_every_short_string_of_the_characters_that_the_rules_look_at():
    assert_equals_sacremoses(list(map("".join, product(" ',.a1\x02", repeat=5))))


@pytest.mark.slow
def test_every_three_signs_within_a_line():
    chunks = map("".join, product([*punctuation, "a", "1"], repeat=3))
    assert_equals_sacremoses([f"x {chunk} y" for chunk in chunks])


pieces = st.sampled_from(PIECES) | st.characters(codec="utf-8")


@given(st.lists(st.lists(pieces, max_size=16).map("".join), max_size=20))
def test_generated_text(texts):
    assert_equals_sacremoses(texts)


def test_every_utterance_of_the_channel_logs(data):
    inputs = Inputs(data / "ubuntu/channel.txt.gz")
    assert_equals_sacremoses([text for batch in read_dialogues(inputs) for text in batch.bodies])


def test_placeholders_stay_whole():
    assert Tokenizer("moses", UBUNTU)(["try **unknown**, ok"]).lists() == [
        ["try", "**unknown**", ",", "ok"]
    ]
    assert Tokenizer("moses", TWITTER)(["@demo_a: 2 <url>!"]).lists() == [
        ["<at>", ":", "<number>", "<url>", "!"]
    ]
