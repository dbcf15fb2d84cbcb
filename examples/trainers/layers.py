"""The parts that the models share. Ids come as [dialogue, utterance, token]."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_packed_sequence

from examples.trainers.embedding import Embedding
from examples.trainers.gru import pack, run
from examples.trainers.search import Search
from examples.trainers.vocabulary import PAD, UNK


class Encoder(nn.Module):
    """A GRU over each utterance's tokens, and a context GRU over the results."""

    def __init__(self, embedding: Embedding) -> None:
        super().__init__()
        self.embedding = embedding
        self.width = embedding.embedding_dim
        self.utterance = nn.GRU(self.width, self.width)
        self.context = nn.GRU(self.width, self.width)

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Each utterance's encoding, and the context before each one and after the last."""
        lengths = (ids != PAD).sum(-1)
        real = lengths > 0
        encodings = self.embedding.weight.new_zeros(*real.shape, self.width)
        encodings[real] = self.encode(ids[real])
        return encodings, functional.pad(self._contexts(encodings, real), (0, 0, 1, 0))

    def encode(self, rows: Tensor) -> Tensor:
        """The state after the last token of each of [row, token]."""
        lengths = (rows != PAD).sum(-1)
        is_last = torch.arange(1, rows.size(1) + 1, device=rows.device) == lengths[:, None]
        numbers = torch.arange(1, len(rows) + 1, device=rows.device)[:, None] * is_last
        packed = pack(torch.stack([rows, numbers], -1), lengths)
        ids, numbers = packed.data.unbind(-1)
        start = self.embedding.weight.new_zeros(len(rows), self.width)
        states = run(self.utterance, packed._replace(data=self.embedding(ids)), start)
        return states.index_select(0, numbers.argsort()[-len(rows) :])

    def advance(self, contexts: Tensor, encodings: Tensor) -> Tensor:
        """Each context after one more utterance."""
        after: Tensor = self.context(encodings[None], contexts[None])[0]
        return after[0]

    def _contexts(self, encodings: Tensor, real: Tensor) -> Tensor:
        """The context after each utterance, and zeros at the padding."""
        flat = encodings.flatten(0, 1)
        places = pack(torch.arange(len(flat), device=flat.device).view_as(real), real.sum(-1))
        inputs = places._replace(data=flat.index_select(0, places.data))
        states = run(self.context, inputs, torch.zeros_like(encodings[:, 0]))
        return torch.zeros_like(flat).index_copy(0, places.data, states).view_as(encodings)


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
        packed = pack(torch.stack([inputs, targets, numbers], -1), lengths[real] + 1)
        inputs, targets, numbers = packed.data.unbind(-1)
        hints = self.hint(given[real])
        each = hints.index_select(0, numbers)
        outputs = run(self.gru, packed._replace(data=self.embedding(inputs) + each), hints.tanh())
        nats = packed._replace(data=self.embedding.surprisal(outputs + each, targets))
        grid = given.new_zeros(*real.shape, ids.size(-1) + 1)
        grid[real], _ = pad_packed_sequence(nats, batch_first=True, total_length=grid.size(-1))
        return grid

    def write(self, given: Tensor, end: int, search: Search) -> Tensor:
        """One utterance for each vector."""

        def step(last: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
            hints, hidden = state.unbind(1)
            _, [hidden] = self.gru((self.embedding(last) + hints)[None], hidden[None].contiguous())
            return self.embedding.log_probabilities(hidden + hints), torch.stack([hints, hidden], 1)

        hints = self.hint(given)
        starts = torch.full([len(given)], PAD, device=given.device)
        return search(step, starts, torch.stack([hints, hints.tanh()], 1), end=end)

    def _thinned(self, ids: Tensor) -> Tensor:
        if not (self.training and self.word_dropout):
            return ids
        return ids.masked_fill(torch.rand(ids.shape, device=ids.device) < self.word_dropout, UNK)
