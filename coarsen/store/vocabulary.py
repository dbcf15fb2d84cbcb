"""Counting tokens, and choosing the vocabularies from the counts."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coarsen.core.corpora import Corpus
from coarsen.core.ragged import Ints, distinct
from coarsen.files.folders import replacing
from coarsen.store.columns import as_numpy, numbers, texts
from coarsen.store.layout import reserved_tokens
from coarsen.store.schema import VOCABULARY_SCHEMA

_FEWEST_TO_MERGE = 500_000


class Counts(NamedTuple):
    """For each distinct token, how often it occurs and in how many dialogues."""

    tokens: pa.Array
    occurrences: Ints
    dialogues: Ints

    @classmethod
    def none(cls, tokens: tuple[str, ...] = ()) -> Self:
        return cls(texts(tokens), np.zeros(len(tokens), int), np.zeros(len(tokens), int))

    def take(self, indices: Ints) -> "Counts":
        tokens = self.tokens.take(numbers(indices, np.int64))
        return Counts(tokens, self.occurrences[indices], self.dialogues[indices])


def count_ids(tokens: pa.Array, ids: Ints, owners: Ints) -> Counts:
    """Count the tokens. `ids` index them, and `owners` numbers the dialogue of each."""
    bits = len(tokens).bit_length()
    is_narrow = int(owners.max(initial=0)).bit_length() + bits < 32  # Then they are sorted faster.
    pairs: Ints = (owners << bits | ids).astype(np.int32 if is_narrow else np.int64)
    once_a_dialogue = distinct(pairs) & (1 << bits) - 1
    return Counts(tokens, *(np.bincount(x, minlength=len(tokens)) for x in (ids, once_a_dialogue)))


def merged(all_counts: list[Counts]) -> Counts:
    """Return the sums, with the tokens in order of first appearance."""
    tokens, occurrences, dialogues = zip(*all_counts, strict=True)
    both = pa.concat_arrays([t.cast(pa.large_string()) for t in tokens]).dictionary_encode()
    sums = np.zeros((2, len(both.dictionary)), np.int64)
    for total, addends in zip(sums, (occurrences, dialogues), strict=True):
        np.add.at(total, as_numpy(both.indices), np.concatenate(addends))
    return Counts(both.dictionary, *sums)


class Tally:
    """A running total, whose memory follows the distinct tokens and not the input."""

    def __init__(self) -> None:
        self._total = Counts.none()
        self._pending: list[Counts] = []

    def add(self, counts: Counts) -> None:
        self._pending.append(counts)
        # A merge hashes the whole total again, so it waits until there is as much to add.
        waiting = sum(len(pending.tokens) for pending in self._pending)
        if waiting >= max(len(self._total.tokens), _FEWEST_TO_MERGE):
            self.total()

    def total(self) -> Counts:
        self._total, self._pending = merged([self._total, *self._pending]), []
        return self._total


def choose_vocabulary(
    counts: Counts, corpus: Corpus, own_tokens: tuple[str, ...], cut_off: int | None
) -> Counts:
    """Return the tokens in the order of their ids. The reserved ones are still to be counted."""
    reserved = reserved_tokens(corpus)
    fixed = len(reserved) + len(own_tokens)
    counts = merged([Counts.none(reserved + own_tokens), counts])
    others = _ranked(counts, np.arange(fixed, len(counts.tokens)), cut_off)
    kept = _ranked(counts, np.concatenate((np.arange(len(reserved), fixed), others)), None)
    return merged([Counts.none(reserved), counts.take(kept)])


def grow_vocabulary(
    old: Counts, counts: Counts, corpus: Corpus, own_tokens: tuple[str, ...], cut_off: int | None
) -> Counts:
    """Give the free ids to the commonest new tokens. These are still to be counted."""
    kept = merged([old, Counts.none(own_tokens)])
    taken = len(kept.tokens)
    free = cut_off and max(cut_off - taken + len({*reserved_tokens(corpus), *own_tokens}), 0)
    if free == 0:
        return kept
    counts = merged([kept, counts])
    new = counts.take(_ranked(counts, np.arange(taken, len(counts.tokens)), free))
    return merged([kept, Counts.none(tuple(new.tokens.to_pylist()))])


def _ranked(counts: Counts, indices: Ints, cut_off: int | None) -> Ints:
    """Sort by falling count, and ties by the bytes of their spelling, which no locale changes."""
    if cut_off and cut_off < len(indices):  # Spares sorting a million rare words.
        occurrences = counts.occurrences[indices]
        indices = indices[occurrences >= np.partition(occurrences, -cut_off)[-cut_off]]
    chosen = counts.take(indices)
    table = pa.record_batch({"count": numbers(-chosen.occurrences, int), "token": chosen.tokens})
    order = pc.sort_indices(table, sort_keys=[("count", "ascending"), ("token", "ascending")])
    return indices.take(as_numpy(order)[:cut_off].astype(np.intp))


def write_vocabulary(vocabulary: Counts, path: Path) -> None:
    columns = [
        numbers(np.arange(len(vocabulary.tokens)), np.int32),
        vocabulary.tokens.cast(pa.string()),
        numbers(vocabulary.occurrences, np.int64),
        numbers(vocabulary.dialogues, np.int64),
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("wb") as file:
        table = pa.table(columns, schema=VOCABULARY_SCHEMA)
        pq.write_table(table, file, compression="zstd", use_dictionary=False, store_schema=False)


def read_vocabulary(path: Path) -> Counts:
    with path.open("rb") as file:
        table = pq.ParquetFile(file).read(["token", "count", "dialogues"], use_threads=False)
    tokens, occurrences, dialogues = (column.combine_chunks() for column in table.columns)
    return Counts(tokens, as_numpy(occurrences), as_numpy(dialogues))
