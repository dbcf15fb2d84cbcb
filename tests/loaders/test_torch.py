from functools import partial

import numpy as np
import pytest

from coarsen import CoarsenError, Dataset, Sampler

torch = pytest.importorskip("torch")

from coarsen.torch import Loader  # noqa: E402

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def assert_gives_the_samplers_batches(loader, dataset, **options):
    batches = [{name: t.cpu().numpy() for name, t in batch.items()} for batch in loader]
    assert len(batches) == len(loader) > 0
    np.testing.assert_equal(batches, list(map(partial(dataset.batch, **options), loader.sampler)))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("prefetch", [0, 2, 100])
def test_batches_arrive_in_order_as_int64(either, device, prefetch):
    dataset = Dataset(either)
    loader = Loader(dataset, Sampler(dataset, 7), device=device, prefetch=prefetch, max_tokens=6)
    assert_gives_the_samplers_batches(loader, dataset, max_tokens=6)
    assert {(t.dtype, t.device.type) for t in next(iter(loader)).values()} == {
        (torch.int64, device)
    }


def test_spawned_workers_follow_the_epoch_and_resume(ubuntu):
    dataset = Dataset(ubuntu)
    loader = Loader(dataset, Sampler(dataset, 5, bucket_by="tokens"), workers=2, flat=True)
    next(iter(loader))  # A pass that is abandoned must leave nothing behind for the next.
    for epoch, start in ((1, 3), (2, 0)):
        loader.sampler.set_epoch(epoch, start)
        assert_gives_the_samplers_batches(loader, dataset, flat=True)


def test_a_plain_dataloader_works_too(ubuntu):
    dataset = Dataset(ubuntu)
    sampler = Sampler(dataset, 5)
    loader = torch.utils.data.DataLoader(
        range(len(dataset)), batch_sampler=sampler, collate_fn=dataset.batch
    )
    assert [batch["indices"].tolist() for batch in loader] == list(sampler)


def test_loading_leaves_the_models_random_numbers_alone(ubuntu):
    dataset, before = Dataset(ubuntu), torch.get_rng_state()
    list(Loader(dataset, Sampler(dataset, 5)))
    assert torch.equal(torch.get_rng_state(), before)


def test_a_bad_option_is_told_before_any_worker_starts(ubuntu):
    dataset = Dataset(ubuntu)
    with pytest.raises(CoarsenError, match="no stream 'verbs'"):
        Loader(dataset, Sampler(dataset, 5), workers=2, streams=["verbs"])


def test_another_default_device_changes_nothing(ubuntu, request):
    """`meta` stands for a GPU: a CPU generator can fill a tensor on neither."""
    dataset = Dataset(ubuntu)
    torch.set_default_device("meta")
    request.addfinalizer(lambda: torch.set_default_device(None))
    loader = Loader(dataset, Sampler(dataset, 5), device="cpu")
    assert [batch["indices"].tolist() for batch in loader] == list(loader.sampler)


@pytest.mark.parametrize("processes", [1, 2])
def test_under_accelerate_no_set_epoch_is_lost(ubuntu, processes):
    prepare = pytest.importorskip("accelerate.data_loader").prepare_data_loader
    dataset = Dataset(ubuntu)
    sampler, expected = Sampler(dataset, 5), Sampler(dataset, 5)
    plain = torch.utils.data.DataLoader(range(len(dataset)), batch_sampler=sampler)
    loader = prepare(plain, num_processes=processes, process_index=0)
    loader.set_epoch(3)
    for epoch in (3, 4):
        expected.set_epoch(epoch)
        assert [batch.tolist() for batch in loader][:3] == list(expected)[::processes][:3]
    for each in (sampler, expected):
        each.set_epoch(9, start=2)
    assert [batch.tolist() for batch in loader][:3] == list(expected)[::processes][:3]


def test_the_loader_passes_set_epoch_on(ubuntu):
    dataset = Dataset(ubuntu)
    loader, expected = Loader(dataset, Sampler(dataset, 5)), Sampler(dataset, 5)
    loader.set_epoch(2, start=1)
    expected.set_epoch(2, start=1)
    assert [batch["indices"].tolist() for batch in loader] == list(expected)
