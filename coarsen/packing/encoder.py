"""Text to a model's ids: exactly its tokenizer's ids, but with most of them remembered.

A tokenizer never joins text across a special token. So a chat is cut into chunks before those, and
the template's own chunks are encoded only once. The common byte-level tokenizers never join a word
to the space after it either, so for them each distinct word is encoded only once.

Ids are held as the bytes of 32-bit numbers, which are quick to join and to compare.
"""

import json
import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any

ID_BYTES = 4
_SPACE_AFTER_WORD = re.compile(r" (?<=[\w!-~] )")
# No match of these runs from a word into a space. Llama 3 has the first, and Qwen the second.
_WORD_PATTERNS = [
    rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{digits}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    for digits in (r"\p{N}{1,3}", r"\p{N}")
]


class _Cache(dict[str, bytes]):
    """Remembers the ids of short texts, and forgets them all when it is full."""

    def __init__(self, encode: Callable[[str], bytes], longest: int, most: int) -> None:
        self._encode, self._longest, self._most = encode, longest, most

    def __missing__(self, text: str) -> bytes:
        ids = self._encode(text)
        if len(text) <= self._longest:
            if len(self) >= self._most:
                self.clear()
            self[text] = ids
        return ids


class Encoder:
    def __init__(self, tokenizer: Any, sample: str) -> None:
        """`sample` is a written chat, which shows the special tokens that the template uses."""
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.post_processor = None  # It would only trim the offsets.
        self.tokenizer = tokenizer
        self._before_special = re.compile(f"(?={any_of(_clean_cuts(tokenizer, sample))})")
        self._words = _Cache(lambda word: self._encode_whole(" " + word), 64, 300_000)
        self._first_words = _Cache(self._encode_whole, 64, 100_000)
        encode = self._encode_by_words if _keeps_words_apart(tokenizer) else self._encode_whole
        self.ids_of = _Cache(encode, 2000, 10_000).__getitem__

    def encode(self, text: str) -> "Encoded":
        return Encoded(self, self._before_special.split(text))

    def _encode_by_words(self, text: str) -> bytes:
        first, *words = _SPACE_AFTER_WORD.split(text)
        return self._first_words[first] + b"".join(map(self._words.__getitem__, words))

    def _encode_whole(self, text: str) -> bytes:
        return array("i", self.tokenizer.encode(text, add_special_tokens=False).ids).tobytes()


class Encoded:
    """A text's ids, and which of them lies at a given character."""

    def __init__(self, encoder: Encoder, chunks: list[str]) -> None:
        self._encoder, self._chunks = encoder, chunks
        self._chunk_ids = list(map(encoder.ids_of, chunks))
        self._characters_before = [0, *accumulate(map(len, chunks[:-1]))]
        self._bytes_before = [0, *accumulate(map(len, self._chunk_ids))]
        self.ids = b"".join(self._chunk_ids)

    def __len__(self) -> int:
        return len(self.ids) // ID_BYTES

    def tokens_before(self, position: int, *, is_end: bool = False) -> int:
        """Count the tokens before a character. One that lies across it counts if `is_end`."""
        number = bisect_right(self._characters_before, position) - 1
        chunk, before = self._chunks[number], self._bytes_before[number] // ID_BYTES
        head = chunk[: position - self._characters_before[number]]
        # Nearly always the head's own ids open the chunk, which spares the slow offsets.
        if self._chunk_ids[number].startswith(ids := self._encoder.ids_of(head)):
            return before + len(ids) // ID_BYTES
        offsets = self._encoder.tokenizer.encode(chunk, add_special_tokens=False).offsets
        return before + sum(a < len(head) if is_end else b <= len(head) for a, b in offsets)


def any_of(texts: Iterable[str]) -> str:
    """A pattern for any of these texts, the longest first. For none, it matches nothing."""
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"


def _clean_cuts(tokenizer: Any, sample: str) -> list[str]:
    """The added tokens in the sample that match the same whatever stands before them."""
    added = tokenizer.get_added_tokens_decoder().values()
    return [
        token.content
        for token in added
        if token.content in sample
        and (token.special or re.fullmatch(r"<\S+>", token.content))
        and not (token.lstrip or token.single_word or (token.normalized and tokenizer.normalizer))
        and sum(token.content in other.content for other in added) == 1
    ]


def _keeps_words_apart(tokenizer: Any) -> bool:
    added = tokenizer.get_added_tokens_decoder().values()
    if any(token.rstrip or _SPACE_AFTER_WORD.search(token.content) for token in added):
        return False
    if any(step["type"] != "NFC" for step in _steps(tokenizer.normalizer, "normalizers")):
        return False
    steps = _steps(tokenizer.pre_tokenizer, "pretokenizers")
    match [step for step in steps if step["type"] != "Digits"]:
        case [{"type": "ByteLevel", "add_prefix_space": False, "use_regex": True}]:
            return True
        case [
            {"type": "Split", "behavior": "Isolated", "pattern": {"Regex": pattern}},
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False},
        ]:
            return pattern in _WORD_PATTERNS
    return False


def _steps(component: Any, key: str) -> list[dict[str, Any]]:
    """The settings of a normalizer's or pre-tokenizer's steps."""
    if component is None:
        return []
    settings = json.loads(component.__getstate__())
    return list(settings.get(key, [settings]))
