import numpy as np
import pytest

from coarsen.annotation.topics.vectors import ALIKE, UNIT, WEIGHTS, Embedder, spell, split_words


@pytest.fixture(scope="module")
def embedder():
    return Embedder()


def test_only_words_count():
    text = "@Shop Café’s WI-FI &amp; 401k: 25 € <name_1> https://t.co/x a@b.org ^ACM"
    assert split_words(text) == ["cafe's", "wi", "fi", "401k", "€"]


def test_an_unknown_word_is_spelt_from_the_longest_pieces():
    assert spell("abc'd", {"a": 1, "ab": 2, "c": 3, "##c": 4, "##d": 5}) == [2, 4, 5]


def test_a_direction_is_that_of_the_sum_of_its_words(embedder):
    texts = ["", "refund my xyzzyq order", "refund " * 900, "!!!", "order"]
    rows, table = embedder.vectors.rows, embedder.vectors.table.astype(int)
    found = embedder.embed(texts * 60).reshape(60, len(texts), -1)
    assert (found == found[0]).all()
    for text, direction in zip(texts, found[0], strict=True):
        total = table[[0, *(row for word in split_words(text[:70]) for row in spell(word, rows))]]
        total = total.sum(axis=0)
        assert np.abs(direction - UNIT * total / (np.linalg.norm(total) or 1)).max() <= 0.501


def test_products_are_exact(embedder):
    directions = embedder.embed(list(embedder.vectors.rows)[::100])
    whole = directions.astype(np.int64)
    assert (directions @ directions.T == whole @ whole.T).all()


def test_meaning_counts_for_more_than_shared_words(embedder):
    texts = ["my parcel is late", "the package was delayed", "my password is wrong"]
    parcel, delivery, password = embedder.embed(texts)
    assert parcel @ delivery > parcel @ password + 0.1 * ALIKE


def test_the_file_stays_small():
    assert WEIGHTS.stat().st_size < 8_000_000
