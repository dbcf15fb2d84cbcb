"""Fit word vectors whose sum points where the teacher's vector of the sentence does.

Most words occur in few sentences. So the first step learns what all words share: one linear map
from what the teacher knows of a word alone, and a small network that gives the word its weight. The
second step corrects each word by ridge regression, which moves it only as far as its sentences
give reason to. There, a request's target is the mean of its nearest neighbours', in which
what it asks for stays, and its names and particulars cancel out.
"""

from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional

from coarsen.annotation.topics.vectors import spell

WIDTH = 192
EPOCHS, BATCH = 4, 512
RIDGE, RIDGE_STEPS = 1.0, 12
REQUESTS, NEIGHBOURS = ("banking77", "clinc150", "sgd"), 15
FLATTENING = 0.3


class SharedMap(nn.Module):
    def __init__(self, lessons: dict[str, np.ndarray], axes: torch.Tensor) -> None:
        super().__init__()
        alone, inputs = (torch.tensor(lessons[name]).float() for name in ("alone", "inputs"))
        self.known = torch.cat([functional.normalize(x - x.mean(0)) for x in (alone, inputs)], 1)
        facts = [
            inputs.norm(dim=1),
            alone @ alone.mean(0),
            torch.tensor(lessons["piece_counts"]).log(),
            torch.arange(len(alone)).add(50).log(),
            torch.tensor(np.char.startswith(lessons["vocabulary"], "##")).float(),
        ]
        main = self.known @ torch.linalg.eigh(self.known[::3].T.cov())[1][:, -96:]
        traits = torch.cat([torch.stack(facts, 1), main], 1)
        self.traits = (traits - traits.mean(0)) / traits.std(0)
        self.weigh = nn.Sequential(nn.Linear(traits.shape[1], 48), nn.GELU(), nn.Linear(48, 1))
        self.own_weight = nn.Parameter(torch.zeros(len(alone)))
        self.map = nn.Parameter(torch.cat([axes, torch.zeros_like(axes)]))

    def find_weights(self, words: torch.Tensor) -> torch.Tensor:
        return (0.3 * self.weigh(self.traits[words])[:, 0] + self.own_weight[words]).exp()

    def forward(self, counts: sparse.csr_array) -> torch.Tensor:
        words, starts = torch.tensor(counts.indices), torch.tensor(counts.indptr[:-1])
        distinct, which = words.unique(return_inverse=True)
        weights = self.find_weights(distinct)[which] * torch.tensor(counts.data)
        sums = functional.embedding_bag(
            words, self.known, starts, mode="sum", per_sample_weights=weights
        )
        return sums @ self.map

    @torch.no_grad()
    def make_table(self) -> np.ndarray:
        weights = self.find_weights(torch.arange(len(self.known)))
        return (weights[:, None] * self.known @ self.map).numpy()


def count_pieces(texts: list[str], vocabulary: list[str]) -> sparse.csr_array:
    rows = {word: row for row, word in enumerate(vocabulary)}
    spelt = [[piece for word in text.split() for piece in spell(word, rows)] for text in texts]
    pieces, starts = np.concatenate(spelt), np.cumsum([0, *map(len, spelt)])
    return sparse.csr_array((np.ones(len(pieces), "f4"), pieces, starts), (len(texts), len(rows)))


def fit_shared(model: SharedMap, counts: sparse.csr_array, targets: torch.Tensor) -> np.ndarray:
    rates = [0.004, 0.01, 0.01]
    groups = [[model.map], model.weigh.parameters(), [model.own_weight]]
    optimizer = torch.optim.Adam({"params": group} for group in groups)
    batches = [each for _ in range(EPOCHS) for each in torch.randperm(len(targets)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rates, len(batches), pct_start=0.1)
    for batch in batches:
        loss = -functional.cosine_similarity(model(counts[batch.numpy()]), targets[batch]).sum()
        optimizer.zero_grad()
        (loss + 0.001 * model.own_weight.square().sum()).backward()
        optimizer.step()
        schedule.step()
    return model.make_table()


def correct(table: np.ndarray, counts: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """Solve the ridge regression by conjugate gradients, for all of the columns at once."""
    sums = counts @ table
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    scale = np.median(lengths) / lengths
    design = sparse.csr_array(counts * scale)
    # A target's length is free, so it is given the one that the sums have along theirs.
    reach = (sums * targets).sum(1, keepdims=True) / lengths
    left = design.T @ ((targets * lengths / reach.mean() - sums) * scale)
    diagonal = (design.power(2).sum(0) + RIDGE)[:, None]
    table, step = table.copy(), left / diagonal
    size = (left * step).sum()
    for _ in range(RIDGE_STEPS):
        moved = design.T @ (design @ step) + RIDGE * step
        length = size / (step * moved).sum()
        table += length * step
        left -= length * moved
        size, before = (left * left / diagonal).sum(), size
        step = left / diagonal + size / before * step
    return table


def average_neighbours(targets: torch.Tensor) -> torch.Tensor:
    centred = functional.normalize(targets - targets.mean(0))
    nearest = [(block @ centred.T).topk(NEIGHBOURS + 1).indices for block in centred.split(BATCH)]
    return functional.normalize(functional.embedding_bag(torch.cat(nearest), targets))


def distil(lessons: dict[str, np.ndarray], without: tuple[str, ...] = ()) -> np.ndarray:
    """Return a vector for each word. The sentences of the sources in `without` are not used."""
    torch.manual_seed(0)
    used = ~np.isin(lessons["sources"], without)
    counts = count_pieces(lessons["texts"][used].tolist(), lessons["vocabulary"].tolist())
    targets = torch.tensor(lessons["targets"][used]).float()
    targets -= targets.mean(0)
    axes = torch.linalg.eigh(targets.T.cov())[1].flip(1)[:, :WIDTH]
    targets = functional.normalize(targets @ axes)
    table = fit_shared(SharedMap(lessons, axes), counts, targets)
    for source in set(REQUESTS) - set(without):
        rows = torch.tensor(lessons["sources"][used] == source)
        targets[rows] = average_neighbours(targets[rows])
    table = correct(table, counts, targets.numpy())
    # The teacher lets one rare noun outweigh what is being asked about it.
    return table / np.linalg.norm(table, axis=1, keepdims=True) ** FLATTENING


def save(vocabulary: list[str], table: np.ndarray, path: Path) -> None:
    """Round to whole numbers, coarsely enough that the file compresses well."""
    whole = np.rint(table * 8 / table.std()).clip(-127, 127).astype(np.int8)
    words = np.frombuffer("\n".join(["", *vocabulary]).encode(), np.uint8)
    np.savez_compressed(path, words=words, table=np.pad(whole, ((1, 0), (0, 0))))
