"""Between NumPy and Arrow. `pyarrow.array` and `to_numpy` would make every worker import pandas."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike, NDArray

from coarsen.core.ragged import Bools, Ints, Strings, offsets_of

# Arrow's own `to_pandas_dtype` needs pandas.
_NUMPY_TYPES = {pa.from_numpy_dtype(np.dtype(code)): np.dtype(code) for code in "bhiqBHIQfd"}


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


def optional_texts(items: Sequence[str | None]) -> pa.Array:
    if items.count(None) == len(items):
        return pa.nulls(len(items), pa.string())
    return _with_nulls(texts([item or "" for item in items]), items)


def optional_numbers(items: Sequence[int | None], kind: pa.DataType) -> pa.Array:
    """`kind` is a type of 64 bits, such as a timestamp."""
    return _with_nulls(numbers([item or 0 for item in items], np.int64), items).cast(kind)


def _with_nulls(array: pa.Array, items: Sequence[object]) -> pa.Array:
    is_given = np.packbits(np.array([item is not None for item in items], bool), bitorder="little")
    buffers = [pa.py_buffer(is_given), *array.buffers()[1:]]
    return pa.Array.from_buffers(array.type, len(array), buffers)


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
        _NUMPY_TYPES[array.type],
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


def dialogue_offsets(rows: pa.RecordBatch) -> Ints:
    """The row at which each dialogue starts, and then the number of rows."""
    return np.append(np.flatnonzero(as_numpy(rows["utterance"]) == 0), rows.num_rows)
