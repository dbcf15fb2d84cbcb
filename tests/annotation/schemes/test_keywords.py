import csv
from collections import Counter

import pytest

import coarsen
from coarsen.annotation.lemmas import noun_lemma, verb_lemma
from coarsen.core.corpora import CORPORA


def keywords(text, corpus="chat"):
    return " ".join(
        coarsen.annotate([text], corpus=corpus, scheme="keywords")[0].coarse["keywords"]
    )


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They cancelled both of my orders", "past_tenses cancel order"),
        ("anyone using ext4 with apt-get ?", "present_tenses ext4 apt-get"),
        ("I edited xorg.conf and the screen broke", "past_tenses edit xorg.conf screen break"),
        ("I ordered it, and the order never came", "past_tenses order"),
        ("we haven't paid the fees since the 2nd", "past_present_tenses pay fee"),
        ("thanks guys, I think they are getting the stuff", "present_tenses no_keywords"),
        ("https://example.com/a me@example.com /etc/fstab 12.04", "no_tenses no_keywords"),
        ("", "no_tenses no_keywords"),
    ],
)
def test_whole_sequences(corpus, text, expected):
    assert keywords(text, corpus) == expected


def test_each_keyword_points_back_to_its_first_word():
    [utterance] = coarsen.annotate(["I shipped the boxes and he ships a box"], corpus="chat")
    assert utterance.coarse["keywords"] == ["past_present_tenses", "ship", "box"]
    assert utterance.sources["keywords"] == [[], [1], [3]]


def test_a_word_cannot_pass_for_one_of_the_schemes_own_tokens():
    assert keywords("the no_keywords and the past_tenses") == "no_tenses no_keywords"


def test_chat_has_stop_words_of_its_own():
    [utterance] = coarsen.annotate(["lol the thing is my game , guys"], corpus="chat")
    assert utterance.coarse["noun"] == ["present_tenses", "game"]


@pytest.mark.parametrize(
    ("lemma", "pairs"),
    [
        (verb_lemma, "fixed:fix playing:play writing:write left:leave gone:go stopped:stop"),
        (verb_lemma, "rebooked:rebook re-installed:re-install travelling:travel hoping:hope"),
        (noun_lemma, "mice:mouse fixes:fix batteries:battery iphones:iphone cookies:cookie"),
        (noun_lemma, "news:news ios:ios nautilus:nautilus lm-sensors:lm-sensors urls:url"),
        (noun_lemma, "lives:life drives:drive cds:cd dns:dns windows:windows"),
    ],
)
def test_lemmas(lemma, pairs):
    expected = dict(pair.split(":") for pair in pairs.split())
    assert {form: lemma(form) for form in expected} == expected


@pytest.mark.parametrize(
    ("brand", "wanted"),
    [
        ("AmazonHelp", "order package delivery"),
        ("AppleSupport", "update iphone battery"),
        ("Uber_Support", "driver ride charge"),
        ("comcastcares", "internet outage"),
    ],
)
def test_the_top_words_tell_what_a_brands_customers_want(data, brand, wanted):
    with (data / "formats/twcs-pandas.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    answered = {row["in_response_to_tweet_id"] for row in rows if row["author_id"] == brand}
    texts = [row["text"] for row in rows if f"{row['tweet_id']}.0" in answered]
    utterances = coarsen.annotate(texts, corpus="twitter", scheme="keywords")
    counts = Counter(word for each in utterances for word in each.coarse["keywords"][1:])
    assert set(wanted.split()) <= dict(counts.most_common(15)).keys()
