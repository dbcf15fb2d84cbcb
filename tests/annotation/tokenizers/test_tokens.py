import numpy as np

from coarsen.annotation.tokenizers import Tokens, WordTable


def test_a_word_is_described_once_and_only_when_it_is_asked_for():
    table, asked = WordTable(), []

    def measure(word):
        asked.append(word)
        return len(word)

    first = table.encode(["ab", "unasked", "c", "ab"])
    assert table.describe_some(measure, first[[0, 2, 3]]).tolist() == [2, 1, 2]
    assert table.describe_some(measure, table.encode(["def", "c"])).tolist() == [3, 1]
    assert asked == ["ab", "c", "def"]


def test_a_folded_column_sees_lower_case():
    table = WordTable()
    table.encode(["Ann", "ann", "X11", "42"])
    assert table.folded_column(lambda words: np.array(words, object)).tolist() == [
        *("", "ann", "ann", "x11", "42")
    ]


def test_neighbours_stay_within_their_utterance():
    tokens, positions = Tokens.from_lists([["a", "b"], [], ["c", "d", "e"]]), np.arange(5)
    spelt = {step: tokens.table.words[tokens.neighbours(positions, step)] for step in (-1, 2)}
    assert spelt[-1].tolist() == ["", "a", "", "c", "d"]
    assert spelt[2].tolist() == ["", "", "e", "", ""]
