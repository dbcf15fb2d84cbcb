"""Measure how often a MrRNN's plans name nothing, and why."""

from dataclasses import replace

import torch
from torch import Tensor

from examples.trainers.mrrnn import MrRNN
from examples.trainers.responses import Asker, last_turns
from examples.trainers.search import beam_search, sample

_NAMES_NOTHING = ("<pad>", "no_nouns", "none_activity", "cmd", "no_cmd")


@torch.no_grad()
def empty_plans(model: MrRNN, asker: Asker, samples: int) -> dict[str, float]:
    """All in percent, and means over the asker's places."""
    tokens = asker.dataset.vocabulary(model.stream)
    is_frame = torch.tensor([each in _NAMES_NOTHING or each.endswith("_tenses") for each in tokens])

    def is_empty(plans: Tensor) -> Tensor:
        return is_frame[plans.cpu()].all(-1)

    def true_plans(asker: Asker) -> Tensor:
        return torch.cat([is_empty(model.true_plans(b)[at]) for b, at in asker.batches(model)])

    searched = torch.tensor(asker.ask(model, model.plan, beam_search))
    empty, chances = [], []
    for batch, at in asker.batches(model, samples):
        plans = model.plan(batch, at, sample)
        empty.append(is_empty(plans).view(-1, samples))
        chances.append(model.plan_probabilities(batch, at, plans).cpu().view(-1, samples))
    drawn, chance = torch.cat(empty), torch.cat(chances)
    measures = {
        "empty: true plans": true_plans(asker),
        "empty: true plans of last turns": true_plans(
            replace(asker, places=last_turns(asker.dataset))
        ),
        "empty: sampled plans": drawn,
        "empty: beam search's plans": is_empty(searched),
        "empty: the likeliest sample": drawn.gather(1, chance.argmax(1, keepdim=True)),
        "probability of the likeliest empty sample": (chance * drawn).amax(1),
        "probability of the likeliest other sample": (chance * ~drawn).amax(1),
    }
    return {name: 100 * values.float().mean().item() for name, values in measures.items()}
