import numpy as np
import pytest

from coarsen import Dataset, Sampler


@pytest.mark.parametrize("name", ["formats/twcs-pandas.csv", "ubuntu/dialogues.txt"])
def test_a_real_build_feeds_both_loaders(build, data, name):
    pytest.importorskip("torch")
    pytest.importorskip("jax")
    import coarsen.jax
    import coarsen.torch

    dataset = Dataset(build(data / name), "validation")
    for adapter in (coarsen.torch, coarsen.jax):
        batches = list(adapter.Loader(dataset, Sampler(dataset, 32, shuffle=False), flat=True))
        for stream in dataset.streams:
            ids = np.concatenate([np.concatenate(batch[stream].tolist()) for batch in batches])
            assert np.array_equal(ids[ids != 0], np.concatenate([d[stream] for d in dataset]))
