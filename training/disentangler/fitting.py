"""The network in floats, its training, and its rounding to whole numbers."""

from itertools import islice
from math import log
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from coarsen.joining.disentangling.network import (
    DIVISOR,
    LARGEST_ACTIVATION,
    LARGEST_INPUT,
    VECTOR_DIVISOR,
    WORD_SLOTS,
    Network,
)
from coarsen.joining.disentangling.window import ABSENT, RARE
from training.disentangler.examples import Batch, Examples

_UNIT = 32
"""An activation of 1.0, as a whole number."""
_MEANING_UNIT = 128
"""The same for a sum of word vectors, which weight decay keeps far smaller."""
POINT = log(16 / 15)
"""A point of score, in the units of a softmax."""


class Plan(NamedTuple):
    first_layer: int
    second_layer: int
    steps: int
    rate: float
    decay: float
    word_dropout: float
    word_decay: float = 4
    """Stronger than `decay`, since the word vectors are the first to learn the logs by heart."""
    word_size: int = 16
    batch: int = 256
    seed: int = 0


class Scorer(nn.Module):
    def __init__(self, plan: Plan, examples: Examples, words: int) -> None:
        super().__init__()
        self._plan, self._words = plan, words
        self._of_messages = _measure(examples.messages)
        self._of_pairs = _measure(examples.of_pairs)
        self.vectors = nn.Parameter(0.02 * torch.randn(WORD_SLOTS * words, plan.word_size))
        inputs = examples.messages.shape[1] + plan.word_size
        self.message = nn.Parameter(0.04 * torch.randn(3, inputs, plan.first_layer))
        self.pair = nn.Linear(examples.of_pairs.shape[1], plan.first_layer)
        self.second = nn.Linear(plan.first_layer, plan.second_layer)
        self.score = nn.Linear(plan.second_layer, 1, bias=False)

    def forward(self, batch: Batch) -> Tensor:
        # Words are hidden at random, as they are when a channel has another subject.
        hidden = torch.rand(batch.words.shape) < self._plan.word_dropout * 2 * torch.rand(1)
        ids = batch.words % self._words
        words = torch.where(hidden & (ids > ABSENT + 1), batch.words - ids + RARE, batch.words)
        limit = LARGEST_INPUT / _MEANING_UNIT
        meanings = functional.embedding_bag(words, self.vectors, mode="sum").clamp(-limit, limit)
        inputs = torch.hstack((_standardize(batch.messages, self._of_messages), meanings))
        shares = (inputs @ self.message).flatten(0, 1)
        as_parent = batch.parents + len(inputs) * (1 + (batch.parents == batch.children))
        first = self.pair(_standardize(batch.of_pairs, self._of_pairs))
        first = first + shares.index_select(0, batch.children) + shares.index_select(0, as_parent)
        return self.score(_activate(self.second(_activate(first))))[:, 0]

    @torch.no_grad()
    def round(self) -> Network:
        """The same network in whole numbers, with the standardizing folded into its weights."""
        mean, scale = self._of_messages
        scales = torch.cat((scale, torch.full((self._plan.word_size,), 1 / _MEANING_UNIT)))
        message = (self.message * scales[:, None] * _UNIT * DIVISOR).round()
        pair = (self.pair.weight.T * self._of_pairs[1][:, None] * _UNIT * DIVISOR).round()
        # A message that is its own parent has other weights, and so needs another bias.
        child, parent, itself = mean @ message[:, : len(mean)]
        bias = self.pair.bias * _UNIT * DIVISOR - self._of_pairs[0] @ pair - child - parent
        pair[0] += ((parent - itself) / 16).round()  # The feature "is itself" is 16 or 0.
        vectors = self.vectors * _MEANING_UNIT * VECTOR_DIVISOR
        vectors[-self._words :] += VECTOR_DIVISOR / 2  # Once a message, so that sums round evenly.
        arrays = (
            vectors,
            message,
            pair,
            bias + DIVISOR / 2,
            self.second.weight.T * DIVISOR,
            self.second.bias * _UNIT * DIVISOR + DIVISOR / 2,
            self.score.weight[0] * DIVISOR / _UNIT / POINT,
        )
        network = Network(*(array.round().contiguous().numpy() for array in arrays))
        if network.bound_sums() >= 1 << 24:
            raise OverflowError("The sums could be inexact. Train with more weight decay.")
        return network


def fit(plan: Plan, examples: Examples, words: int) -> Scorer:
    """`words` is the number of word ids."""
    torch.manual_seed(plan.seed)
    scorer = Scorer(plan, examples, words)
    layers = [each for each in scorer.parameters() if each is not scorer.vectors]
    groups = [{"params": layers}, {"params": [scorer.vectors], "weight_decay": plan.word_decay}]
    optimizer = torch.optim.AdamW(groups, weight_decay=plan.decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        plan.rate,
        total_steps=plan.steps,
        pct_start=0.1,
        anneal_strategy="linear",
    )
    batches = examples.draw(plan.batch, np.random.default_rng(plan.seed))
    for batch in islice(batches, plan.steps):
        optimizer.zero_grad()
        _loss(scorer(batch), batch).backward()
        optimizer.step()
        schedule.step()
    return scorer


def _loss(scores: Tensor, batch: Batch) -> Tensor:
    """How unlikely the true links are, and the true conversations."""
    zeros = torch.zeros(int(batch.groups[-1]) + 1)
    top = zeros.scatter_reduce(0, batch.groups, scores.detach(), "amax", include_self=False)
    odds = (scores - top[batch.groups]).clamp(min=-30).exp()
    total, links, joins = (
        zeros.index_add(0, batch.groups, odds * chosen)
        for chosen in (1, batch.is_link, batch.is_together)
    )
    of_links = (total[links > 0] / links[links > 0]).log().sum()
    return (of_links + (total / joins).log().sum()) / len(zeros)


def _measure(table: np.ndarray) -> tuple[Tensor, Tensor]:
    """Each feature's mean, and the factor that gives it a spread of about 1."""
    sample = torch.from_numpy(table[::7].astype(np.float32))
    return sample.mean(0), 1 / sample.std(0).clamp(min=4)


def _standardize(table: Tensor, measures: tuple[Tensor, Tensor]) -> Tensor:
    return (table - measures[0]) * measures[1]


def _activate(sums: Tensor) -> Tensor:
    return functional.hardtanh(sums, 0, LARGEST_ACTIVATION / _UNIT)
