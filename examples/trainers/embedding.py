"""Ids to vectors and, with the same weights, vectors to the probabilities of ids."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from examples.trainers.vocabulary import Vocabulary

BAND_STARTS = (256, 1024, 2560)


class Embedding(nn.Embedding):
    """Its softmax has two levels: first a common id or a band of rare ones, then one of the band.

    Ids run by falling count, so most tokens are common and never pay for the bands' logits.
    """

    def __init__(self, vocabulary: Vocabulary, width: int) -> None:
        super().__init__(vocabulary.size, width)
        nn.init.normal_(self.weight, std=2 * width**-0.5)
        self.bias = nn.Parameter(torch.zeros(vocabulary.size))
        self.starts = [0, *(start for start in BAND_STARTS if start < vocabulary.size)]
        self.sizes = [end - start for start, end in pairwise([*self.starts, vocabulary.size])]
        self.band_weight = nn.Parameter(torch.zeros(len(self.starts) - 1, width))
        self.band_bias = nn.Parameter(torch.zeros(len(self.starts) - 1))

    def log_probabilities(self, vectors: Tensor) -> Tensor:
        """Of every id: [row, id]."""
        first, *bands = (
            functional.linear(vectors, *each).log_softmax(-1) for each in self._levels()
        )
        common = self.sizes[0]
        rare = (band + first[:, [common + number]] for number, band in enumerate(bands))
        return torch.cat([first[:, :common], *rare], -1)

    def surprisal(self, vectors: Tensor, targets: Tensor) -> Tensor:
        """Of each row's target, in nats."""
        first, *bands = self._levels()
        band_of = (targets[:, None] >= targets.new_tensor(self.starts[1:])).sum(-1)
        choices = targets.where(band_of == 0, self.sizes[0] + band_of - 1)
        nats = _surprisal(vectors, first, choices)
        for number, band in enumerate(bands, start=1):
            [rows] = (band_of == number).nonzero(as_tuple=True)
            within = targets[rows] - self.starts[number]
            nats = nats.index_add(0, rows, _surprisal(vectors.index_select(0, rows), band, within))
        return nats

    def _levels(self) -> list[tuple[Tensor, Tensor]]:
        """The weight and bias of the first choice, and then those of each band."""
        (weight, bias), *bands = zip(
            self.weight.split(self.sizes), self.bias.split(self.sizes), strict=True
        )
        return [(torch.cat([weight, self.band_weight]), torch.cat([bias, self.band_bias])), *bands]


def _surprisal(vectors: Tensor, level: tuple[Tensor, Tensor], targets: Tensor) -> Tensor:
    return functional.cross_entropy(functional.linear(vectors, *level), targets, reduction="none")
