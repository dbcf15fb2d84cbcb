import pytest

torch = pytest.importorskip("torch")

from examples.trainers.embedding import Embedding  # noqa: E402
from examples.trainers.gru import pack, run  # noqa: E402
from examples.trainers.layers import Encoder  # noqa: E402
from examples.trainers.vocabulary import Vocabulary  # noqa: E402

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])


def embedding(size, device):
    torch.manual_seed(0)
    return Embedding(Vocabulary(size, range(2, 4), 2), width=4).to(device)


@each_device
@pytest.mark.parametrize("size", [10, 256, 257, 3000])
def test_the_two_levels_of_the_softmax_make_one_distribution(size, device):
    layer, vector = embedding(size, device), torch.randn(1, 4, device=device)
    torch.nn.init.normal_(layer.band_weight)
    nats = layer.surprisal(vector.expand(size, -1), torch.arange(size, device=device))
    torch.testing.assert_close(-nats, layer.log_probabilities(vector)[0])
    assert nats.neg().exp().sum().item() == pytest.approx(1, abs=1e-5)


@each_device
def test_the_encoder_gives_what_pytorchs_gru_gives_for_each_row_alone(device):
    encoder = Encoder(embedding(10, device)).to(device)
    dialogues = [[[4, 0, 0], [0, 0, 0]], [[5, 6, 0], [7, 8, 9]]]
    ids = torch.tensor(dialogues, device=device)
    for dialogue, encodings, contexts in zip(ids, *encoder(ids), strict=True):
        rows = [row[row > 0] for row in dialogue if row.any()]
        alone = torch.cat([encoder.utterance(encoder.embedding(row))[1] for row in rows])
        tolerance = {"rtol": 0, "atol": 1e-5 if device == "cpu" else 1e-2}
        torch.testing.assert_close(encodings[: len(rows)], alone, **tolerance)
        after = encoder.context(alone)[0]
        torch.testing.assert_close(contexts[1 : len(rows) + 1], after, **tolerance)


def test_the_quick_gru_has_the_states_and_the_gradients_of_pytorchs():
    torch.manual_seed(0)
    gru = torch.nn.GRU(3, 4)
    rows, start = torch.randn(4, 5, 3, requires_grad=True), torch.randn(4, 4, requires_grad=True)
    weights, results = torch.randn(13, 4), []
    for states in (run, lambda gru, inputs, start: gru(inputs, start[None])[0].data):
        found = states(gru, pack(rows, torch.tensor([2, 5, 1, 5])), start)
        results.append(
            [found, *torch.autograd.grad(found, [rows, start, *gru.parameters()], weights)]
        )
    torch.testing.assert_close(*results)
