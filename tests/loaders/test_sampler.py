from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen import CoarsenError, Dataset, Sampler


class Sized:
    """All that a sampler asks of a data set."""

    def __init__(self, dialogues):
        self.sizes = np.random.default_rng(0).integers(1, 100, dialogues)

    def __len__(self):
        return len(self.sizes)

    def lengths(self, unit):
        return self.sizes


orders = st.fixed_dictionaries(
    {"shuffle": st.booleans(), "bucket_by": st.sampled_from([None, "tokens"])}
)


@given(st.integers(1, 300), st.integers(1, 9), st.integers(1, 8), orders)
def test_ranks_get_equal_numbers_of_batches_and_lose_nothing(dialogues, size, world_size, order):
    samplers = [
        Sampler(Sized(dialogues), size, rank=rank, world_size=world_size, **order)
        for rank in range(world_size)
    ]
    assert len({len(list(sampler)) for sampler in samplers} | set(map(len, samplers))) == 1
    batches = [batch for sampler in samplers for batch in sampler]
    assert all(1 <= len(batch) <= size for batch in batches)
    seen = Counter(index for batch in batches for index in batch)
    assert set(seen) == set(range(dialogues))
    assert seen.total() == max(dialogues, len(batches))


@given(st.integers(0, 10), st.integers(0, 2), orders)
def test_resuming_gives_the_rest_of_the_epoch(start, rank, order):
    whole, resumed = (Sampler(Sized(115), 4, rank=rank, world_size=3, **order) for _ in range(2))
    whole.set_epoch(5)
    resumed.set_epoch(5, start)
    assert list(resumed) == list(whole)[start:]
    assert len(resumed) == len(whole) - start
    resumed.set_epoch(6)
    assert len(resumed) == len(whole)


def test_the_order_follows_from_the_seed_and_the_epoch():
    def order(seed, epoch):
        sampler = Sampler(Sized(10), 10, seed=seed)
        sampler.set_epoch(epoch)
        return tuple(*sampler)

    assert order(0, 0) == (3, 2, 1, 8, 6, 0, 7, 4, 5, 9)  # A saved run must resume in any release.
    assert len({order(seed, epoch) for seed in range(3) for epoch in range(3)}) == 9


def test_without_shuffling_the_order_is_the_data_sets():
    assert list(Sampler(Sized(5), 2, shuffle=False)) == [[0, 1], [2, 3], [4]]


def test_bucketing_saves_padding_but_does_not_sort_the_epoch():
    dataset = Sized(2000)
    plain, bucketed = (
        [dataset.sizes[batch].max() for batch in Sampler(dataset, 8, bucket_by=unit)]
        for unit in (None, "tokens")
    )
    assert sum(bucketed) < 0.65 * sum(plain)
    assert 0.4 < np.mean(np.diff(bucketed) > 0) < 0.6


@pytest.mark.parametrize(
    "options", [{"batch_size": 0}, {"batch_size": 2.5}, {"seed": -1}, {"rank": 1}, {"rank": "0"}]
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(CoarsenError, match=f"{next(iter(options))} is "):
        Sampler(Sized(5), **{"batch_size": 2} | options)


def test_resuming_past_the_end_is_refused():
    with pytest.raises(CoarsenError, match="an epoch has 3 batches"):
        Sampler(Sized(5), 2).set_epoch(0, start=4)


@pytest.mark.parametrize("bucket_by", [None, "tokens"])
def test_drop_last_gives_full_batches_and_drops_others_each_epoch(ubuntu, bucket_by):
    dataset, seen = Dataset(ubuntu), []
    options = {"world_size": 2, "drop_last": True, "bucket_by": bucket_by}
    for epoch in range(8):
        batches = []
        for rank in range(2):
            sampler = Sampler(dataset, 5, rank=rank, **options)
            sampler.set_epoch(epoch)
            assert list(map(len, sampler)) == [5] * len(sampler) == [5] * (len(dataset) // 10)
            batches += sampler
        seen.append({index for batch in batches for index in batch})
    assert {len(indices) for indices in seen} == {len(dataset) // 10 * 10}
    assert set.union(*seen) == set(range(len(dataset)))


def test_drop_last_never_gives_an_empty_epoch(ubuntu):
    with pytest.raises(CoarsenError, match="drop_last leaves no batch"):
        Sampler(Dataset(ubuntu), 1000, drop_last=True)


@pytest.mark.parametrize("options", [{}, {"bucket_by": "tokens"}, {"shuffle": False}])
def test_a_dialogue_with_a_rejected_reply_is_passed_over(pairs, options):
    indices = [index for batch in Sampler(pairs, 4, **options) for index in batch]
    assert sorted([*indices, *pairs.with_bad_replies()]) == list(range(18))
    words = Counter(word for index in indices for word in pairs.decode(pairs[index]["words"]))
    assert (words["right"], words["wrong"]) == (9, 0)


@pytest.fixture(scope="module")
def pairs(build):
    pair = '{"prompt": "sum %d", "chosen": "right", "rejected": "wrong", "weight": 2}'
    options = ["--format", "preference", "--split", "100/0/0", "--shard-size", 30]
    return Dataset(build([pair % number for number in range(9)], *options, "--keep", "weight"))
