"""Read the members of a tar or zip archive, without a file on disk for each.

They are copied into one temporary file, so that they can be read in a folder's order.
"""

import io
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from posixpath import basename, normpath
from typing import IO, BinaryIO, Self

from coarsen.core.errors import CoarsenError
from coarsen.core.report import STRAY_FILES, Report
from coarsen.core.terminal import shown
from coarsen.files.inputs import InputFile
from coarsen.files.streams import READ_ERRORS, Spool, seekable, unreadable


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
    """Return an archive's files, named as when unpacked, but without a top folder that holds all.

    A member whose name fails `is_data`, such as a video, is listed as empty and not copied.
    """
    spool, place = Spool(), "at its start"
    files: dict[str, InputFile] = {}
    try:
        for name, content in _read_zip(stream) if is_zip else _read_tar(stream):
            place = f"at or after {shown(name)}"
            name = normpath(f"/{name}").lstrip("/")
            location = f"{archive.location}/{name}"
            if content is None:
                report.leave_out(STRAY_FILES, f"{shown(location)} (a link or a device)")
                continue
            is_wanted = is_data(InputFile(location, basename(name), 0, io.BytesIO))
            copy = spool.add(content if is_wanted else io.BytesIO())
            if name in files:
                report.leave_out("files that a later copy replaces", shown(location))
            files[name] = InputFile(location, name, copy.size, copy)
    except (*READ_ERRORS, tarfile.TarError, zipfile.BadZipFile, ValueError) as error:
        raise unreadable(f"{archive.label}, {place}", error) from error
    except RuntimeError as error:
        raise CoarsenError(
            f"{archive.label}, {place}: it is encrypted, or packed in a rare way. Unzip it first."
        ) from error
    return _drop_top_folder(list(files.values()))


def _read_tar(stream: BinaryIO) -> Iterator[tuple[str, IO[bytes] | None]]:
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_CheckedHeader, encoding="utf-8") as tar:
        while entry := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # It would keep millions.
            if not entry.isdir():
                yield entry.name, tar.extractfile(entry) if entry.isfile() else None
    while stream.read(1 << 16):  # A compressed file's checksum is tested at its very end.
        pass


def _read_zip(stream: BinaryIO) -> Iterator[tuple[str, IO[bytes] | None]]:
    with seekable(stream) as file, zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            if not entry.is_dir():
                with archive.open(entry) as content:
                    yield entry.filename, content


def _drop_top_folder(files: list[InputFile]) -> list[InputFile]:
    # macOS adds its own files beside the folder.
    tops = {file.name[: file.name.find("/") + 1] for file in files if file.name[:2] != "._"}
    if len(tops := tops - {"__MACOSX/"}) == 1:
        top = tops.pop()
        for file in files:
            file.name = file.name.removeprefix(top)
    return files
