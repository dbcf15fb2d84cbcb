"""The built-in disentangler: a vocabulary and two networks, in one file of plain arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from coarsen.core.messages import Row
from coarsen.core.paths import RESOURCES
from coarsen.core.ragged import Ints
from coarsen.joining.disentangling.candidates import Pairs, find_candidates
from coarsen.joining.disentangling.choosing import choose_parents, to_chances
from coarsen.joining.disentangling.draft import Draft
from coarsen.joining.disentangling.features import Table, describe_messages, describe_pairs
from coarsen.joining.disentangling.network import Network, list_words
from coarsen.joining.disentangling.window import ABSENT, Window

WEIGHTS = RESOURCES / "disentangler.npz"


class View(NamedTuple):
    """What a network is shown of a window."""

    words: Ints
    messages: Table
    pairs: Pairs
    of_pairs: Table


def number_words(words: Iterable[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(words, ABSENT + 1)}


def view_first(window: Window, vocabulary: Mapping[str, int]) -> View:
    pairs = find_candidates(window)
    words = list_words(window, ABSENT + 1 + len(vocabulary))
    return View(words, describe_messages(window), pairs, describe_pairs(window, pairs))


def view_second(first: View, draft: Draft) -> View:
    """Return the likeliest pairs of the first view, with features of the draft that it gave."""
    messages = np.vstack((first.messages, draft.describe_messages()))
    of_pairs = np.vstack((first.of_pairs.compress(draft.is_kept, axis=1), draft.describe_pairs()))
    return View(first.words, messages, draft.pairs, of_pairs)


@dataclass(frozen=True, eq=False)
class Disentangler:
    vocabulary: dict[str, int]
    first: Network
    second: Network

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            first, second = (
                Network(*(arrays[f"{name}_{each.name}"].astype("f4") for each in fields(Network)))
                for name in ("first", "second")
            )
            return cls(number_words(arrays["vocabulary"].tolist()), first, second)

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            f"{name}_{part}": weights.astype(np.int32)
            for name, network in (("first", self.first), ("second", self.second))
            for part, weights in vars(network).items()
        }
        np.savez_compressed(path, vocabulary=np.array(list(self.vocabulary)), **arrays)

    def link(self, messages: Sequence[Row], known: Mapping[int, int]) -> Ints:
        """Return the row that each message answers, or its own. `known` gives some already."""
        window = Window(messages, self.vocabulary)
        first = view_first(window, self.vocabulary)
        scores = self.first.score(*first)
        draft = Draft(window, first.pairs, scores, known)
        # The two networks err differently, so their mean is better than the second alone.
        scores = (scores[draft.is_kept] + self.second.score(*view_second(first, draft))) // 2
        return choose_parents(draft.pairs, to_chances(draft.pairs, scores), known)[0]


@cache
def load_built_in() -> Disentangler:
    return Disentangler.load()
