import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from coarsen import Dataset

CLOSERS = {"__eou__", "__eot__", "</s>", "</d>"}


def plainly(dataset, index, stream, max_utterances, max_tokens):
    """A dialogue's utterances as lists of tokens, cut one at a time."""
    dialogue = dataset[index]
    tokens = iter(dataset.decode(dialogue[stream], stream))
    utterances = [[next(tokens) for _ in range(n)] for n in dialogue[f"{stream}_lengths"]]
    for utterance in utterances:
        kept = sum(token in CLOSERS for token in utterance) + (stream == "activity_entity")
        while max_tokens and len(utterance) > max_tokens:
            del utterance[-kept - 1]
    return utterances[-(max_utterances or 0) :]


@settings(max_examples=30)
@given(
    indices=st.lists(st.integers(0, 24), min_size=1, max_size=6),
    max_utterances=st.none() | st.integers(1, 5),
    max_tokens=st.none() | st.integers(4, 12),
)
def test_batches_hold_what_a_plain_loop_gives(either, indices, max_utterances, max_tokens):
    dataset = Dataset(either)
    limits = {"max_utterances": max_utterances, "max_tokens": max_tokens}
    nested, flat = dataset.batch(indices, **limits), dataset.batch(indices, flat=True, **limits)
    assert nested["indices"].tolist() == indices
    for row, index in enumerate(indices):
        speakers = dataset[index]["speakers"][-(max_utterances or 0) :]
        assert nested["utterances"][row] == len(speakers)
        assert nested["speakers"][row, : len(speakers)].tolist() == speakers.tolist()
        for stream in dataset.streams:
            expected = plainly(dataset, index, stream, **limits)
            expected += [[]] * (nested["speakers"].shape[1] - len(speakers))
            assert [dataset.decode(ids, stream) for ids in nested[stream][row]] == expected
            assert nested[f"{stream}_lengths"][row].tolist() == list(map(len, expected))
            assert dataset.decode(flat[stream][row], stream) == [t for u in expected for t in u]


def test_padding_is_trailing_and_no_wider_than_needed(either):
    dataset = Dataset(either)
    for flat in (False, True):
        batch = dataset.batch(range(10), flat=flat)
        assert {array.dtype for array in batch.values()} == {np.dtype("int32")}
        for stream in dataset.streams:
            lengths = batch[f"{stream}_lengths"].sum(1) if flat else batch[f"{stream}_lengths"]
            assert np.array_equal(batch[stream] != 0, np.arange(lengths.max()) < lengths[..., None])


def test_a_cut_keeps_the_markers_the_tense_and_the_command_flag(build):
    line = "hello __eou__ __eot__ please run sudo apt-get install firefox vlc __eou__ __eot__"
    dataset = Dataset(build([line], "--split", "100/0/0"))
    batch = dataset.batch([0], max_utterances=1, max_tokens=4)
    assert dataset.decode(batch["words"]) == ["please", "run", "__eou__", "__eot__"]
    tense, *rest = dataset.decode(batch["activity_entity"], "activity_entity")
    assert tense.endswith("_tenses")
    assert rest == ["cmd", "__eou__", "__eot__"]


def test_streams_can_be_chosen_by_either_spelling(ubuntu):
    batch = Dataset(ubuntu).batch([0], streams=["activity-entity"])
    assert set(batch) - {"indices", "utterances", "speakers"} == {
        "activity_entity",
        "activity_entity_lengths",
    }
