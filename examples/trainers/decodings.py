"""The ways to get one reply from a model. Every model is offered the same ones."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import NamedTuple

from torch import Tensor

from coarsen.torch import Batch
from examples.trainers.model import Model, Places
from examples.trainers.relevance import best_expected, contents
from examples.trainers.responses import Asker
from examples.trainers.search import Search, beam_search, sample

TEMPERATURES = (1.0, 0.7)
_PLACES_AT_ONCE = 256


class Decoding(NamedTuple):
    name: str
    search: Search
    samples: int = 1
    """Of several, the reply is the one with the best expected score."""


BEAM = Decoding("beam", beam_search)


def decodings(samples: int) -> list[Decoding]:
    return [BEAM] + [
        Decoding(f"{name}-{temperature}", partial(sample, temperature=temperature), count)
        for name, count in (("sample", 1), ("mbr", samples))
        for temperature in TEMPERATURES
    ]


def decode(
    asker: Asker, model: Model, write: Callable[[Batch, Places, Search], Tensor], how: Decoding
) -> list[str]:
    """A reply for each of the asker's places, without markers."""
    dataset, chosen = asker.dataset, []
    answers = asker.ask(model, write, how.search, how.samples)
    for start in range(0, len(answers), _PLACES_AT_ONCE):
        texts = [
            " ".join(token for token in dataset.decode(ids) if token not in dataset.markers)
            for ids in chain.from_iterable(answers[start : start + _PLACES_AT_ONCE])
        ]
        found = contents(texts, dataset.corpus)
        chosen += [
            texts[first + best_expected(found[first : first + how.samples])]
            for first in range(0, len(texts), how.samples)
        ]
    return chosen
