import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen import CoarsenError
from coarsen.annotation.tokenizers import Tokenizer, tokenizer
from coarsen.core.corpora import CORPORA, UBUNTU
from coarsen.core.settings import TOKENIZERS

texts = st.lists(st.text(st.sampled_from(" ab.,'@#1<3:)\n\0") | st.characters(codec="utf-8")))


@pytest.mark.slow
@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("name", TOKENIZERS)
@given(batch=texts)
def test_tokens_are_whole_words_and_do_not_depend_on_the_batch(name, corpus, batch):
    tokenize = Tokenizer(name, CORPORA[corpus])
    together = tokenize(batch).lists()
    assert together == [tokenize([text]).lists()[0] for text in batch]
    assert all(" ".join(tokens).split() == tokens for tokens in together)


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("name", TOKENIZERS)
def test_a_column_gives_the_tokens_of_its_strings(name, corpus):
    batch = ["<b>a</b>", "", "x &amp; y", "plain é", "_so_ it\x1dalic", "un\x1fder", "", "a\x1eb <"]
    tokenize, column = Tokenizer(name, CORPORA[corpus]), pa.array(batch)
    for start, stop in [(0, 8), (1, 2), (2, 5), (3, 4), (5, 8), (4, 4)]:
        expected = tokenize(batch[start:stop]).lists()
        assert tokenize.tokenize_column(column[start:stop]).lists() == expected


def test_the_cache_is_bounded_and_emptying_it_changes_nothing(monkeypatch):
    monkeypatch.setattr(tokenizer, "MOST_CACHED_STRINGS", 10)
    tokenize = Tokenizer("chat", UBUNTU)
    for number in range(100):
        tokens = tokenize([f"word{number}, again"])
        assert tokens.lists() == [[f"word{number}", ",", "again"]]
        assert len(tokens.table) <= 11


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(CoarsenError, match="chat, moses, none"):
        Tokenizer("bpe", UBUNTU)
