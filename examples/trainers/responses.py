"""A model's answers to a split's dialogues, in the place of their last turns."""

from collections.abc import Iterator

import torch
from torch import Tensor

import coarsen
from coarsen.torch import Batch, Loader
from examples.trainers.layers import pick
from examples.trainers.model import Model
from examples.trainers.settings import Settings


@torch.no_grad()
def responses(model: Model, dataset: coarsen.Dataset, settings: Settings) -> Iterator[str]:
    """One line for each dialogue of two turns or more, in order, as `coarsen export` has them."""
    model.eval()
    torch.manual_seed(settings.seed)  # VHRED draws its latent vectors.
    loader = Loader(
        dataset,
        coarsen.Sampler(dataset, settings.batch_size, shuffle=False),
        device=next(model.parameters()).device,
        streams=model.streams,
        flat=model.flat,
        max_tokens=settings.max_tokens,
    )
    for batch in loader:
        at = start_of_last_turn(batch)
        answers = model.respond(batch, at.clamp(min=1))[at > 0]
        yield from (" ".join(dataset.decode(ids)) for ids in answers.tolist())


def start_of_last_turn(batch: Batch) -> Tensor:
    speakers, counts = batch["speakers"], batch["utterances"]
    ends = torch.arange(1, speakers.size(1) + 1, device=speakers.device)
    by_others = (speakers != pick(speakers, counts - 1)[:, None]) & (ends <= counts[:, None])
    return (ends * by_others).amax(1)
