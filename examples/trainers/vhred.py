"""VHRED: an HRED whose decoder also receives a Gaussian latent vector for each utterance."""

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn import functional

import coarsen
from coarsen.torch import Batch
from examples.trainers.embedding import Embedding
from examples.trainers.layers import Decoder, Encoder
from examples.trainers.model import Model, Places, Surprisal
from examples.trainers.search import Search
from examples.trainers.vocabulary import Vocabulary


class Gaussian(nn.Module):
    """A two-layer tanh network that gives a mean and a diagonal variance."""

    def __init__(self, given: int, size: int) -> None:
        super().__init__()
        self.network = nn.Sequential(
            nn.Linear(given, size), nn.Tanh(), nn.Linear(size, size), nn.Tanh()
        )
        self.mean, self.variance = nn.Linear(size, size), nn.Linear(size, size)

    def forward(self, given: Tensor) -> Normal:
        hidden = self.network(given)
        return Normal(self.mean(hidden), (0.1 * functional.softplus(self.variance(hidden))).sqrt())


class VHRED(Model):
    """The weight of the KL term rises from 0 to 1 over the first `warm_up` training steps."""

    steps: Tensor

    def __init__(self, dataset: coarsen.Dataset, width: int, warm_up: int) -> None:
        super().__init__()
        self.vocabulary = Vocabulary.of(dataset)
        latent = max(1, width // 4)
        embedding = Embedding(self.vocabulary, width)
        self.encoder = Encoder(embedding)
        self.prior = Gaussian(width, latent)
        self.posterior = Gaussian(2 * width, latent)
        self.decoder = Decoder(embedding, given=width + latent, word_dropout=0.25)
        self.warm_up = warm_up
        self.register_buffer("steps", torch.tensor(0))  # A buffer, so that checkpoints hold it.

    def forward(self, batch: Batch) -> Surprisal:
        """The variational bound. The posterior sees the utterance, and the KL term pays for it."""
        encodings, contexts = self.encoder(batch["words"])
        before = contexts[:, :-1]
        posterior = self.posterior(torch.cat([before, encodings], -1))
        kl = kl_divergence(posterior, self.prior(before)).sum(-1) * (batch["words_lengths"] > 0)
        if self.training:
            kl = kl * (self.steps / self.warm_up).clamp(max=1)
            self.steps += 1
        given = torch.cat([before, posterior.rsample()], -1)
        return Surprisal(self.decoder(batch["words"], given), kl)

    def respond(self, batch: Batch, at: Places, search: Search) -> Tensor:
        _, contexts = self.encoder(batch["words"])
        before = contexts[at]
        given = torch.cat([before, self.prior(before).sample()], -1)
        return self.decoder.write(given, self.vocabulary.end_of_utterance, search)
