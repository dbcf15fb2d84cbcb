"""Build and take apart the Arrow columns that hold a list of tokens for each utterance."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike, NDArray

from coarsen.core.ragged import Ints, Strings, offsets_of


def numbers(values: ArrayLike, dtype: DTypeLike) -> pa.Array:
    return pa.array(np.asarray(values, dtype))


def texts(items: Iterable[str]) -> pa.Array:
    return pa.array(list(items), pa.string())


def spelled(ids: Ints, spellings: Strings) -> pa.Array:
    """Return `spellings[ids]` as a dictionary array, which spells each distinct string once."""
    used = numbers(ids, np.int32).dictionary_encode()
    dictionary = texts(spellings[as_numpy(used.dictionary)].tolist())
    return pa.DictionaryArray.from_arrays(used.indices, dictionary, safe=False)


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


def compacted(array: pa.Array) -> pa.Array:
    """Return the array with a dictionary of just the strings in use, in order of first appearance.

    Parquet stores the dictionary as it is, so it must not show which piece the rows came from.
    """
    if pa.types.is_list(array.type) and pa.types.is_dictionary(array.type.value_type):
        return lists(offsets_of(lengths_of(array)), compacted(array.flatten()))
    if not pa.types.is_dictionary(array.type):
        return array
    used = array.indices.dictionary_encode()
    dictionary = array.dictionary.take(used.dictionary)
    return pa.DictionaryArray.from_arrays(used.indices, dictionary, safe=False)


def dialogue_offsets(rows: pa.RecordBatch) -> Ints:
    """Return the row at which each dialogue starts, and then the number of rows."""
    return np.append(np.flatnonzero(as_numpy(rows["utterance"]) == 0), rows.num_rows)
