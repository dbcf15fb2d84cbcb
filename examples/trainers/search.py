"""Beam search and sampling, over a whole batch of contexts at once."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

import torch
from torch import Tensor

from examples.trainers.vocabulary import PAD, UNK

Step: TypeAlias = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""From each row's last token and state, the logits of its next token and its new state."""


class Search(Protocol):
    def __call__(self, step: Step, last: Tensor, state: Tensor, *, end: int) -> Tensor: ...


def sample(
    step: Step, last: Tensor, state: Tensor, *, end: int, temperature: float = 1, limit: int = 30
) -> Tensor:
    """For each row, a sequence drawn token by token: [row, token], padded.

    A sequence has at least one token before `end`, and never holds <unk>.
    """
    written = last.new_zeros(len(last), limit)
    rows = torch.arange(len(last), device=last.device)
    for position in range(limit):
        logits, state = step(last, state)
        logits = logits / temperature
        logits[:, list({PAD, UNK} - {end} if position else {PAD, UNK, end})] = -torch.inf
        # One random number a row: `multinomial` would draw one for every id.
        bounds = logits.softmax(-1).cumsum(-1)
        points = (1 - torch.rand_like(bounds[:, -1:])) * bounds[:, -1:]
        written[rows, position] = last = torch.searchsorted(bounds, points)[:, 0]
        rows, last, state = (each[last != end] for each in (rows, last, state))
        if not len(rows):
            break
    return written


def beam_search(
    step: Step, last: Tensor, state: Tensor, *, end: int, beams: int = 5, limit: int = 30
) -> Tensor:
    """For each row, the sequence with the best log-probability per token: [row, token], padded.

    A sequence has at least one token before `end`, and never holds <unk>. No run of three tokens
    comes twice, or a small model's best score would go to a loop.
    """
    rows = torch.arange(len(last), device=last.device)
    last, state = last.repeat_interleave(beams), state.repeat_interleave(beams, dim=0)
    written = last.new_zeros(len(last), limit)
    scores = state.new_full((len(rows), beams), -torch.inf)
    scores[:, 0] = 0  # The beams start alike, so all but one would only give duplicates.
    best, best_scores = written[::beams].clone(), scores[:, 0] - torch.inf
    for position in range(limit):
        logits, state = step(last, state)
        gains = logits.log_softmax(-1)
        if position > 2:
            gains[_repeats(written[:, :position])] = -torch.inf
        totals = scores[..., None] + gains.view(len(rows), beams, -1)
        if position:
            ended, beam = (totals[..., end] / (position + 1)).max(dim=1)
            better = ended > best_scores
            best[better] = written[rows * beams + beam][better]
            best[better, position] = end
            best_scores = best_scores.maximum(ended)
        totals[..., [PAD, UNK, end]] = -torch.inf
        scores, choices = totals.flatten(1).topk(beams)
        parents = (rows[:, None] * beams + choices // logits.size(-1)).flatten()
        last = (choices % logits.size(-1)).flatten()
        state, written = state[parents], written[parents]
        written[:, position] = last
    return best


def _repeats(written: Tensor) -> tuple[Tensor, Tensor]:
    """The rows whose last two tokens have come before, and the tokens that followed them then."""
    triples = written.unfold(1, size=3, step=1)
    rows, starts = (triples[..., :2] == written[:, None, -2:]).all(-1).nonzero(as_tuple=True)
    return rows, triples[rows, starts, 2]
