import numpy as np
import pytest

import coarsen
from coarsen.annotation.tagging.builtin import (
    FEATURES,
    LARGEST_ACTIVATION,
    LARGEST_SHARE,
    REACH,
    SHARE_DIVISOR,
    WEIGHTS,
    WINDOW,
    BuiltinModel,
    featurize,
    word_rows,
)
from coarsen.annotation.tokenizers import Tokens, WordTable


@pytest.fixture(scope="module")
def model():
    return BuiltinModel.load()


def test_the_weights_fit_in_ten_megabytes():
    assert WEIGHTS.stat().st_size <= 10_000_000


def test_no_sum_can_leave_the_range_where_arithmetic_is_exact(model):
    for weights in (model.hidden_weights, model.tag_weights, model.tag_bias):
        assert (weights == weights.round()).all()
    assert (FEATURES + 1) * 128 * abs(model.hidden_weights).sum(axis=0).max() < 2**24
    assert WINDOW * LARGEST_SHARE + int(abs(model.hidden_bias).max()) < 2**15
    scores = LARGEST_ACTIVATION * abs(model.tag_weights).sum(axis=0) + abs(model.tag_bias)
    assert scores.max() < 2**24


def tag_with_integers(model, words):
    settled = dict(zip(model.settled_words, model.settled_tags, strict=True))
    keys, buckets = featurize([""] * REACH + words + [""] * REACH)
    vectors = model.feature_vectors[buckets].sum(axis=1, dtype=int)
    vectors += model.word_vectors[word_rows(model.word_keys, keys)]
    products = vectors @ model.hidden_weights.astype(int)
    shares = np.sign(products) * np.minimum(abs(products) // SHARE_DIVISOR, LARGEST_SHARE)
    shares = shares.reshape(len(vectors), WINDOW, -1)
    for position, word in enumerate(words):
        hidden = model.hidden_bias + sum(shares[position + slot, slot] for slot in range(WINDOW))
        scores = hidden.clip(0, LARGEST_ACTIVATION) @ model.tag_weights.astype(int)
        yield settled.get(word.lower(), (scores + model.tag_bias.astype(int)).argmax())


def test_tags_equal_those_of_plain_integer_arithmetic(model, examples):
    lines = [line.split() for line in (examples / "ubuntu.txt").read_text("utf-8").split("__eou__")]
    expected = [tag for words in lines for tag in tag_with_integers(model, words)]
    assert model.tag(Tokens.from_lists(lines)).tolist() == expected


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
    monkeypatch.setattr("coarsen.annotation.tagging.builtin.KEPT_WORDS", kept)
    table = WordTable()
    batches = (table.encode(text.split()) for text in texts)
    tags = [model.tag(Tokens(table, ids, np.array([0, len(ids)]))).tolist() for ids in batches]
    assert tags == expected
