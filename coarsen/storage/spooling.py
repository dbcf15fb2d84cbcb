"""An input from a server that cannot be read in ranges, downloaded once to a temporary file."""

import io
import os
import shutil
import tempfile
import threading
import weakref
from typing import BinaryIO

from coarsen.storage.downloads import open_url
from coarsen.storage.streams import Pulled


class _Spool:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)


_lock = threading.Lock()
_spools: weakref.WeakValueDictionary[int, _Spool] = weakref.WeakValueDictionary()
"""By process. One lasts while a download refers to it."""


class Download:
    """Opens a file that is downloaded whole when it is first opened.

    A run looks at the start of every input before it reads any, and a server would not keep so
    many connections waiting. All downloads share one temporary file, since open files are few.
    """

    def __init__(self, url: str) -> None:
        self._url = url
        self._place: tuple[_Spool, int, int] | None = None

    def __call__(self) -> BinaryIO:
        spool, position, end = self._place = self._place or self._download()

        def read(size: int) -> bytes:
            nonlocal position
            chunk = os.pread(spool.file.fileno(), min(size, end - position), position)
            position += len(chunk)
            return chunk

        return io.BufferedReader(Pulled(read), 1 << 16)

    def _download(self) -> tuple[_Spool, int, int]:
        with _lock, open_url(self._url) as source:
            spool = _spools.get(os.getpid()) or _spools.setdefault(os.getpid(), _Spool())
            start = spool.file.tell()
            shutil.copyfileobj(source, spool.file)
            spool.file.flush()
            return spool, start, spool.file.tell()
