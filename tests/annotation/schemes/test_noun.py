import pytest

import coarsen
from coarsen.annotation.schemes.coarse import TENSE_TOKENS


@pytest.mark.parametrize(
    ("corpus", "text", "expected"),
    [
        (
            "twitter",
            "at pinkberry with my pink princess enjoying a precious moment <url>",
            "present_tenses pinkberry princess moment",
        ),
        ("twitter", "@demo 42 <3 https://example.com/a", "no_tenses no_nouns"),
        ("ubuntu", "Firefox crashed , so I removed firefox", "past_tenses firefox"),
        ("ubuntu", "anyone using ext4 with apt-get ?", "present_tenses no_nouns"),
        ("ubuntu", "you can copy http://example.com/a to ~/bin", "future_tenses <url> <path>"),
        ("ubuntu", "", "no_tenses no_nouns"),
    ],
)
def test_whole_sequences(corpus, text, expected):
    assert coarsen.annotate([text], corpus=corpus)[0].coarse["noun"] == expected.split()


def test_each_noun_points_back_to_its_first_occurrence():
    [utterance] = coarsen.annotate(["the Kernel loads the driver for the kernel"])
    assert utterance.coarse["noun"] == ["present_tenses", "kernel", "driver"]
    assert utterance.sources["noun"] == [[], [1], [4]]


def test_tenses_are_named_from_past_to_future():
    assert TENSE_TOKENS[:4] == ("no_tenses", "past_tenses", "present_tenses", "past_present_tenses")
    assert TENSE_TOKENS[7] == "past_present_future_tenses"
