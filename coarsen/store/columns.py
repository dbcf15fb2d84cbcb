"""Build and take apart the Arrow columns that hold a list of tokens for each utterance."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike, NDArray

from coarsen.core.ragged import Ints, Strings, offsets_of, ranges


def numbers(values: ArrayLike, dtype: DTypeLike) -> pa.Array:
    return pa.array(np.asarray(values, dtype))


def texts(items: Iterable[str]) -> pa.Array:
    return pa.array(list(items), pa.string())


def spelled(ids: Ints, spellings: Strings) -> pa.Array:
    """Return `spellings[ids]` as a dictionary array, which spells each distinct string once."""
    is_used = np.zeros(len(spellings), bool)
    is_used[ids] = True
    used = np.flatnonzero(is_used)
    return _renumber(ids, used, texts(spellings[used].tolist()))


def _renumber(ids: Ints, used: Ints, dictionary: pa.Array) -> pa.Array:
    """Return the ids as a dictionary array, given the spellings of those that are used."""
    places = np.empty(used.max(initial=0) + 1, np.int32)
    places[used] = np.arange(len(used))
    return pa.DictionaryArray.from_arrays(places.take(ids), dictionary, safe=False)


def lists(offsets: Ints, values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(numbers(offsets, np.int32), values)


def as_numpy(array: pa.Array) -> NDArray[Any]:
    values: NDArray[Any] = array.to_numpy()
    return values


def lengths_of(array: pa.Array) -> Ints:
    """Return the number of elements in each list."""
    return np.diff(as_numpy(array.offsets))


def joined(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    columns = zip(*(batch.columns for batch in batches), strict=True)
    return pa.record_batch(list(map(pa.concat_arrays, columns)), schema=batches[0].schema)


def take_runs(rows: pa.RecordBatch, starts: Ints, ends: Ints) -> pa.RecordBatch:
    """Return the rows from each start up to its end."""
    if np.array_equal(starts[1:], ends[:-1]):
        return rows[starts[0] : ends[-1]]
    runs = numbers(starts, np.int32), numbers(ends - starts, np.int32)
    places = numbers(ranges(starts, ends - starts), np.int64)
    # `take` copies a list's elements one by one, and flattening a view copies them in runs.
    columns = [
        pa.ListViewArray.from_arrays(*runs, column).flatten()
        if pa.types.is_list(column.type)
        else column.take(places)
        for column in rows.columns
    ]
    return pa.record_batch(columns, schema=rows.schema)


def compacted(array: pa.Array) -> pa.Array:
    """Return the array with a dictionary of just the strings in use, in order of first appearance.

    Parquet stores the dictionary as it is, so it must not show which piece the rows came from.
    """
    if pa.types.is_list(array.type) and pa.types.is_dictionary(array.type.value_type):
        return lists(offsets_of(lengths_of(array)), compacted(array.flatten()))
    if not pa.types.is_dictionary(array.type):
        return array
    ids = as_numpy(array.indices).astype(np.intp)
    firsts = np.full(len(array.dictionary), len(ids))
    np.minimum.at(firsts, ids, np.arange(len(ids)))
    used = ids[np.sort(firsts[firsts < len(ids)])]
    return _renumber(ids, used, array.dictionary.take(used))


def dialogue_offsets(rows: pa.RecordBatch) -> Ints:
    """Return the row at which each dialogue starts, and then the number of rows."""
    return np.append(np.flatnonzero(as_numpy(rows["utterance"]) == 0), rows.num_rows)
