"""Cutting and padding a stream's utterances, all of a batch at once."""

from collections.abc import Sequence
from typing import TypeAlias, TypedDict

import numpy as np

from coarsen.corpora import Corpus
from coarsen.dataset.layout import ACTIVITY_ENTITY, UNK_ID, reserved_tokens
from coarsen.ragged import Ints, offsets_of, ranges

Batch: TypeAlias = dict[str, Ints]

FEWEST_TOKENS = 4
"""Room for the markers, the tense and the command flag, which a cut never takes."""


class BatchOptions(TypedDict, total=False):
    """The options of `Dataset.batch`, for the adapters to pass on."""

    streams: Sequence[str] | None
    flat: bool
    max_utterances: int | None
    max_tokens: int | None


def cut(ids: Ints, lengths: Ints, limit: int, stream: str, corpus: Corpus) -> tuple[Ints, Ints]:
    """Shorten the long utterances, keeping their start and the ids that close them."""
    long = np.flatnonzero(lengths > limit)
    if not len(long):
        return ids, lengths
    ends = offsets_of(lengths)[long + 1]
    last_two = ids[np.stack([ends - 1, ends - 2])]
    closing = ((last_two > UNK_ID) & (last_two < len(reserved_tokens(corpus)))).sum(axis=0)
    if stream == ACTIVITY_ENTITY:
        closing += 1  # The command flag.
    excess = lengths[long] - limit
    return np.delete(ids, ranges(ends - closing - excess, excess)), np.minimum(lengths, limit)


def padded(values: Ints, lengths: Ints) -> Ints:
    """Lay runs of these lengths along a new last axis, with zeros after each."""
    width = int(lengths.max(initial=0))
    grid = np.zeros(lengths.size * width, np.int32)
    grid[ranges(np.arange(lengths.size) * width, lengths.ravel())] = values
    return grid.reshape(*lengths.shape, width)
