"""The bytes of an input: replayed from a pipe, looked into, and decompressed.

Input that must wait on a disk goes into a file without a name, so that no kill leaves it behind.
"""

import bz2
import errno
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, BinaryIO, cast

from coarsen.core.errors import CoarsenError
from coarsen.core.terminal import shown

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)


def unreadable(place: str, error: Exception) -> CoarsenError:
    """Return the error for a fault that --skip-bad cannot pass, since all after it is lost."""
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return CoarsenError(f"{place}: the temporary folder is full. Point TMPDIR at a larger one.")
    if isinstance(error, OSError) and error.strerror:
        return CoarsenError(f"{place}: {error.strerror}. Check the path and its permissions.")
    reason = shown(" ".join(str(error).split()))
    return CoarsenError(
        f"{place}: the file is truncated or damaged ({reason}). Download or copy it again."
    )


class Pulled(io.RawIOBase):
    """A stream whose bytes come from a function like `read1`."""

    def __init__(self, pull: Callable[[int], bytes], close: Callable[[], object] = bool) -> None:
        self._pull, self._close = pull, close

    def close(self) -> None:
        self._close()
        super().close()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._pull(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)


class Pipe:
    """Bytes that come only once. What the first reading sees is kept for the second."""

    def __init__(self, stream: BinaryIO, *, keeps_all: bool = False) -> None:
        """With `keeps_all` it can be read any number of times."""
        self._keeps_all = keeps_all
        self._read: Callable[[int], bytes] = getattr(stream, "read1", stream.read)
        self._seen = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115
        weakref.finalize(self, self._seen.close)
        self._openings = 0

    def open(self) -> BinaryIO:
        self._openings += 1
        self._seen.seek(0)
        return io.BufferedReader(Pulled(self._pull))

    def _pull(self, size: int) -> bytes:
        if chunk := self._seen.read(size):
            return chunk
        chunk = self._read(size)
        if self._openings == 1 or self._keeps_all:
            self._seen.write(chunk)
        return chunk


def borrowed(stream: BinaryIO) -> BinaryIO:
    """Return the rest of a stream, which stays open when this is closed."""
    return io.BufferedReader(Pulled(stream.read), 1 << 16)


def limited(read: Callable[[int], bytes], size: int) -> BinaryIO:
    """Return a stream of the next `size` bytes that `read` gives."""

    def pull(wanted: int) -> bytes:
        nonlocal size
        chunk = read(min(wanted, size))
        size -= len(chunk)
        return chunk

    return io.BufferedReader(Pulled(pull), 1 << 16)


class Spool:
    """One temporary file for many streams, since a process may have few files open."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)

    def add(self, stream: IO[bytes]) -> "Spooled":
        """Copy the rest of a stream, and return what opens the copy."""
        start = self.file.tell()
        shutil.copyfileobj(stream, self.file)
        self.file.flush()
        return Spooled(self, start, self.file.tell() - start)


@dataclass(frozen=True)
class Spooled:
    """Opens a part of a spool, which no other process can do."""

    spool: Spool
    start: int
    size: int

    def __call__(self) -> BinaryIO:
        position = self.start

        def read(size: int) -> bytes:
            nonlocal position
            chunk = os.pread(self.spool.file.fileno(), size, position)
            position += len(chunk)
            return chunk

        return limited(read, self.size)


def peeked(stream: BinaryIO, size: int) -> tuple[bytes, BinaryIO]:
    """Return the first bytes of a stream, and a stream that still starts with them."""
    start = stream.read(size)
    if _can_seek(stream):
        stream.seek(0)
        return start, stream
    kept, read = io.BytesIO(start), getattr(stream, "read1", stream.read)
    return start, io.BufferedReader(Pulled(lambda size: kept.read(size) or read(size)), 1 << 16)


@contextmanager
def seekable(stream: BinaryIO) -> Iterator[BinaryIO]:
    """Give the stream, or a copy that can seek: Parquet and zip keep their index at the end."""
    if _can_seek(stream):
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield copy


def _can_seek(stream: BinaryIO) -> bool:
    # A decompressor says that it can, even over a pipe.
    return isinstance(stream, io.BufferedReader) and stream.seekable()


def _open_zstd(stream: BinaryIO) -> Any:
    # Reddit's dumps are packed with --long=31, and by default a window over 128 MiB is refused.
    window = zstd.DecompressionParameter.window_log_max
    return zstd.open(stream, options={window: window.bounds()[1]})


_DECOMPRESSORS: dict[re.Pattern[bytes], Callable[[BinaryIO], Any]] = {
    re.compile(rb"\x1f\x8b"): gzip.open,
    re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"): bz2.open,
    re.compile(rb"\xfd7zXZ\x00"): lzma.open,
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): _open_zstd,
}


def is_compressed(start: bytes) -> bool:
    return any(signature.match(start) for signature in _DECOMPRESSORS)


def decompressed(stream: BinaryIO) -> BinaryIO:
    """Decompress a stream by its first bytes, since a name may be missing or wrong."""
    start, stream = peeked(stream, 10)
    for signature, decompress in _DECOMPRESSORS.items():
        if signature.match(start):
            return cast(BinaryIO, decompress(stream))
    return stream
