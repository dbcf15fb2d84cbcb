"""The parts that the models share. Ids come as [dialogue, utterance, token]."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from examples.trainers.beam import beam_search
from examples.trainers.vocabulary import PAD, UNK, Vocabulary


class Embedding(nn.Embedding):
    """Turns ids into vectors and, with the same weights, vectors into logits."""

    def __init__(self, vocabulary: Vocabulary, width: int) -> None:
        super().__init__(vocabulary.size, width)
        nn.init.normal_(self.weight, std=2 * width**-0.5)
        self.bias = nn.Parameter(torch.zeros(vocabulary.size))

    def logits(self, vectors: Tensor) -> Tensor:
        return functional.linear(vectors, self.weight, self.bias)

    def surprisal(self, vectors: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(self.logits(vectors), targets, reduction="none")


class Encoder(nn.Module):
    """A GRU over each utterance's tokens, and a context GRU over the results."""

    def __init__(self, embedding: Embedding) -> None:
        super().__init__()
        self.embedding = embedding
        self.width = embedding.embedding_dim
        self.utterance = nn.GRU(self.width, self.width)
        self.context = nn.GRU(self.width, self.width, batch_first=True)

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Each utterance's encoding, and the context before each one and after the last."""
        lengths = (ids != PAD).sum(-1)
        real = lengths > 0
        packed = _pack(ids[real], lengths[real])
        _, last = self.utterance(packed._replace(data=self.embedding(packed.data)))
        encodings = last.new_zeros(*real.shape, self.width)
        encodings[real] = last[0]
        after, _ = self.context(encodings)
        return encodings, functional.pad(after, (0, 0, 1, 0))


class Decoder(nn.Module):
    """A GRU that writes an utterance, given a vector that it sees at every step.

    It starts from <pad>, and writes <pad> to stop. Without that stop it would never have to decide
    whether `__eot__` follows `__eou__`, and its perplexity would look better than it is.
    """

    def __init__(self, embedding: Embedding, given: int, word_dropout: float = 0) -> None:
        super().__init__()
        self.embedding = embedding
        self.word_dropout = word_dropout
        self.hint = nn.Linear(given, embedding.embedding_dim)
        self.gru = nn.GRU(embedding.embedding_dim, embedding.embedding_dim)

    def forward(self, ids: Tensor, given: Tensor) -> Tensor:
        """The surprisal of each token, and of the stop: [dialogue, utterance, token + 1]."""
        lengths = (ids != PAD).sum(-1)
        real = lengths > 0
        rows = ids[real]
        inputs, targets = functional.pad(self._thinned(rows), (1, 0)), functional.pad(rows, (0, 1))
        numbers = torch.arange(len(rows), device=ids.device)[:, None].expand_as(inputs)
        # Packing leaves the padding out, which would be most of the work.
        packed = _pack(torch.stack([inputs, targets, numbers], -1), lengths[real] + 1)
        inputs, targets, numbers = packed.data.unbind(-1)
        hints = self.hint(given[real])
        each = hints.index_select(0, numbers)
        outputs, _ = self.gru(
            packed._replace(data=self.embedding(inputs) + each), hints.tanh()[None]
        )
        nats = packed._replace(data=self.embedding.surprisal(outputs.data + each, targets))
        grid = given.new_zeros(*real.shape, ids.size(-1) + 1)
        grid[real], _ = pad_packed_sequence(nats, batch_first=True, total_length=grid.size(-1))
        return grid

    def write(self, given: Tensor, end: int) -> Tensor:
        """One utterance for each vector, by beam search."""

        def step(last: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
            hints, hidden = state.unbind(1)
            _, [hidden] = self.gru((self.embedding(last) + hints)[None], hidden[None].contiguous())
            return self.embedding.logits(hidden + hints), torch.stack([hints, hidden], 1)

        hints = self.hint(given)
        starts = torch.full([len(given)], PAD, device=given.device)
        return beam_search(step, starts, torch.stack([hints, hints.tanh()], 1), end=end)

    def _thinned(self, ids: Tensor) -> Tensor:
        if not (self.training and self.word_dropout):
            return ids
        return ids.masked_fill(torch.rand(ids.shape, device=ids.device) < self.word_dropout, UNK)


def pick(values: Tensor, at: Tensor) -> Tensor:
    """From [dialogue, position, ...], each dialogue's entry at its own position."""
    return values[torch.arange(len(at), device=at.device), at]


def _pack(rows: Tensor, lengths: Tensor) -> PackedSequence:
    return pack_padded_sequence(rows, lengths.cpu(), batch_first=True, enforce_sorted=False)
