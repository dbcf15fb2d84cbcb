import pytest

import coarsen

SPELLINGS = [
    ("it {} work", "doesn 't|does n't|doesn't|doesnt|doesn’t|doesn ’ t", "present_tenses"),
    ("it {} work", "didn 't|did n't|didn't|didnt|DIDNT", "past_tenses"),
    ("i {} boot", "can 't|ca n't|can't|cant|cannot", "future_tenses"),
    ("it {} boot", "won 't|wo n't|won't|wont", "future_tenses"),
    ("{} new here", "i 'm|i'm|im|I’m", "present_tenses"),
    ("{} need a driver", "you 'll|you'll|youll", "future_tenses"),
    ("{} tried that", "i 've|i've|ive", "past_present_tenses"),
    ("{} the problem", "that 's|that's|thats", "present_tenses"),
]


@pytest.mark.slow
@pytest.mark.parametrize("tokenizer", ["chat", "moses", "none"])
@pytest.mark.parametrize(("frame", "spellings", "tense"), SPELLINGS)
def test_every_spelling_gives_the_same_tense(frame, spellings, tense, tokenizer):
    texts = [frame.format(spelling) for spelling in spellings.split("|")]
    for utterance in coarsen.annotate(texts, tokenizer=tokenizer):
        assert utterance.coarse["noun"][0] == tense, utterance


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("i'm here", "VBP"),
        ("didnt work", "VBD"),
        ("we'll see", "MD"),
        ("John's laptop died", "NNP"),
    ],
)
def test_a_whole_contraction_takes_the_tag_of_its_verb(text, tag):
    assert coarsen.annotate([text], tokenizer="none")[0].tags[0] == tag


def test_no_contraction_reaches_across_utterances():
    texts = ["doesn", "'t", "n", "'", "t", "", "i '", "m"]
    together = coarsen.annotate(texts, tokenizer="none")
    assert together == [coarsen.annotate([text], tokenizer="none")[0] for text in texts]
