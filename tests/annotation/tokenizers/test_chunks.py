from hypothesis import example, given
from hypothesis import strategies as st

from coarsen.annotation.tokenizers import tokenizer as chunks
from coarsen.core.letters import SPACES, to_bytes
from coarsen.core.ragged import split

PIECES = [*"ab é\0\t\n\x1f\x85\xa0\u2028\ud800😂", "abcdefg", "abcdefghijklmno"]
texts = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
AROUND_A_KEY = [letter * length for letter in "a\0" for length in (1, 8, 9, 15, 16, 17, 18)]


def assert_splits_as_python_does(batches):
    table = chunks.ChunkTable()
    for batch in batches * 2:
        ids, offsets = table.encode_texts(to_bytes(batch))
        assert split(table.words[ids], offsets) == [text.split() for text in batch]


@given(st.lists(st.lists(texts, max_size=5), max_size=4))
@example([AROUND_A_KEY, [], [""], ["€".join(SPACES), "\u200b\u2080\u3001\xa1"]])
def test_generated_text(batches):
    assert_splits_as_python_does(batches)


def test_chunks_that_share_a_slot_stay_apart(monkeypatch):
    monkeypatch.setattr(chunks, "_SLOT_BITS", 1)
    assert_splits_as_python_does([[f"{n} longer-than-8-{n % 7}" for n in range(200)], AROUND_A_KEY])
