"""Writing a .npy file in steps, so that a part need not fit in memory."""

from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from coarsen.core.ragged import Ints


class ArrayWriter:
    def __init__(self, file: BinaryIO, dtype: str) -> None:
        self._file = file
        self._dtype = dtype
        self.length = 0
        self.append([])

    def append(self, values: ArrayLike) -> None:
        array = np.ascontiguousarray(values, self._dtype)
        self.length += len(array)
        # NumPy pads the header so that a longer shape takes no more room.
        header = {"descr": self._dtype, "fortran_order": False, "shape": (self.length,)}
        self._file.seek(0)
        np.lib.format.write_array_header_1_0(self._file, header)
        self._file.seek(0, 2)
        self._file.write(array.data)


class OffsetsWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._array = ArrayWriter(file, "<i8")
        self._array.append([0])
        self._end = 0
        self.count = 0

    def append(self, lengths: Ints) -> None:
        self._array.append(self._end + np.cumsum(lengths, dtype=np.int64))
        self._end += int(lengths.sum(dtype=np.int64))
        self.count += len(lengths)
