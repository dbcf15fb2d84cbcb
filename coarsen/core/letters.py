"""Look at a whole column of texts as one array of UTF-8 bytes, with no string made for each."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coarsen.core.ragged import Ints, offsets_of

Letters: TypeAlias = NDArray[np.uint8]

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
"""What `str.split` and `str.strip` take for white space."""
SPACE = ord(" ")
_PADDING = np.full(32, SPACE, np.uint8)
_OPENS_SPACE = np.bincount([space.encode()[0] for space in SPACES], minlength=256) > 0
_SPACES_BY_WIDTH = {
    width: [int.from_bytes(code) for code in map(str.encode, SPACES) if len(code) == width]
    for width in (1, 2, 3)
}


def to_bytes(texts: Sequence[str]) -> pa.Array:
    """Return the texts as a column of UTF-8. Unlike strings, it can hold a lone surrogate."""
    try:
        return pa.array(texts, pa.large_binary())
    except UnicodeError:
        return pa.array([text.encode(errors="surrogatepass") for text in texts], pa.large_binary())


def join_letters(texts: pa.Array) -> tuple[Letters, Ints]:
    """Return the texts with a space before each and many after the last, and where those start."""
    whole = pa.LargeListArray.from_arrays([0, len(texts)], texts.cast(pa.large_binary()))
    joined = pc.binary_join(whole, pa.scalar(b" ", pa.large_binary()))[0].as_buffer()
    letters = np.concatenate((_PADDING[:1], np.frombuffer(joined, np.uint8), _PADDING))
    return letters, offsets_of(pc.binary_length(texts).to_numpy() + 1)


def make_spaces_plain(letters: Letters) -> None:
    """Put a plain space in the place of each byte of other white space."""
    places = np.flatnonzero(letters.view(np.int8) < SPACE)  # Controls, and all beyond ASCII.
    places = places[_OPENS_SPACE[letters[places]]]
    codes = np.zeros_like(places)
    for width, spaces in _SPACES_BY_WIDTH.items():
        codes = codes << 8 | letters[places + width - 1]
        letters[places[np.isin(codes, spaces, kind="sort"), None] + np.arange(width)] = SPACE


def take_bytes(letters: Letters, starts: Ints, width: int) -> NDArray[np.bytes_]:
    """Return the bytes from each start, up to a width that the padding allows."""
    windows = np.ndarray(len(letters) - width + 1, f"V{width}", letters, strides=(1,))
    return windows[starts].view(f"S{width}")


def rewrite_texts(
    texts: pa.Array, signs: bytes, rewrite: Callable[[list[str]], Sequence[str]]
) -> pa.Array:
    """Return a column of strings as bytes, with those rewritten that hold any of the signs."""
    texts = texts.cast(pa.large_string())
    offsets = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset :][: len(texts) + 1]
    letters = np.frombuffer(texts.buffers()[2], np.uint8)[offsets[0] : offsets[-1]]
    has_sign = np.zeros(len(texts), bool)
    for sign in signs:
        places = np.flatnonzero(letters == sign) + offsets[0]
        has_sign[offsets.searchsorted(places, "right") - 1] = True
    rewritten = to_bytes(rewrite(texts.filter(has_sign).to_pylist()))
    return pc.replace_with_mask(texts.cast(pa.large_binary()), has_sign, rewritten)
