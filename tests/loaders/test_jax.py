import json
import os
import socket
import subprocess
import sys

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


RANK = """
import json, sys
import jax, numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
jax.config.update("jax_cpu_collectives_implementation", None)  # The loader needs no collective.
folder, address, rank = *sys.argv[1:3], int(sys.argv[3])
jax.distributed.initialize(
    address, 2, rank, cluster_detection_method="deactivate", coordinator_bind_address=address
)
import coarsen, coarsen.jax
dataset, mesh = coarsen.Dataset(folder), Mesh(np.array(jax.devices()), ("data",))
sampler = coarsen.Sampler(dataset, 2, rank=rank, world_size=2)
loader = coarsen.jax.Loader(dataset, sampler, device=NamedSharding(mesh, PartitionSpec("data")))
own = lambda array: np.asarray(array.addressable_data(0))
print(json.dumps([[b["words"].shape, own(b["words"]).sum(axis=(1, 2)).tolist()] for b in loader]))
try:
    coarsen.jax.Loader(dataset, sampler, device=NamedSharding(mesh, PartitionSpec()))
except coarsen.CoarsenError as error:
    print(error)
"""


def test_two_processes_make_one_global_batch(ubuntu):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    direct = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    direct["JAX_PLATFORMS"] = "cpu"
    commands = ([sys.executable, "-c", RANK, ubuntu, address, rank] for rank in "01")
    ranks = [subprocess.Popen(c, stdout=subprocess.PIPE, text=True, env=direct) for c in commands]
    try:
        outputs = [rank.communicate(timeout=200)[0].splitlines()[-2:] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    dataset, shapes = Dataset(ubuntu), []
    for rank, (batches, refusal) in enumerate(outputs):
        shapes.append([shape for shape, _ in json.loads(batches)])
        sampler = Sampler(dataset, 2, rank=rank, world_size=2)
        for (_, sums), indices in zip(json.loads(batches), sampler, strict=True):
            assert sums == [*(dataset[index]["words"].sum() for index in indices), 0][:2]
        assert "does not give each of 2 ranks 2 rows" in refusal
    assert shapes[0] == shapes[1]
    assert {rows for rows, _, _ in shapes[0]} == {4}
