"""Save each id's text, so that a packed folder can be read by people without its tokenizer."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from coarsen.core.ragged import offsets_of
from coarsen.packing.parts import save_array
from coarsen.store.packed import SPELLING_BYTES, SPELLING_OFFSETS

# A byte-level tokenizer writes these bytes as themselves, and the others from U+0100 on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = dict(enumerate(sorted(set(range(0x100)) - set(_PRINTABLE)), 0x100))
_ONE_BYTE = re.compile("<0x([0-9A-F]{2})>")


def write_spelling(tokenizer: Any, vocabulary: int, folder: Path) -> None:
    # A decoder treats a text's first token apart, as by dropping its space.
    opening = tokenizer.encode("a", add_special_tokens=False).ids
    skipped = len(tokenizer.decode(opening, False))
    texts = (tokenizer.decode([*opening, id_], False)[skipped:] for id_ in range(vocabulary))
    spelt = [_as_bytes(text, tokenizer.id_to_token(id_)) for id_, text in enumerate(texts)]
    save_array(folder / SPELLING_BYTES, np.frombuffer(b"".join(spelt), np.uint8))
    save_array(folder / SPELLING_OFFSETS, offsets_of([*map(len, spelt)]).astype("<i8"))


def _as_bytes(text: str, token: str) -> bytes:
    """A token that is part of a character decodes to U+FFFD, so its bytes come from its name."""
    if "\ufffd" not in text or "\ufffd" in token:
        return text.encode()
    if match := _ONE_BYTE.fullmatch(token):
        return bytes.fromhex(match[1])
    return token.translate(_BYTE_OF).encode("latin-1", "replace")
