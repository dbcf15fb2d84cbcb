import pytest

import coarsen


def words_of(text, corpus):
    [found] = coarsen.annotate([text], corpus=corpus, scheme=["noun", "keywords"])
    return {token.lower().lstrip("-/") for tokens in found.coarse.values() for token in tokens}


@pytest.mark.parametrize("corpus", ["chat", "twitter"])
@pytest.mark.parametrize(
    "ending", [" ^ACM", ". ^ acm 1/2", "! -ACM", ". *ACM https://t.co/x", ". - Acm B.", ". /ACM"]
)
def test_a_signature_is_no_keyword(corpus, ending):
    words = words_of(f"Please check the router{ending}", corpus)
    assert "router" in words and "acm" not in words


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("I joined the ACM", "acm"),
        ("It runs on linux / freebsd", "freebsd"),
        ("We sell these. - tables", "tables"),
        ("Install these: - nginx", "nginx"),
    ],
)
def test_other_last_words_stay(text, word):
    assert word in words_of(text, "chat")
