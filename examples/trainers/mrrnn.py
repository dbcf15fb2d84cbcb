"""MrRNN: one HRED plans an utterance as a coarse sequence, and another puts the plan in words."""

import torch
from torch import Tensor
from torch.nn import functional

import coarsen
from coarsen.torch import Batch
from examples.trainers.layers import Decoder, Embedding, Encoder, pick
from examples.trainers.model import Model, Surprisal
from examples.trainers.vocabulary import PAD, Vocabulary


class MrRNN(Model):
    def __init__(self, dataset: coarsen.Dataset, width: int, stream: str) -> None:
        super().__init__()
        self.stream, self.streams = stream, ("words", stream)
        self.vocabulary = Vocabulary.of(dataset)
        words = Embedding(self.vocabulary, width)
        coarse = Embedding(Vocabulary.of(dataset, stream), width)
        self.coarse_encoder = Encoder(coarse)
        self.coarse_decoder = Decoder(coarse, given=width)
        self.plan_encoder = Encoder(coarse)
        self.word_encoder = Encoder(words)
        self.word_decoder = Decoder(words, given=3 * width)

    def forward(self, batch: Batch) -> Surprisal:
        plans = self._plans(batch)
        _, contexts = self.coarse_encoder(plans)
        return Surprisal(
            words=self.word_decoder(batch["words"], self._given(batch["words"], plans)),
            plans=self.coarse_decoder(plans, contexts[:, :-1]).sum(-1),
        )

    def respond(self, batch: Batch, at: Tensor) -> Tensor:
        plans = self._plans(batch)
        _, contexts = self.coarse_encoder(plans)
        written = self.coarse_decoder.write(pick(contexts, at), end=PAD)
        # Make room: the new plan may be the longest, and its utterance one past the last.
        plans = functional.pad(plans, (0, written.size(-1), 0, 1))
        written = functional.pad(written, (0, plans.size(-1) - written.size(-1)))
        plans[torch.arange(len(at), device=at.device), at] = written
        given = self._given(functional.pad(batch["words"], (0, 0, 0, 1)), plans)
        return self.word_decoder.write(pick(given, at), self.vocabulary.end_of_utterance)

    def _plans(self, batch: Batch) -> Tensor:
        """The coarse sequences without their markers, which would give the words' own away."""
        ids, markers = batch[self.stream], self.vocabulary.markers
        is_marker = (ids >= markers.start) & (ids < markers.stop)
        return ids.masked_fill(is_marker, PAD).gather(-1, is_marker.byte().argsort(stable=True))

    def _given(self, words: Tensor, plans: Tensor) -> Tensor:
        """The words before each utterance, its own plan, and all plans up to and including it."""
        _, word_contexts = self.word_encoder(words)
        own_plan, plan_contexts = self.plan_encoder(plans)
        return torch.cat([word_contexts[:, :-1], own_plan, plan_contexts[:, 1:]], -1)


def with_other_plans(batch: Batch, stream: str) -> Batch:
    """Give each utterance the coarse sequence of the one half a batch away."""
    real = batch[f"{stream}_lengths"] > 0
    swapped = dict(batch)
    for name in (stream, f"{stream}_lengths"):
        swapped[name] = batch[name].clone()
        swapped[name][real] = batch[name][real].roll(int(real.sum()) // 2, dims=0)
    return swapped
