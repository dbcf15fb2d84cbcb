"""Between NumPy and Arrow. `pyarrow.array` and `to_numpy` would make every worker import pandas."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike, NDArray

from coarsen.core.ragged import Bools, Ints, Strings, offsets_of


def numbers(values: ArrayLike, dtype: DTypeLike) -> pa.Array:
    array = np.ascontiguousarray(values, dtype)
    buffers = [None, pa.py_buffer(array)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(array.dtype), len(array), buffers)


def flags(values: Bools) -> pa.Array:
    return numbers(values, np.uint8).cast(pa.bool_())


def texts(items: Iterable[str]) -> pa.Array:
    encoded = list(map(str.encode, items))
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers).cast(pa.string())


def spelled(ids: Ints, spellings: Strings) -> pa.Array:
    """`spellings[ids]` as a dictionary array, which spells each distinct string once."""
    used = numbers(ids, np.int32).dictionary_encode()
    dictionary = texts(spellings[as_numpy(used.dictionary)].tolist())
    return pa.DictionaryArray.from_arrays(used.indices, dictionary, safe=False)


def lists(offsets: Ints, values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(numbers(offsets, np.int32), values)


def as_numpy(array: pa.Array) -> NDArray[Any]:
    """A read-only view of an array of numbers that has no null."""
    return np.frombuffer(
        array.buffers()[1] or b"",
        array.type.to_pandas_dtype(),
        len(array),
        array.offset * array.type.byte_width,
    )


def lengths_of(array: pa.Array) -> Ints:
    """Of lists, in elements."""
    return np.diff(as_numpy(array.offsets))


def joined(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    columns = zip(*(batch.columns for batch in batches), strict=True)
    return pa.record_batch(list(map(pa.concat_arrays, columns)), schema=batches[0].schema)


def compacted(array: pa.Array) -> pa.Array:
    """With a dictionary of just the strings in use, in order of first appearance.

    Parquet stores the dictionary as it is, so it must not show which piece the rows came from.
    """
    if pa.types.is_list(array.type) and pa.types.is_dictionary(array.type.value_type):
        return lists(offsets_of(lengths_of(array)), compacted(array.flatten()))
    if not pa.types.is_dictionary(array.type):
        return array
    used = array.indices.dictionary_encode()
    dictionary = array.dictionary.take(used.dictionary)
    return pa.DictionaryArray.from_arrays(used.indices, dictionary, safe=False)
