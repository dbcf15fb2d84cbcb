import numpy as np
import pytest

from coarsen import Dataset, Sampler

jax = pytest.importorskip("jax")

from coarsen.jax import Loader  # noqa: E402


@pytest.mark.parametrize("options", [{}, {"flat": True}, {"max_utterances": 3, "max_tokens": 6}])
def test_batches_differ_from_numpys_only_by_padding(either, options):
    dataset = Dataset(either)
    sampler = Sampler(dataset, 7)
    sampler.set_epoch(1, start=1)
    loader = Loader(dataset, sampler, **options)
    assert len(loader) == len(sampler)
    for batch, indices in zip(loader, sampler, strict=True):
        assert batch["indices"].tolist() == indices + [-1] * (7 - len(indices))
        for name, array in dataset.batch(indices, **options).items():
            assert isinstance(batch[name], jax.Array)
            wide = np.asarray(batch[name])
            assert np.array_equal(wide[tuple(map(slice, array.shape))], array)
            assert name == "indices" or np.count_nonzero(wide) == np.count_nonzero(array)


@pytest.mark.parametrize(("flat", "shape"), [(False, (7, 9, 50)), (True, (7, 450))])
def test_with_both_limits_there_is_one_shape(ubuntu, flat, shape):
    dataset = Dataset(ubuntu)
    loader = Loader(dataset, Sampler(dataset, 7), flat=flat, max_utterances=9, max_tokens=50)
    assert {(b["noun"].shape, b["noun_lengths"].shape) for b in loader} == {(shape, (7, 9))}


def test_without_limits_axes_are_powers_of_two(ubuntu):
    dataset = Dataset(ubuntu)
    for batch in Loader(dataset, Sampler(dataset, 3)):
        assert [size.bit_count() for size in batch["words"].shape[1:]] == [1, 1]
        assert batch["words"].shape[:2] == batch["noun_lengths"].shape == batch["speakers"].shape


def test_a_sharding_can_stand_for_the_device(ubuntu):
    dataset = Dataset(ubuntu)
    mesh = jax.sharding.Mesh(jax.devices(), ("data",))
    sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("data"))
    loader = Loader(dataset, Sampler(dataset, 5 * mesh.size), device=sharding)
    assert {array.sharding for batch in loader for array in batch.values()} == {sharding}
