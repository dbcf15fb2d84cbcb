"""RNNLM: one LSTM over the whole dialogue."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence

import coarsen
from coarsen.torch import Batch
from examples.trainers.beam import beam_search
from examples.trainers.layers import Embedding, pick
from examples.trainers.model import Model, Surprisal
from examples.trainers.vocabulary import PAD, Vocabulary


class RNNLM(Model):
    flat = True

    def __init__(self, dataset: coarsen.Dataset, width: int) -> None:
        super().__init__()
        self.vocabulary = Vocabulary.of(dataset)
        self.embedding = Embedding(self.vocabulary, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)

    def forward(self, batch: Batch) -> Surprisal:
        words = batch["words"]
        outputs, _ = self.lstm(self._previous(words))
        real = words != PAD
        nats = outputs.new_zeros(words.shape)
        nats[real] = self.embedding.surprisal(outputs[real], words[real])
        return Surprisal(nats, nats.new_zeros(batch["words_lengths"].shape))

    def respond(self, batch: Batch, at: Tensor) -> Tensor:
        lengths = pick(batch["words_lengths"].cumsum(1), at - 1)
        contexts = pack_padded_sequence(
            self._previous(batch["words"]), lengths.cpu(), batch_first=True, enforce_sorted=False
        )
        _, state = self.lstm(contexts)
        last = pick(batch["words"], lengths - 1)
        end = self.vocabulary.end_of_utterance
        return beam_search(self._step, last, torch.cat(state).transpose(0, 1), end=end)

    def _previous(self, words: Tensor) -> Tensor:
        """At each position, the vector of the word before it."""
        vectors: Tensor = self.embedding(functional.pad(words[:, :-1], (1, 0)))
        return vectors

    def _step(self, last: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        hidden_and_cell = state.transpose(0, 1).contiguous().chunk(2)
        outputs, new = self.lstm(self.embedding(last)[:, None], hidden_and_cell)
        return self.embedding.logits(outputs[:, 0]), torch.cat(new).transpose(0, 1)
