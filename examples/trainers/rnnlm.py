"""RNNLM: one LSTM over the whole dialogue."""

import torch
from torch import Tensor, nn
from torch.nn import functional

import coarsen
from coarsen.torch import Batch
from examples.trainers.embedding import Embedding
from examples.trainers.gru import pack
from examples.trainers.model import Model, Places, Surprisal
from examples.trainers.search import Search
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

    def respond(self, batch: Batch, at: Places, search: Search) -> Tensor:
        (rows, numbers), copies = torch.stack(at).unique(dim=1, return_inverse=True)
        words, lengths = batch["words"], batch["words_lengths"].cumsum(1)[rows, numbers - 1]
        _, state = self.lstm(pack(self._previous(words[rows]), lengths))
        last, states = words[rows, lengths - 1], torch.cat(state).transpose(0, 1)
        end = self.vocabulary.end_of_utterance
        return search(self._step, last[copies], states[copies], end=end)

    def _previous(self, words: Tensor) -> Tensor:
        """At each position, the vector of the word before it."""
        vectors: Tensor = self.embedding(functional.pad(words[:, :-1], (1, 0)))
        return vectors

    def _step(self, last: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        hidden_and_cell = state.transpose(0, 1).contiguous().chunk(2)
        outputs, new = self.lstm(self.embedding(last)[:, None], hidden_and_cell)
        return self.embedding.log_probabilities(outputs[:, 0]), torch.cat(new).transpose(0, 1)
