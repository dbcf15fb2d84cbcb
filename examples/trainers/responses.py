"""Choose utterances of a split, and have a model write others in their places."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

import coarsen
from coarsen.torch import Batch
from examples.trainers.model import Model, Places
from examples.trainers.search import Search, beam_search
from examples.trainers.settings import Settings

QUESTIONS_AT_ONCE = 16


class Place(NamedTuple):
    dialogue: int
    utterance: int


def replies(dataset: coarsen.Dataset) -> Iterator[list[Place]]:
    """For each dialogue of two turns or more, the utterances that open a turn after the first."""
    for number, dialogue in enumerate(dataset):
        if starts := (np.flatnonzero(np.diff(dialogue["speakers"])) + 1).tolist():
            yield [Place(number, start) for start in starts]


def last_turns(dataset: coarsen.Dataset) -> list[Place]:
    """The places of the responses that `coarsen export --to text` writes."""
    return [places[-1] for places in replies(dataset)]


def draw_replies(dataset: coarsen.Dataset, most: int) -> list[Place]:
    """Up to `most` replies of each dialogue, at random. Last turns alone are too often thanks."""
    chance = random.Random(0)
    drawn = (chance.sample(places, min(most, len(places))) for places in replies(dataset))
    return sorted(place for places in drawn for place in places)


@dataclass(frozen=True)
class Asker:
    dataset: coarsen.Dataset
    places: list[Place]
    settings: Settings

    def ask(
        self,
        model: Model,
        write: Callable[[Batch, Places, Search], Tensor],
        search: Search = beam_search,
        times: int = 1,
    ) -> list[list[list[int]]]:
        """What a method of the model writes in each place: [place, time, token], padded."""
        model.eval()
        torch.manual_seed(self.settings.seed)
        answers = []
        with torch.no_grad():
            for batch, at in self.batches(model, times):
                answers += write(batch, at, search).unflatten(0, (-1, times)).tolist()
        return answers

    def batches(self, model: Model, times: int = 1) -> Iterator[tuple[Batch, Places]]:
        """A few places at a time, each repeated `times` times, with their whole dialogues."""
        device = next(model.parameters()).device
        for places in torch.tensor(self.places).split(QUESTIONS_AT_ONCE):
            dialogues, numbers = places.repeat_interleave(times, dim=0).unbind(1)
            dialogues, rows = dialogues.unique(return_inverse=True)
            arrays = self.dataset.batch(
                dialogues.tolist(),
                streams=model.streams,
                flat=model.flat,
                max_tokens=self.settings.max_tokens,
            )
            batch = {
                name: torch.from_numpy(each).long().to(device) for name, each in arrays.items()
            }
            yield batch, (rows.to(device), numbers.to(device))
