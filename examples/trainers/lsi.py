"""Latent semantic indexing: TF-IDF retrieval in the space of the largest singular vectors.

Words that occur in the same responses come to lie close together, so a response can match a
context with which it shares no word.
"""

from collections.abc import Sequence

import numpy as np
import torch

from examples.trainers.tfidf import TfIdf


class Lsi(TfIdf):
    def __init__(self, responses: Sequence[str], markers: Sequence[str], size: int = 200) -> None:
        super().__init__(responses, markers)
        self.columns = {word: column for column, word in enumerate(self.index)}
        rows, weights = zip(*self.index.values(), strict=True)
        columns = np.repeat(np.arange(len(rows)), [len(each) for each in rows])
        matrix = torch.sparse_coo_tensor(
            np.stack([np.concatenate(rows), columns]),
            np.concatenate(weights),
            (len(responses), len(rows)),
            dtype=torch.float32,
            check_invariants=True,
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            self.words = torch.svd_lowrank(matrix, min(size, *matrix.shape), niter=4)[2]
        self.points = torch.nn.functional.normalize(matrix @ self.words)

    def respond(self, context: str) -> str:
        point = torch.zeros(self.words.size(1))
        for word, weight in self._unit_vector(context).items():
            point += weight * self.words[self.columns[word]]
        return self.responses[int((self.points @ point).argmax())]
