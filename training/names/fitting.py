"""Train the network, and turn it into whole numbers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from coarsen.cleaning.masking import people
from training.names.examples import NAME, UNSURE, Drawer, Example
from training.names.vocabulary import build_alphabet, read_faker

SPELLING, WIDTH, UNITS = 24, 40, 128
GATE, LIKELY, SURE, COSTS = -3.0, -2.5, -0.6, (1.5, 2.0)
DOUBTS = (3.0, 1.0, 5.0, 2.0)
"""All as log odds. Chosen on the tuning sets, and the train and dev logs."""
_INPUT_SCALE = 32
_STEP = people.WORD_STEP / _INPUT_SCALE
_FLAGS = slice(1, 4)  # Among the facts of a word: whether Faker lists it.
_BATCH = 1024
_FIRST_ROUNDS = 2  # After these the network knows names, and has not yet learnt the wrong labels.


class Batch(NamedTuple):
    rows: torch.Tensor
    """The batch's distinct words, as rows of the facts."""
    buckets: torch.Tensor
    windows: torch.Tensor
    """Places among those words. -1 is the edge of a text."""
    styles: torch.Tensor
    labels: torch.Tensor


class Network(nn.Module):
    """`people.Finder` in floats. Spellings' vectors are worked out from the facts of each word."""

    def __init__(self, facts: torch.Tensor, common: torch.Tensor) -> None:
        super().__init__()
        self.facts = facts
        self.dropout_masks = (torch.rand(1024, facts.shape[1]) > 0.3) / 0.7  # Drawing is slow.
        # Common words also have a vector of their own.
        self.own_rows = torch.zeros(len(facts), dtype=torch.long)
        self.own_rows[common] = torch.arange(len(common)) + 1
        self.own = nn.Embedding(len(common) + 1, SPELLING, padding_idx=0)
        self.reduce = nn.Sequential(
            nn.Linear(facts.shape[1], 96), nn.ReLU(), nn.Linear(96, SPELLING)
        )
        self.buckets = nn.EmbeddingBag(1 << people.BUCKET_BITS, WIDTH, mode="sum")
        self.gate = nn.Linear(3 * WIDTH, 1)
        self.hidden = nn.Linear(len(people.WINDOW) * WIDTH, UNITS, bias=False)
        self.styles = nn.Embedding(people.STYLES, UNITS)
        self.output = nn.Linear(UNITS, 1)
        for table in (self.own, self.buckets, self.styles):
            nn.init.zeros_(table.weight)

    def spell(self, rows: torch.Tensor) -> torch.Tensor:
        facts = self.facts.index_select(0, rows % len(self.facts)).float()
        if self.training:
            facts *= self.dropout_masks[torch.randint(len(self.dropout_masks), rows.shape)]
            # Most swapped names are Faker's, and many real ones are not.
            facts[:, _FLAGS] *= torch.rand(len(rows), 1) > 0.4
        return self.reduce(facts) + self.own(self.own_rows[rows])

    def forward(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the log odds of a name as the network and as the gate see them."""
        spellings = self.spell(batch.rows)
        spellings = spellings + (torch.rand(spellings.shape) - 0.5) * _STEP
        kept = (torch.rand(batch.buckets.shape) > 0.5) / 0.5
        kept[:, 0] = 1
        vectors = self.buckets(batch.buckets, per_sample_weights=kept)
        vectors = vectors + nn.functional.pad(spellings, (0, WIDTH - SPELLING))
        limit = people.LARGEST_INPUT / _INPUT_SCALE
        vectors = nn.functional.pad(vectors.clip(-limit, limit), (0, 0, 1, 0))
        windows = nn.functional.embedding(batch.windows + 1, vectors)
        hidden = self.hidden(windows.flatten(1)) + self.styles(batch.styles)
        hidden = hidden.relu() * (torch.rand(hidden.shape) > 0.2) / 0.8
        middle = windows[:, people.REACH - 1 : people.REACH + 2]
        return self.output(hidden)[:, 0], self.gate(middle.flatten(1))[:, 0]


def make_batches(
    examples: list[Example], keys: np.ndarray, random: np.random.Generator
) -> Iterator[Batch]:
    """Yield the examples' words at random, with few of the common ones that are never names."""
    examples = [examples[number] for number in random.permutation(len(examples))]
    words = build_alphabet().split_words(["".join(text for text, _ in e) for e in examples])
    pieces = [piece for example in examples for piece in [("\n", 0), *example]]
    kinds = np.repeat([kind for _, kind in pieces], [len(text) for text, _ in pieces])[words.starts]
    named = np.bincount(words.ids, kinds == NAME) > 0
    chances = np.where(words.capitalized, 4, 0.6) / np.bincount(words.ids) ** 0.8
    rows = people.look_up(keys, words)
    chances[rows < 0] *= 2
    drawn = (
        random.random(len(kinds))
        < np.where(named, np.maximum(chances, 40 / np.bincount(words.ids)), chances)[words.ids]
    )
    chosen = random.permutation(
        np.flatnonzero(drawn & words.lettered[words.ids] & (kinds != UNSURE))
    )
    padded, middles = words.pad_texts()
    windows = padded[middles[chosen, None] + people.WINDOW]
    styles = words.measure_styles()[words.rows[chosen]]
    for start in range(0, len(chosen) - _BATCH, _BATCH):
        block = slice(start, start + _BATCH)
        ids, places = np.unique(windows[block], return_inverse=True)
        ids, places = (ids[1:], places - 1) if ids[0] < 0 else (ids, places)
        forgotten = random.random(len(ids)) < 0.05
        yield Batch(
            torch.from_numpy(np.where(forgotten, -1, rows[ids])),
            torch.from_numpy(words.buckets.T[ids]),
            torch.from_numpy(places.reshape(_BATCH, -1)),
            torch.from_numpy(styles[block]),
            torch.from_numpy(kinds[chosen[block]] == NAME).float(),
        )


def fit(drawer: Drawer, keys: np.ndarray, facts: torch.Tensor, rounds: int) -> Network:
    """Return the trained network."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(0)
    common = [word for word, _ in drawer.corpus.counts.most_common(1500)]
    common += [way for rule in ("hello", "title", "farewell", "mark") for way in drawer.forms[rule]]
    rows = np.unique(people.look_up(keys, build_alphabet().split_words(common)))
    network = Network(facts, torch.from_numpy(rows[rows >= 0]))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    for number in range(rounds):
        if number == _FIRST_ROUNDS:
            finder = round_weights(network.eval(), keys)
            drawer.collect_mistakes(finder)
            drawer.clean_things(finder)
            network.train()
        batches = list(make_batches(drawer.draw_round(), keys, random))
        for step, batch in enumerate(batches):
            optimizer.param_groups[0]["lr"] = 4e-3 * (1 - (number + step / len(batches)) / rounds)
            scores, gates = network(batch)
            loss = binary_cross_entropy_with_logits(scores, batch.labels)
            # A name that the gate stops is lost, so that mistake costs more.
            gated = binary_cross_entropy_with_logits(gates, batch.labels, 1 + 15 * batch.labels)
            optimizer.zero_grad()
            (loss + 0.1 * gated).backward()
            optimizer.step()
        print(f"round {number + 1}: {len(batches)} steps, loss {loss.item():.3f}", flush=True)
    return network.eval()


@torch.no_grad()
def round_weights(
    network: Network, keys: np.ndarray, terms: Sequence[str] = (), things: Sequence[str] = ()
) -> people.Finder:
    """Return the network in whole numbers, with these terms of computing and names of things."""

    def mark(words: Sequence[str]) -> np.ndarray:
        rows = people.look_up(keys, build_alphabet().split_words(words))
        return np.isin(np.arange(len(keys) + 1), rows)

    def scale(values: torch.Tensor, factor: float, kind: type = np.float32) -> np.ndarray:
        return (values * factor).round().clip(-127, 127).numpy().astype(kind)

    spellings = torch.cat([network.spell(r) for r in torch.arange(len(keys) + 1).split(8192)])
    gate, hidden, output = (
        127 / layer.weight.abs().max().item()
        for layer in (network.gate, network.hidden, network.output)
    )
    score = _INPUT_SCALE * hidden / people.HIDDEN_DIVISOR * output
    thresholds = [(GATE - network.gate.bias.item()) * _INPUT_SCALE * gate]
    thresholds += [(odds - network.output.bias.item()) * score for odds in (LIKELY, SURE)]
    biases = network.styles.weight * _INPUT_SCALE * hidden + people.HIDDEN_DIVISOR / 2
    return people.Finder(
        **vars(build_alphabet()),
        word_keys=keys,
        word_vectors=scale(spellings, 1 / _STEP, np.int8),
        bucket_vectors=scale(network.buckets.weight, _INPUT_SCALE, np.int8),
        gate_weights=scale(network.gate.weight.view(3, WIDTH), gate),
        hidden_weights=scale(network.hidden.weight.T.contiguous(), hidden),
        style_biases=biases.round().numpy(),
        output_weights=scale(network.output.weight[0], output),
        technical=mark(terms),
        things=mark(things),
        first_names=mark(read_faker("person", "first", "en_US")["en_US"]),
        costs=(np.array(COSTS, np.float32) * score).round(),
        doubts=(np.array(DOUBTS, np.float32) * score).round(),
        thresholds=np.array(thresholds, np.float32).round(),
    )
