"""What the training loop asks of a model."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn

from coarsen.torch import Batch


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
    def respond(self, batch: Batch, at: Tensor) -> Tensor:
        """For each dialogue, word ids for its utterance number `at`, from those before it."""
