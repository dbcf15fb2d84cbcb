import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import coarsen
from coarsen.annotation.annotator import Annotator
from coarsen.annotation.tokenizers import Tokenizer
from coarsen.core.corpora import CORPORA, MASKS, UBUNTU
from coarsen.core.settings import TOKENIZERS, Settings

PATTERNS = [r"\[[A-Z ]+\]", r"(?i)\{\{.*?\}\}"]


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("name", TOKENIZERS)
def test_a_match_is_one_token_also_when_glued_or_spaced(name, corpus):
    texts = ["mail [EMAIL], or", "", "[PHONE NUMBER]{{ first\tname }}x", "none"]
    assert Tokenizer(name, CORPORA[corpus], PATTERNS)(texts).lists() == [
        ["mail", "[EMAIL]", ",", "or"],
        [],
        ["[PHONE_NUMBER]", "{{_first_name_}}", "x"],
        ["none"],
    ]


@given(st.lists(st.text("ab [X]"), max_size=5))
def test_tokens_stay_in_their_utterances(texts):
    expected = [re.sub("X+", r" \g<0> ", text).split() for text in texts]
    assert Tokenizer("none", UBUNTU, ["X+"])(texts).lists() == expected


def test_of_overlapping_matches_the_earlier_wins_and_then_the_longer():
    tokenize = Tokenizer("chat", UBUNTU, ["b c", "a", "a b", r"\s", r"\b(?=d)"])
    assert tokenize(["a b c d"]).lists() == [["a_b", "c", "d"]]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(name", "missing )"),
        ("[[:alpha:]]+", "nested set"),
        ("a{99999999999999999999}", "too large"),
        ("x*", "empty"),
        ("[EMAIL]", r"write '\[EMAIL\]'"),
    ],
)
def test_a_bad_pattern_is_one_line(run, pattern, cause):
    result = run("tokenize", "-", "--protect", pattern, stdin="hi", exit_code=1)
    [line] = result.stderr.splitlines()
    assert "--protect" in line and cause in line


def test_a_protected_token_reaches_a_data_set(tmp_path):
    (tmp_path / "in.txt").write_text("call [PHONE NUMBER] on <unk> __eou__ __eot__ ok __eou__\n")
    folder = tmp_path / "data"
    coarsen.build(tmp_path / "in.txt", output=folder, protect=PATTERNS, split="100/0/0", workers=1)
    coarsen.verify(folder, workers=1)
    dataset = coarsen.Dataset(folder)
    assert dataset.decode(dataset[0]["words"])[:4] == ["call", "[PHONE_NUMBER]", "on", "<unk>"]


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("name", TOKENIZERS)
def test_a_mask_is_one_token_and_gives_no_coarse_token(name, corpus):
    annotator = Annotator(Settings(mask="all", tokenizer=name, corpus=corpus))
    texts = [f"my {mask} is x{mask}/{mask}y" for mask in MASKS.values()]
    annotation = annotator.annotate(texts, annotator.schemes)
    for mask, tokens in zip(MASKS.values(), annotation.tokens.lists(), strict=True):
        assert tokens == ["my", mask, "is", "x", mask, "/", mask, "y"]
    for coarse in annotation.coarse.values():
        assert not {1, 4, 6} & set(coarse.positions.tolist())


def test_without_masking_a_mask_is_plain_text():
    assert coarsen.annotate(["<name>"])[0].tokens == ["<", "name", ">"]
