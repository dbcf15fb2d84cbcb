"""Cut and pad a stream's utterances, all of a batch at once."""

from collections.abc import Sequence
from numbers import Integral
from typing import TypeAlias, TypedDict

import numpy as np

from coarsen.core.corpora import Corpus
from coarsen.core.errors import CoarsenError
from coarsen.core.ragged import Ints, offsets_of, ranges
from coarsen.store.layout import UNK_ID, reserved_tokens

Batch: TypeAlias = dict[str, Ints]

FEWEST_TOKENS = 4
"""Room for the markers, the tense and the command flag, which a cut never takes."""


class BatchOptions(TypedDict, total=False):
    """The options of `Dataset.batch`, for the adapters to pass on."""

    streams: Sequence[str] | None
    flat: bool
    max_utterances: int | None
    max_tokens: int | None


def require_at_least(least: int, **arguments: int | None) -> None:
    """Raise unless each argument that is given is a whole number, no smaller than `least`."""
    for name, value in arguments.items():
        if value is not None and not (isinstance(value, Integral) and value >= least):
            raise CoarsenError(f"{name} is {value!r}. Give a whole number, {least} or more.")


def cut(ids: Ints, lengths: Ints, limit: int, closing: int, corpus: Corpus) -> tuple[Ints, Ints]:
    """Shorten the long utterances, keeping their start, last `closing` tokens and markers."""
    long = np.flatnonzero(lengths > limit)
    if not len(long):
        return ids, lengths
    ends = offsets_of(lengths)[long + 1]
    last_two = ids[np.stack([ends - 1, ends - 2])]
    markers = ((last_two > UNK_ID) & (last_two < len(reserved_tokens(corpus)))).sum(axis=0)
    excess = lengths[long] - limit
    removed = ranges(ends - markers - closing - excess, excess)
    return np.delete(ids, removed), np.minimum(lengths, limit)


class Grid:
    """The places of a batch's utterances in [dialogue, utterance]. Zeros fill all the others."""

    def __init__(self, utterances: Ints) -> None:
        self._shape = (len(utterances), int(utterances.max()))
        self._cells = ranges(np.arange(len(utterances)) * self._shape[1], utterances)

    def spread(self, values: Ints) -> Ints:
        """Lay out one value an utterance as [dialogue, utterance]."""
        return _scatter(values, self._cells, self._shape)

    def nested(self, ids: Ints, lengths: Ints) -> Ints:
        """Lay out the ids as [dialogue, utterance, token]."""
        width = int(lengths.max())
        return _scatter(ids, ranges(self._cells * width, lengths), (*self._shape, width))

    def flat(self, ids: Ints, lengths: Ints) -> Ints:
        """Lay out the ids as [dialogue, token]."""
        totals = self.spread(lengths).sum(axis=1)
        rows, width = len(totals), int(totals.max())
        return _scatter(ids, ranges(np.arange(rows) * width, totals), (rows, width))


def _scatter(values: Ints, positions: Ints, shape: tuple[int, ...]) -> Ints:
    array = np.zeros(shape, np.int32)
    array.ravel()[positions] = values.astype(np.int32)  # A cast within the scatter is slower.
    return array
