"""Compressed and spooled bytes."""

import gzip
import io
import os
import tarfile
import tempfile

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.files.archives import members
from coarsen.files.inputs import named_file
from coarsen.files.streams import Pipe, decompressed, seekable, zstd

TEXT = b"".join(b"is disk %d full\n" % number for number in range(500))


def pack_with_long_window(content):
    """As `zstd --long=31` does from a pipe, where no known size can shrink the window."""
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 24})
    frame = bytearray(packer.compress(content) + packer.flush())
    assert frame[5] == (24 - 10) << 3
    frame[5] = (31 - 10) << 3  # Packing with such a window would take gigabytes.
    return bytes(frame)


def test_zstd_is_read_with_the_longest_window_and_in_several_frames():
    skippable = b"\x50\x2a\x4d\x18\x01\0\0\0x"
    packed = skippable + pack_with_long_window(TEXT) + zstd.compress(b"end\n")
    assert decompressed(io.BytesIO(packed)).read() == TEXT + b"end\n"


@pytest.mark.parametrize("kept", [5, 40, -1])
def test_a_truncated_zstd_file_is_refused(tmp_path, kept):
    (tmp_path / "a.zst").write_bytes(pack_with_long_window(TEXT)[:kept])
    file = named_file(str(tmp_path / "a.zst"))
    with pytest.raises(CoarsenError, match="truncated or damaged"), file.opened() as stream:
        decompressed(stream).read()


def test_input_that_waits_on_the_disk_has_no_name_for_a_kill_to_leave(
    web, tmp_path, cache, monkeypatch
):
    folder, address = web
    (folder / "a.txt.gz").write_bytes(gzip.compress(TEXT))
    with tarfile.open(folder / "a.tar", "w") as archive:
        archive.add(folder / "a.txt.gz", "a.txt.gz")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    download = named_file(f"{address}/a.tar")
    [member] = members(download, download.open(), Report(), bool, is_zip=False)
    pipe = Pipe(io.BytesIO(TEXT * 200), keeps_all=True)
    with seekable(decompressed(member.open())) as copy:
        assert pipe.open().read() == TEXT * 200
        assert copy.seek(0, os.SEEK_END) == len(TEXT)
        assert not [*tmp_path.iterdir(), *cache.iterdir()]
