"""The members of a tar or zip archive, without a file on disk for each.

They are copied into one temporary file, so that they can be read in a folder's order.
"""

import shutil
import tarfile
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterator
from posixpath import basename, normpath
from typing import IO, BinaryIO, Self

from coarsen.core.errors import CoarsenError
from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.terminal import shown
from coarsen.files.inputs import InputFile
from coarsen.files.streams import READ_ERRORS, Spooled, seekable, unreadable


class _Spool:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)


class _CheckedHeader(tarfile.TarInfo):
    """`tarfile` takes a cut or damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(str(error)) from error


def members(
    archive: InputFile,
    stream: BinaryIO,
    report: Report,
    is_data: Callable[[InputFile], bool],
    *,
    is_zip: bool,
) -> list[InputFile]:
    """Named as in the unpacked folder: a top folder that holds all of them is not in the name.

    A member whose name fails `is_data`, such as a video, is listed as empty and not copied.
    """
    spool, place = _Spool(), "at its start"
    files: dict[str, InputFile] = {}
    try:
        for name, content in _zip_entries(stream) if is_zip else _tar_entries(stream):
            place = f"at or after {shown(name)}"
            name = normpath(f"/{name}").lstrip("/")
            location, start = f"{archive.location}/{name}", spool.file.tell()
            if content is None:
                report.leave_out(STRAY_FILES, f"{shown(location)} (a link or a device)")
                continue
            if is_data(InputFile(location, basename(name), 0, Spooled(spool, start, 0))):
                shutil.copyfileobj(content, spool.file)
            size = spool.file.tell() - start
            if name in files:
                report.leave_out("files that a later copy replaces", shown(location))
            files[name] = InputFile(location, name, size, Spooled(spool, start, size))
    except (*READ_ERRORS, tarfile.TarError, zipfile.BadZipFile, UnicodeError) as error:
        raise unreadable(f"{archive.label}, {place}", error) from error
    except RuntimeError as error:
        raise CoarsenError(
            f"{archive.label}, {place}: it is encrypted, or packed in a rare way. Unzip it first."
        ) from error
    return _without_top_folder(list(files.values()))


def _tar_entries(stream: BinaryIO) -> Iterator[tuple[str, IO[bytes] | None]]:
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_CheckedHeader, encoding="utf-8") as tar:
        while entry := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # It would keep millions.
            if not entry.isdir():
                yield entry.name, tar.extractfile(entry) if entry.isfile() else None
    while stream.read(1 << 16):  # A compressed file's checksum is tested at its very end.
        pass


def _zip_entries(stream: BinaryIO) -> Iterator[tuple[str, IO[bytes] | None]]:
    with seekable(stream) as file, zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            if not entry.is_dir():
                with archive.open(entry) as content:
                    yield entry.filename, content


def _without_top_folder(files: list[InputFile]) -> list[InputFile]:
    # macOS adds its own files beside the folder.
    tops = {file.name[: file.name.find("/") + 1] for file in files if file.name[:2] != "._"}
    if len(tops := tops - {"__MACOSX/"}) == 1:
        top = tops.pop()
        for file in files:
            file.name = file.name.removeprefix(top)
    return files
