from dataclasses import replace

import numpy as np
import pytest

import coarsen
from coarsen.annotation.tagging.builtin import (
    FEATURES,
    REACH,
    WEIGHTS,
    BuiltinModel,
    featurize,
    word_rows,
)
from coarsen.annotation.tagging.network import (
    LARGEST_ACTIVATION,
    LARGEST_SHARE,
    SHARE_DIVISOR,
    UNSETTLED,
)
from coarsen.annotation.tokenizers import Tokens, WordTable


@pytest.fixture(scope="module")
def model():
    return BuiltinModel.load()


def test_the_weights_fit_in_ten_megabytes():
    assert WEIGHTS.stat().st_size <= 10_000_000


def test_no_sum_can_leave_the_range_where_arithmetic_is_exact(model):
    for net in model.networks:
        for weights in (net.hidden_weights, net.tag_weights, net.tag_bias, net.margin):
            assert (weights == weights.round()).all()
        assert (FEATURES + 1) * 128 * abs(net.hidden_weights).sum(axis=1).max() < 2**24
        assert len(net.steps) * LARGEST_SHARE + int(abs(net.hidden_bias).max()) < 2**15
        scores = LARGEST_ACTIVATION * abs(net.tag_weights).sum(axis=0) + abs(net.tag_bias)
        assert scores.max() + net.margin < 2**24


def ask_with_integers(network, window):
    products = np.einsum("sv,svu->su", window, network.hidden_weights.astype(int))
    shares = np.sign(products) * np.minimum(abs(products) // SHARE_DIVISOR, LARGEST_SHARE)
    hidden = (network.hidden_bias + shares.sum(axis=0)).clip(0, LARGEST_ACTIVATION)
    scores = hidden @ network.tag_weights.astype(int) + network.tag_bias.astype(int)
    second, best = sorted(scores)[-2:]
    return network.tags[scores.argmax()] if best - second >= network.margin else UNSETTLED


def tag_with_integers(model, words):
    settled = dict(zip(model.settled_words, model.settled_tags, strict=True))
    keys, buckets = featurize([""] * REACH + words + [""] * REACH)
    vectors = model.feature_vectors[buckets].sum(axis=1, dtype=int)
    vectors += model.word_vectors[word_rows(model.word_keys, keys)]
    for position, word in enumerate(words, REACH):
        windows = [vectors[position + each.steps.astype(int)] for each in model.networks]
        asked = map(ask_with_integers, model.networks, windows)
        yield next(t for t in (settled.get(word.lower(), UNSETTLED), *asked) if t != UNSETTLED)


@pytest.fixture(scope="module")
def lines(examples):
    return [line.split() for line in (examples / "ubuntu.txt").read_text("utf-8").split("__eou__")]


def test_tags_equal_those_of_plain_integer_arithmetic(model, lines):
    expected = [tag for words in lines for tag in tag_with_integers(model, words)]
    assert model.tag(Tokens.from_lists(lines)).tolist() == expected


def test_the_small_network_settles_most_tokens_as_the_large_one_would(model, lines):
    tokens = Tokens.from_lists(lines)
    small, large = (replace(model, networks=(each,)).tag(tokens) for each in model.networks)
    assert 0 < np.mean(small == UNSETTLED) < 0.3
    assert np.mean((small != UNSETTLED) & (small != large)) < 0.005
    assert UNSETTLED not in large


def test_the_identity_covers_the_small_network(model):
    small, large = model.networks
    other = replace(model, networks=(replace(small, margin=small.margin + 1), large))
    assert other.identity != model.identity


@pytest.mark.parametrize(
    ("text", "corpus", "expected"),
    [
        ("mount the drive", "ubuntu", "VB DT NN"),
        ("the upgrade broke my sound", "ubuntu", "DT NN VBD PRP$ NN"),
        ("lol thx :)", "ubuntu", "UH UH UH"),
        ("thanks for the help", "ubuntu", "UH IN DT NN"),
        ("see https://example.com/help", "ubuntu", "VB ADD"),
        ("@demo i bought 3 tickets <3", "twitter", "NNP PRP VBD CD NNS UH"),
    ],
)
def test_chat_is_tagged_as_chat(text, corpus, expected):
    assert coarsen.annotate([text], corpus=corpus)[0].tags == expected.split()


def test_an_unknown_word_is_taken_for_a_noun():
    assert coarsen.annotate(["i installed **unknown** today"])[0].tags[2].startswith("NN")


@pytest.mark.parametrize("kept", [1, 40])
def test_tags_do_not_depend_on_which_words_shares_are_kept(model, examples, monkeypatch, kept):
    texts = (examples / "ubuntu.txt").read_text("utf-8").splitlines()
    expected = [model.tag(Tokens.from_lists([text.split()])).tolist() for text in texts]
    monkeypatch.setattr("coarsen.annotation.tagging.network.KEPT_WORDS", kept)
    table = WordTable()
    batches = (table.encode(text.split()) for text in texts)
    tags = [model.tag(Tokens(table, ids, np.array([0, len(ids)]))).tolist() for ids in batches]
    assert tags == expected
