from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen.annotation.schemes.registry import BUILT_IN
from coarsen.core.errors import CoarsenError
from coarsen.pipeline.building.build import build
from coarsen.store import vocabulary
from coarsen.store.columns import texts
from coarsen.store.verify import verify
from tests.pipeline.building.helpers import (
    RESERVED,
    assert_counts_are_of_train,
    assert_decodes_to_its_rows,
    manifest_of,
    rows_of,
    slices_of,
    vocabulary_of,
)


def test_ids_go_by_falling_count_and_ties_by_spelling(build_text):
    folder = build_text("z z z é b\nB z a\n", tokenizer="none")
    assert vocabulary_of(folder) == {
        "id": list(range(9)),
        "token": ["<pad>", "<unk>", "__eou__", "__eot__", "z", "B", "a", "b", "é"],
        "count": [0, 0, 2, 2, 4, 1, 1, 1, 1],
        "dialogues": [0, 0, 2, 2, 2, 1, 1, 1, 1],
    }


def test_a_cut_off_counts_neither_reserved_nor_own_tokens(examples, tmp_path):
    cut_offs = {"max_words": 7, "max_nouns": 3, "max_activity_entities": 2}
    build(examples / "ubuntu.txt", output=tmp_path, workers=1, **cut_offs)
    train = rows_of(tmp_path, "train")
    for stream, column, cut_off in [
        ("words", "tokens", 7),
        ("noun", "noun", 3),
        ("activity_entity", "activity_entity", 2),
    ]:
        own = set(() if stream == "words" else BUILT_IN[stream.replace("_", "-")].own_tokens)
        counts = Counter(token for row in train for token in row[column])
        ranked = sorted(own | set(counts), key=lambda token: (-counts[token], token))
        kept = own.union([token for token in ranked if token not in own][:cut_off])
        expected = RESERVED["ubuntu"] + [token for token in ranked if token in kept]
        assert vocabulary_of(tmp_path, stream)["token"] == expected
    assert_counts_are_of_train(tmp_path)


def test_the_default_cut_offs_are_the_thesiss(reference):
    settings = manifest_of(reference)["settings"]
    cut_offs = [settings[f"max_{name}"] for name in ("words", "nouns", "activity_entities")]
    assert cut_offs == [20_000, 10_000, None]


@pytest.mark.slow
@pytest.mark.parametrize(("size", "dtype"), [(65_535, "u2"), (65_536, "u2"), (65_537, "i4")])
def test_ids_widen_only_when_the_vocabulary_needs_it(build_text, size, dtype):
    words = [f"w{number:05}" for number in range(size - 4)]
    folder = build_text(" ".join(words), tokenizer="none", max_words=0)
    ids = np.load(folder / "arrays/train/part-00000/words.tokens.npy")
    assert ids.dtype == dtype
    assert ids.tolist() == [*range(4, size), 2, 3]
    assert np.load(folder / "arrays/train/part-00000/noun.tokens.npy").dtype == "u2"
    verify(folder, workers=1)


def test_a_message_that_spells_a_reserved_token_gives_unk(build_text):
    folder = build_text("<pad> <pad> a <unk> </s> b __eou__\n", tokenizer="none", max_words=3)
    assert rows_of(folder)[0]["tokens"] == ["<pad>", "<pad>", "a", "<unk>", "</s>", "b"]
    assert slices_of(folder) == [
        ["<unk>", "<unk>", "a", "<unk>", "</s>", "b", "__eou__", "__eot__"]
    ]
    assert_counts_are_of_train(folder)


def test_a_message_that_spells_a_marker_gives_unk(build_text):
    folder = build_text("a __eot__ b\nc\n", format="blocks", corpus="ubuntu", tokenizer="none")
    assert slices_of(folder)[0] == ["a", "<unk>", "b", "__eou__", "__eot__"]


def test_vocab_from_keeps_the_ids(reference, build_text):
    folder = build_text("install firefox on my zyzzyva\n", vocab_from=reference, split="0/0/100")
    for stream in ("words", "noun", "activity_entity"):
        assert vocabulary_of(folder, stream) == vocabulary_of(reference, stream)
    [words] = slices_of(folder, part="test/part-00000")
    assert words == ["install", "firefox", "on", "my", "<unk>", "__eou__", "__eot__"]
    assert_decodes_to_its_rows(folder)
    verify(folder, workers=1)


def test_vocab_from_mentions_another_tokenizer(run, reference, tmp_path):
    options = ["--vocab-from", reference, "--tokenizer", "none", "--workers", 1]
    result = run("build", "-", "-o", tmp_path, *options, stdin="hi\n")
    assert "was built with another tokenizer" in result.stderr


def test_vocab_from_refuses_what_does_not_fit(copy, build_text):
    with pytest.raises(CoarsenError, match="for the ubuntu corpus"):
        build_text("<first_speaker> hi </s> </d>\n", vocab_from=copy)
    with pytest.raises(CoarsenError, match="--max-words has no effect"):
        build_text("hi\n", vocab_from=copy, max_words=5)
    (copy / "vocab/noun.parquet").write_bytes(b"")
    with pytest.raises(CoarsenError, match=r"vocab/noun\.parquet cannot be read: it has 0 bytes"):
        build_text("hi\n", vocab_from=copy)


@given(st.lists(st.dictionaries(st.text("abé", max_size=2), st.integers(1, 2**40)), max_size=9))
def test_a_tally_is_the_sum_however_often_it_merges(all_counts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vocabulary, "_FEWEST_TO_MERGE", 3)
        tally = vocabulary.Tally()
        for counts in all_counts:
            values = np.array(list(counts.values()), np.int64)
            tally.add(vocabulary.Counts(texts(counts), values, values))
    total = tally.total()
    found = dict(zip(total.tokens.to_pylist(), total.occurrences.tolist(), strict=True))
    assert found == sum(map(Counter, all_counts), Counter())
