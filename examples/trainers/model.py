"""What the training loop asks of a model."""

from abc import ABC, abstractmethod
from typing import NamedTuple, TypeAlias

from torch import Tensor, nn

from coarsen.torch import Batch
from examples.trainers.search import Search

Places: TypeAlias = tuple[Tensor, Tensor]
"""Utterances of a batch: their dialogues' rows, and their numbers there. One may come often."""


class Surprisal(NamedTuple):
    """Negative log-likelihoods, in nats. Their sum is the training loss."""

    words: Tensor
    """Of each word, laid out like the batch's words, and 0 at padding."""
    plans: Tensor
    """What it costs to choose each utterance's coarse sequence or latent vector, if it has one."""


class Model(nn.Module, ABC):
    streams: tuple[str, ...] = ("words",)
    flat = False

    @abstractmethod
    def forward(self, batch: Batch) -> Surprisal: ...

    @abstractmethod
    def respond(self, batch: Batch, at: Places, search: Search) -> Tensor:
        """For each place, the word ids of an utterance, written from those before it."""
