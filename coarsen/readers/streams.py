"""The bytes of an input: counted, replayed from a pipe, and decompressed."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from typing import Any, BinaryIO, cast

READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)


class Pulled(io.RawIOBase):
    """A stream whose bytes come from a function like `read1`."""

    def __init__(self, pull: Callable[[int], bytes]) -> None:
        self._pull = pull

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._pull(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)


class Pipe:
    """Bytes that come only once. What the first reading sees is kept for the second."""

    def __init__(self, stream: BinaryIO) -> None:
        self._read: Callable[[int], bytes] = getattr(stream, "read1", stream.read)
        self._seen: io.BytesIO | None = None

    def open(self) -> BinaryIO:
        if self._seen is None:
            self._seen = seen = io.BytesIO()
            return io.BufferedReader(Pulled(lambda size: self._record(size, seen)))
        seen = io.BytesIO(self._seen.getvalue())
        return io.BufferedReader(Pulled(lambda size: seen.read(size) or self._read(size)))

    def _record(self, size: int, seen: io.BytesIO) -> bytes:
        chunk = self._read(size)
        seen.write(chunk)
        return chunk


def peeked(stream: BinaryIO, size: int) -> tuple[bytes, BinaryIO]:
    """The first bytes of a stream, and a stream that still starts with them."""
    start = stream.read(size)
    if isinstance(stream, io.BufferedReader) and stream.seekable():
        stream.seek(0)
        return start, stream
    kept, read = io.BytesIO(start), getattr(stream, "read1", stream.read)
    return start, io.BufferedReader(Pulled(lambda size: kept.read(size) or read(size)), 1 << 16)


def _open_zstd(stream: BinaryIO) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(stream, "zstd")


_DECOMPRESSORS: dict[re.Pattern[bytes], Callable[[BinaryIO], Any]] = {
    re.compile(rb"\x1f\x8b"): gzip.open,
    re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"): bz2.open,
    re.compile(rb"\xfd7zXZ\x00"): lzma.open,
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): _open_zstd,
}


def decompressed(stream: BinaryIO) -> BinaryIO:
    """Goes by the first bytes, since a pipe has no name and a download's name may be wrong."""
    start, stream = peeked(stream, 10)
    for signature, decompress in _DECOMPRESSORS.items():
        if signature.match(start):
            return cast(BinaryIO, decompress(stream))
    return stream
