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


def test_unigram_perplexity_by_hand(run, tmp_path):
    (tmp_path / "train.txt").write_text("a a a __eou__ __eot__\n")
    (tmp_path / "validation.txt").write_text("a b __eou__ __eot__\n")
    splits = ("--train", tmp_path / "train.txt", "--validation", tmp_path / "validation.txt")
    run("build", *splits, "-o", tmp_path / "data", "--workers", 1)
    # With one added: <pad> 1, <unk> 1, __eou__ 2, __eot__ 2 and a 4, of 10 in all.
    expected = math.prod([0.4, 0.1, 0.2, 0.2]) ** (-1 / 4)
    assert unigram_perplexity(tmp_path / "data", Settings()) == pytest.approx(expected)
