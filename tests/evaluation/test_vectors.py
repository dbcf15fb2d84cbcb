import gzip
import struct

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.evaluation.vectors import read_vectors

GLOVE = "disk 1 -2.5 0.0\ncafé 0.25 1e1 -0.5\nother 1 1 1\n".encode()
# The first float's bytes are "7\n ?": a digit, a line end and a space.
TRICKY = struct.unpack("<f", b"7\n ?")[0]


def binary(separator=b"\n", first=1.0):
    rows = {"disk": (first, -2.5, 0), "café": (0.25, 10, -0.5), "other": (1, 1, 1)}
    records = (f"{word} ".encode() + struct.pack("<3f", *row) for word, row in rows.items())
    return b"3 3\n" + b"".join(record + separator for record in records)


def read(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    vectors = read_vectors(tmp_path / "vectors", ["disk", "café", "absent"]).vectors
    return {word: vector.tolist() for word, vector in vectors.items()}


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        GLOVE + b". . . 0.1 0.2 0.3\ndisk 9 9 9\n\n",
        b"\xef\xbb\xbf3 3\r\n" + GLOVE.replace(b"\n", b" \r\n"),
        GLOVE.replace(b" ", b"\t").rstrip(),
        binary(),
        binary(separator=b""),
        gzip.compress(binary()),
    ],
)
def test_every_form_gives_the_wanted_vectors(tmp_path, content):
    assert read(tmp_path, content) == {"disk": [1, -2.5, 0], "café": [0.25, 10, -0.5]}


def test_floats_that_look_like_text_are_still_floats(tmp_path):
    assert read(tmp_path, binary(first=TRICKY))["disk"] == [TRICKY, -2.5, 0]


def test_a_binary_file_longer_than_one_read(tmp_path):
    filler = b"".join(b"w%d " % number + bytes(12) for number in range(9000))
    assert read(tmp_path, b"9003 3\n" + filler + binary()[4:])["café"] == [0.25, 10, -0.5]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "line 1 is neither"),
        (b"just some words\n", "line 1 is neither"),
        (GLOVE + b"short 1 2\n", "line 4 has 2 numbers instead of 3"),
        (GLOVE + b"long 0.1 0.2 0.3 0.4\n", "line 4 has 4 numbers instead of 3"),
        (GLOVE.replace(b"0.25", b"nan"), "'café' holds something that is not a number"),
        (GLOVE.replace(b"2.5", b"2,5"), "'disk' holds something that is not a number"),
        (b"4 3\n" + GLOVE, "promises 4 vectors, and there are 3"),
        (b"3 99999999999\n", "dimensions"),
        (binary()[:-5], "cut short"),
        (gzip.compress(GLOVE)[:-12], "ended before"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, cause):
    with pytest.raises(CoarsenError, match=cause):
        read(tmp_path, content)
