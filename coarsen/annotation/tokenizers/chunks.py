"""Number the white-space chunks of many texts, without making a string of each."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coarsen.annotation.tokenizers.word_table import WordTable
from coarsen.core.ragged import Ints, offsets_of, ranges

_ASCII_SPACES = bytes(byte for byte in range(128) if chr(byte).isspace())
_AS_PLAIN_SPACE = bytes.maketrans(_ASCII_SPACES, b" " * len(_ASCII_SPACES))

_KEY_BYTES = 16
_MASKS_BY_LENGTH = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * 255).view(np.int64)
_MIXERS = np.int64(0x1E3779B97F4A7C15), np.int64(0x51342543DE82EF95)
_SLOT = np.dtype([("low", np.int64), ("high", np.int64), ("id", np.intp)])
_SLOT_BITS = 20


class ChunkTable(WordTable):
    """Most chunks are short and were seen lately, so their own bytes can find them in an array."""

    def __init__(self) -> None:
        super().__init__()
        self._recent = np.zeros(1 << _SLOT_BITS, _SLOT)

    def encode_texts(self, texts: Sequence[str]) -> tuple[Ints, Ints]:
        """The ids of every `text.split()` end to end, with offsets."""
        letters, text_starts = _joined(texts)
        is_space = letters == ord(" ")
        edges = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        starts, lengths = edges[::2], edges[1::2] - edges[::2]

        low, high = _keys(letters, starts, lengths).T
        slots = (low * _MIXERS[0] + high * _MIXERS[1]) >> 64 - _SLOT_BITS
        found = self._recent.take(slots)
        missed = np.flatnonzero((found["low"] != low) | (found["high"] != high))
        spelled = letters[ranges(starts[missed], lengths[missed] + 1)].tobytes()
        found["id"][missed] = self.encode(spelled.decode(errors="surrogatepass").split())

        # Longer chunks can share a key, so they are never remembered.
        short = missed[lengths[missed] < _KEY_BYTES]
        found["low"][short], found["high"][short] = low[short], high[short]
        self._recent.put(slots[short], found.take(short))
        return found["id"].copy(), starts.searchsorted(text_starts)


def _joined(texts: Sequence[str]) -> tuple[NDArray[np.uint8], Ints]:
    """The texts as UTF-8 between plain spaces, and the space before each."""
    spelled = [text if text.isascii() else _as_bytes(text) for text in texts]
    joined = " ".join(["", *spelled, " " * _KEY_BYTES]).encode("latin-1").translate(_AS_PLAIN_SPACE)
    lengths = np.fromiter(map(len, spelled), np.intp, len(spelled))
    return np.frombuffer(joined, np.uint8), offsets_of(lengths + 1)


def _as_bytes(text: str) -> str:
    """One character for each byte of its UTF-8, so that all texts can be encoded in one call."""
    return " ".join(text.split()).encode(errors="surrogatepass").decode("latin-1")


def _keys(letters: NDArray[np.uint8], starts: Ints, lengths: Ints) -> NDArray[np.int64]:
    """Each chunk's first bytes, inverted. UTF-8 has no 0xFF, so a zero can only be padding."""
    windows = np.ndarray(len(letters) - _KEY_BYTES + 1, f"V{_KEY_BYTES}", letters, strides=(1,))
    halves = windows[starts].view(np.int64).reshape(-1, 2)
    keys: NDArray[np.int64] = ~halves & _MASKS_BY_LENGTH.take(lengths, axis=0, mode="clip")
    return keys
