"""The nouns of train are `firefox grub firefox horse` and `grub firefox firefox horse`."""

import json
from math import log2

import pytest

from coarsen.analysis import statistics
from coarsen.analysis.statistics import Lengths, stats


@pytest.fixture(scope="module")
def figures(small):
    return stats(small)


def counted(ranking):
    return [(entry.token, entry.utterances) for entry in ranking]


def test_sizes(figures):
    sizes = {name: (size.dialogues, size.utterances) for name, size in figures.splits.items()}
    assert sizes == {"train": (2, 6), "validation": (0, 0), "test": (1, 1)}
    assert figures.total.tokens["words"] == 9 + 7 + 2


def test_unknown_rates(figures):
    rates = {name: size.unknown_rate["words"] for name, size in figures.splits.items()}
    assert rates == {"train": 0, "validation": None, "test": 1 / 2}


def test_lengths(figures):
    assert figures.lengths["tokens_per_utterance"] == Lengths(18 / 7, 2, 4, 4, 1, [0, 0, 4, 2, 1])
    assert figures.lengths["tokens_per_dialogue"].median == 7
    assert figures.lengths["utterances_per_dialogue"].histogram == [0, 1, 1, 0, 1]
    assert figures.lengths["turns_per_dialogue"].histogram == [0, 1, 1, 1]


def test_one_long_utterance_does_not_flatten_the_histogram(build_lines):
    folder = build_lines(train=["a"] * 100 + ["a b"] * 99 + ["a " * 5000])
    lengths = stats(folder).lengths["tokens_per_utterance"]
    assert lengths == Lengths(5298 / 200, 1.5, 2, 5000, 1, [0, 100, 100])


def test_tenses_and_commands(figures):
    once = [(f"{tense}_tenses", 1) for tense in ("future", "past", "present")]
    assert counted(figures.tenses) == [("no_tenses", 4), *once]
    assert figures.tenses[0].share == 4 / 7
    assert figures.command_share == 1 / 7


def test_rankings_leave_out_the_schemes_own_tokens_and_break_ties_by_spelling(figures, small):
    assert counted(figures.top["nouns"]) == [
        ("firefox", 4),
        ("grub", 2),
        ("horse", 2),
        ("zebra", 1),
    ]
    assert counted(figures.top["activities"]) == [("install_activity", 3), ("delete_activity", 2)]
    assert counted(figures.top["entities"])[:2] == [("firefox_entity", 4), ("grub_entity", 2)]
    assert counted(stats(small, top=2).top["nouns"]) == [("firefox", 4), ("grub", 2)]


def test_noun_tokens_per_dialogue(figures):
    nouns = figures.information["noun"]
    assert nouns.tokens_per_dialogue == (8 + 6 + 1) / 2  # Nouns, tenses and one no_nouns.
    assert nouns.content_tokens_per_dialogue == 8 / 2


def test_activity_entity_tokens_per_dialogue(figures):
    # Six utterances have a tense, an activity or none_activity, and a flag; and seven entities.
    coarse = figures.information["activity_entity"]
    assert coarse.tokens_per_dialogue == (6 * 3 + 7) / 2
    assert coarse.content_tokens_per_dialogue == (4 + 7) / 2


def test_unigram_bits(figures):
    assert figures.information["noun"].unigram_bits == (4 * 1 + 2 * 2 + 2 * 2) / 8


def test_bigram_bits(figures):
    at_start, after_firefox, after_grub = 1 + 1, 2 + 1 + 2 + 1, 0 + 0
    expected = (at_start + after_firefox + after_grub) / 8
    assert figures.information["noun"].bigram_bits == pytest.approx(expected)


def test_bits_leave_out_unknown_tokens_and_never_pair_across_dialogues(build_lines):
    lines = ["grub zebra firefox", "firefox", "hi", "grub firefox"]
    nouns = stats(build_lines(train=lines, options={"max_nouns": 2})).information["noun"]
    assert nouns.unigram_bits == pytest.approx((3 * log2(5 / 3) + 2 * log2(5 / 2)) / 5)
    assert nouns.bigram_bits == pytest.approx((2 * log2(3 / 2) + log2(3)) / 5)


def test_figures_do_not_depend_on_the_size_of_a_block(built, monkeypatch):
    whole = stats(built / "ubuntu")
    monkeypatch.setattr(statistics, "_DIALOGUES_AT_ONCE", 3)
    assert stats(built / "ubuntu") == whole


def test_a_corpus_with_no_noun_has_no_bits(run, build_lines):
    folder = build_lines(train=["hi"])
    found = json.loads(run("stats", folder, "--json").stdout)
    assert found["information"]["noun"]["unigram_bits"] is None
    assert found["information"]["words"]["bigram_bits"] == 0
    assert found["top"] == {"activities": [], "entities": [], "nouns": []}


def test_an_empty_training_split_has_no_corpus_figures(build_lines, small):
    figures = stats(build_lines(test=["install grub"], options={"vocab_from": small}))
    assert figures.information["noun"].tokens_per_dialogue is None
    assert counted(figures.top["nouns"]) == [("grub", 1)]


def test_twitter_has_nouns_alone(run, built):
    found = json.loads(run("stats", built / "twitter", "--json").stdout)
    assert (list(found["top"]), found["command_share"]) == (["nouns"], None)
    assert found["total"]["dialogues"] == 40
    assert "command" not in run("stats", built / "twitter").stdout


def test_the_summary(run, small):
    lines = [" ".join(line.split()) for line in run("stats", small).stdout.splitlines()]
    assert "validation 0 0 0 0 0" in lines
    assert "words 14 0.00% - 50.00%" in lines
    assert "noun 7.50 4.00 1.50 1.00" in lines
    assert "install_activity 3 42.9%" in lines
    assert "14.3% of utterances hold a command." in lines
