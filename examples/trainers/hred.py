"""HRED: encode each utterance, run a context GRU over the encodings, and decode the next one."""

from torch import Tensor

import coarsen
from coarsen.torch import Batch
from examples.trainers.embedding import Embedding
from examples.trainers.layers import Decoder, Encoder
from examples.trainers.model import Model, Places, Surprisal
from examples.trainers.search import Search
from examples.trainers.vocabulary import Vocabulary


class HRED(Model):
    def __init__(self, dataset: coarsen.Dataset, width: int) -> None:
        super().__init__()
        self.vocabulary = Vocabulary.of(dataset)
        embedding = Embedding(self.vocabulary, width)
        self.encoder = Encoder(embedding)
        self.decoder = Decoder(embedding, given=width)

    def forward(self, batch: Batch) -> Surprisal:
        _, contexts = self.encoder(batch["words"])
        nats = self.decoder(batch["words"], contexts[:, :-1])
        return Surprisal(nats, nats.new_zeros(batch["words_lengths"].shape))

    def respond(self, batch: Batch, at: Places, search: Search) -> Tensor:
        _, contexts = self.encoder(batch["words"])
        return self.decoder.write(contexts[at], self.vocabulary.end_of_utterance, search)
