"""The bytes of a URL as a stream. A transfer that breaks off is an error, and never an end."""

import io
from typing import Any, BinaryIO

from coarsen.storage.remote import back_end_of, broken_transfer, connect, reaching
from coarsen.storage.urls import WEB, scheme_of

_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 18, 1 << 24


def open_url(url: str, size: int | None = None) -> BinaryIO:
    """Open a file for reading. One in a bucket can seek, and `size` then saves a request."""
    files, path = connect(url)
    with reaching(url):
        if back_end_of(url).is_bucket:
            return io.BufferedReader(_Ranges(url, files.size(path) if size is None else size))
        # A web server may ignore a request for a range, and send the file from its start.
        options = {"block_size": 0} if scheme_of(url) in WEB else {}
        return io.BufferedReader(_Stream(url, files.open(path, "rb", **options)), _FIRST_BLOCK)


class _Stream(io.RawIOBase):
    def __init__(self, url: str, file: Any) -> None:
        self._url, self._file, self._position = url, file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with reaching(self._url):
            if scheme_of(self._url) == "memory":  # Its readers all share one file object.
                self._file.seek(self._position)
            chunk = self._file.read(len(buffer))
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)

    def close(self) -> None:
        self._file.close()
        super().close()


class _Ranges(io.RawIOBase):
    """Blocks double while the reading goes straight on, so a glance is cheap and a scan is fast."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size = url, size
        self._position = self._block_start = 0
        self._block = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("a seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        if not 0 <= self._position - self._block_start < len(self._block):
            self._fetch_block(len(buffer))
        chunk = memoryview(self._block)[self._position - self._block_start :][: len(buffer)]
        buffer[: len(chunk)] = chunk
        self._position += len(chunk)
        return len(chunk)

    def _fetch_block(self, wanted: int) -> None:
        goes_on = self._position == self._block_start + len(self._block)
        length = max(wanted, _FIRST_BLOCK, 2 * len(self._block) if goes_on else 0)
        start, end = self._position, min(self._position + min(length, _LARGEST_BLOCK), self._size)
        files, path = connect(self._url)
        with reaching(self._url):
            block = files.cat_file(path, start=start, end=end)
        if len(block) != end - start:
            raise broken_transfer(self._url, f"{len(block):,} of {end - start:,} bytes came")
        self._block, self._block_start = block, start
