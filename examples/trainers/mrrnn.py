"""MrRNN: one HRED plans an utterance as a coarse sequence, and another puts the plan in words."""

import torch
from torch import Tensor

import coarsen
from coarsen.torch import Batch
from examples.trainers.embedding import Embedding
from examples.trainers.layers import Decoder, Encoder
from examples.trainers.model import Model, Places, Surprisal
from examples.trainers.search import Search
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
        plans = self.true_plans(batch)
        _, contexts = self.coarse_encoder(plans)
        return Surprisal(
            words=self.word_decoder(batch["words"], self._given(batch["words"], plans)),
            plans=self.coarse_decoder(plans, contexts[:, :-1]).sum(-1),
        )

    def respond(self, batch: Batch, at: Places, search: Search) -> Tensor:
        return self.put_in_words(batch, at, self.plan(batch, at, search), search)

    def respond_by_true_plans(self, batch: Batch, at: Places, search: Search) -> Tensor:
        return self.put_in_words(batch, at, self.true_plans(batch)[at], search)

    def plan(self, batch: Batch, at: Places, search: Search) -> Tensor:
        """For each place, a coarse sequence, written from the coarse sequences before it."""
        _, contexts = self.coarse_encoder(self.true_plans(batch))
        return self.coarse_decoder.write(contexts[at], PAD, search)

    def plan_probabilities(self, batch: Batch, at: Places, plans: Tensor) -> Tensor:
        _, contexts = self.coarse_encoder(self.true_plans(batch))
        nats: Tensor = self.coarse_decoder(plans[None], contexts[at][None])
        return nats[0].sum(-1).neg().exp()

    def put_in_words(self, batch: Batch, at: Places, plans: Tensor, search: Search) -> Tensor:
        _, word_contexts = self.word_encoder(batch["words"])
        _, plan_contexts = self.plan_encoder(self.true_plans(batch))
        own_plan = self.plan_encoder.encode(plans)
        all_plans = self.plan_encoder.advance(plan_contexts[at], own_plan)
        given = torch.cat([word_contexts[at], own_plan, all_plans], -1)
        return self.word_decoder.write(given, self.vocabulary.end_of_utterance, search)

    def true_plans(self, batch: Batch) -> Tensor:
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
