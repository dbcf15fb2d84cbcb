from functools import partial

import pytest

from coarsen import Dataset, Sampler

torch = pytest.importorskip("torch")

from coarsen.torch import Loader  # noqa: E402
from examples.trainers.mrrnn import with_other_plans  # noqa: E402
from examples.trainers.responses import Asker, draw_replies  # noqa: E402
from examples.trainers.search import beam_search, sample  # noqa: E402
from examples.trainers.settings import Settings  # noqa: E402
from examples.trainers.train import MODELS  # noqa: E402
from examples.trainers.training import batches, update  # noqa: E402

each_model = pytest.mark.parametrize("name", MODELS)


def untrained(name, folder):
    """A model with random weights, and the first batch: 3, 2, 3 and 2 utterances."""
    torch.manual_seed(0)
    dataset = Dataset(folder)
    model = MODELS[name](dataset, Settings(width=16)).eval().requires_grad_(False)
    if name == "vhred":
        # The posterior sees the utterance by design, and the KL term pays for that. Blind it.
        model.posterior.network[0].weight[:, model.encoder.width :] = 0
    [batch] = Loader(dataset, Sampler(dataset, 4, shuffle=False), device="cpu", flat=model.flat)
    return model, batch


def seeded(function, *arguments):
    torch.manual_seed(0)
    return function(*arguments)


def changed(batch, stream, where):
    """The batch with other ordinary tokens where the mask holds, but the same markers."""
    ids = batch[stream]
    return batch | {stream: torch.where(where & (ids > 3), 4 + (ids == 4), ids)}


def word_nats(model, batch):
    """One for each word of the batch, in reading order."""
    words = batch["words"]
    return seeded(model, batch).words[..., : words.size(-1)][words > 0]


def reading_order(ids):
    return (ids > 0).flatten().cumsum(0).view_as(ids) - 1


@each_model
def test_it_memorizes_a_few_dialogues(name, few, replies):
    torch.manual_seed(0)
    settings = Settings(width=32, kl_steps=1)
    model = MODELS[name](Dataset(few), settings)
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    [batch] = batches(model, Dataset(few), settings)
    for _ in range(50):
        update(model, optimizer, batch)
    test = Dataset(few, "test")
    answers = Asker(test, draw_replies(test, 2), settings).ask(model, model.respond)
    assert [" ".join(test.decode(ids)) for [ids] in answers] == replies


@each_model
def test_no_prediction_sees_a_later_word(name, few):
    model, batch = untrained(name, few)
    before = word_nats(model, batch)
    for first in range(1, 20):
        after = word_nats(model, changed(batch, "words", reading_order(batch["words"]) >= first))
        torch.testing.assert_close(after[:first], before[:first])
        assert not torch.allclose(after[first:], before[first:])


@each_model
def test_no_prediction_sees_its_own_word(name, few):
    """If it did, the probabilities of all the words that could stand there would not sum to 1."""
    model, batch = untrained(name, few)
    for layer in model.modules():
        if isinstance(layer, torch.nn.Embedding):
            layer.bias[0] = -100  # <pad> cannot be tried in a word's place, so rule it out.
    place = (reading_order(batch["words"]) == 10) & (batch["words"] > 0)
    tries = (batch["words"].masked_fill(place, word) for word in range(1, model.vocabulary.size))
    nats = torch.stack([word_nats(model, batch | {"words": words})[10] for words in tries])
    assert nats.neg().exp().sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("name", ["mrrnn-noun", "mrrnn-act-ent"])
def test_words_see_their_own_plan_but_no_later_one(name, few):
    model, batch = untrained(name, few)
    before = model(batch)
    for first in (1, 2):
        after = model(changed(batch, model.stream, torch.arange(3)[:, None] >= first))
        torch.testing.assert_close(after.words[:, :first], before.words[:, :first])
        torch.testing.assert_close(after.plans[:, :first], before.plans[:, :first])
        assert not torch.allclose(after.words[:, first], before.words[:, first])
    torch.testing.assert_close(model(changed(batch, "words", True)).plans, before.plans)


def test_a_plan_does_not_give_away_the_end_of_the_turn(few):
    model, batch = untrained("mrrnn-noun", few)
    end_of_turn = Dataset(few).vocabulary("noun").index("__eot__")
    without = batch["noun"].masked_fill(batch["noun"] == end_of_turn, 0)
    torch.testing.assert_close(model(batch | {"noun": without}), model(batch))


@each_model
def test_a_response_never_sees_the_turn_that_it_replaces(name, few):
    model, batch = untrained(name, few)
    at, hidden = torch.tensor([2, 1, 1, 1]), batch
    for stream in model.streams:
        context = batch[f"{stream}_lengths"] * (torch.arange(3) < at[:, None])
        ids = batch[stream]
        late = (ids > 0).flatten(1).cumsum(1) > context.sum(1, keepdim=True)
        hidden = changed(hidden, stream, late.view_as(ids))
    assert not torch.equal(hidden["words"], batch["words"])
    places = (torch.arange(4), at)
    for search in (partial(beam_search, limit=6), partial(sample, limit=6)):
        one, other = (seeded(model.respond, each, places, search) for each in (hidden, batch))
        assert torch.equal(one, other)


def test_a_plan_is_put_in_words_from_the_vectors_that_training_uses(few):
    model, batch = untrained("mrrnn-noun", few)
    at = (torch.tensor([0, 0, 3]), torch.tensor([1, 2, 1]))
    given = []
    model.word_decoder.hint.register_forward_hook(lambda _, inputs, __: given.append(inputs[0]))
    nats = model(batch).plans
    model.respond_by_true_plans(batch, at, partial(sample, limit=1))
    torch.testing.assert_close(given[1], given[0][[1, 2, 9]])
    chances = model.plan_probabilities(batch, at, model.true_plans(batch)[at])
    torch.testing.assert_close(chances.log(), -nats[at])


def test_other_plans_are_the_same_plans_in_other_places(few):
    _, batch = untrained("mrrnn-noun", few)
    real = batch["noun_lengths"] > 0
    own, other = batch["noun"][real], with_other_plans(batch, "noun")["noun"][real]
    assert sorted(own.tolist()) == sorted(other.tolist())
    assert (own != other).any(-1).all()
