import math

import pytest

from examples.trainers.settings import Settings
from examples.trainers.tfidf import TfIdf
from examples.trainers.unigram import unigram_perplexity


def test_tf_idf_prefers_rare_words_and_short_matches():
    model = TfIdf(
        ["the wifi is on </s>", "try the grub menu or some other thing </s>", "the grub </s>"],
        markers=["</s>"],
    )
    assert model.respond("the the the grub </s>") == "the grub </s>"
    assert model.respond("grub wifi </s>") == "the wifi is on </s>"
    assert model.respond("grub grub grub wifi </s>") == "the grub </s>"
    assert model.respond("nothing known") in model.responses


def test_lsi_finds_a_response_that_shares_no_word_with_the_context():
    pytest.importorskip("torch")
    from examples.trainers.lsi import Lsi

    responses = ["grub boot", "boot menu", "grub menu", "wifi wlan", "wifi driver"]
    model = Lsi(responses, markers=[], size=2)
    similarity = model.points @ model.words[model.columns["wlan"]]
    assert similarity[4] > 10 * similarity[:3].abs().max()
    assert model.respond("wlan") in responses[3:]
    assert Lsi(responses, markers=[]).respond("grub menu") == "grub menu"


def test_unigram_perplexity_by_hand(run, tmp_path):
    (tmp_path / "train.txt").write_text("a a a __eou__ __eot__\n")
    (tmp_path / "validation.txt").write_text("a b __eou__ __eot__\n")
    splits = ("--train", tmp_path / "train.txt", "--validation", tmp_path / "validation.txt")
    run("build", *splits, "-o", tmp_path / "data", "--workers", 1)
    # With one added: <pad> 1, <unk> 1, __eou__ 2, __eot__ 2 and a 4, of 10 in all.
    expected = math.prod([0.4, 0.1, 0.2, 0.2]) ** (-1 / 4)
    assert unigram_perplexity(tmp_path / "data", Settings()) == pytest.approx(expected)
