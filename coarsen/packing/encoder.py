"""Text to a model's ids: exactly its tokenizer's ids, but with most of them remembered.

A tokenizer never joins text across a special token. So a chat is cut into chunks before those, and
the template's own chunks are encoded only once. The common byte-level tokenizers never join a word
to the space after it either, so for them each distinct word is encoded only once.

Ids are held as the bytes of 32-bit numbers, which are quick to join and to compare.
"""

import json
import re
import secrets
from array import array
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable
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
# A byte-level tokenizer writes these bytes as themselves, and the others from U+0100 on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = dict(enumerate(sorted(set(range(0x100)) - set(_PRINTABLE)), 0x100))
_ONE_BYTE = re.compile("<0x([0-9A-F]{2})>")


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
        self._before_special = re.compile(f"(?={any_of(_list_clean_cuts(tokenizer, sample))})")
        self._words = _Cache(lambda word: self._encode_whole(" " + word), 64, 300_000)
        self._first_words = _Cache(self._encode_whole, 64, 100_000)
        encode = self._encode_by_words if _keeps_words_apart(tokenizer) else self._encode_whole
        self.ids_of = _Cache(encode, 2000, 10_000).__getitem__

    def encode(self, text: str) -> "Encoded":
        return Encoded(self, self._before_special.split(text))

    def spell_vocabulary(self, size: int) -> list[bytes]:
        """Return each id's text in UTF-8."""
        tokenizer = self.tokenizer
        # A decoder treats a text's first token apart, as by dropping its space.
        opening = tokenizer.encode("a", add_special_tokens=False).ids
        skipped = len(tokenizer.decode(opening, False))
        texts = (tokenizer.decode([*opening, id_], False)[skipped:] for id_ in range(size))
        return [_as_bytes(text, tokenizer.id_to_token(id_)) for id_, text in enumerate(texts)]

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


class Aliases:
    """Keeps a message that spells a special token as text.

    In a copy of the tokenizer, every special token keeps its id and gets a random name. The
    messages go through the template with those names in the place of what they spell. Then names
    and spellings are swapped, so that the copy knows only the template's own special tokens.
    """

    def __init__(self, special_tokens: Collection[str]) -> None:
        salt = secrets.token_hex(8)
        self._names = {token: f"<coarsen{n}x{salt}>" for n, token in enumerate(special_tokens)}
        self._swapped = self._names | {name: token for token, name in self._names.items()}
        self._either = re.compile(any_of(self._swapped))
        self.pattern = re.compile(any_of(special_tokens))

    def rename_in_tokenizer(self, saved: str) -> str:
        """Return the copy of a tokenizer, both in JSON."""
        tokenizer = json.loads(saved)
        for token in tokenizer["added_tokens"]:
            token["content"] = self._rename(token["content"])
        model = tokenizer["model"]
        if isinstance(model["vocab"], dict):
            model["vocab"] = {self._rename(token): id_ for token, id_ in model["vocab"].items()}
        else:
            model["vocab"] = [(self._rename(token), score) for token, score in model["vocab"]]
        if model.get("unk_token"):
            model["unk_token"] = self._rename(model["unk_token"])
        if "merges" in model:
            model["merges"] = list(filter(self._is_ordinary, model["merges"]))
        return json.dumps(tokenizer)

    def hide(self, value: Any) -> Any:
        """Rename the special tokens in a text, or in every text within JSON's lists and objects."""
        if isinstance(value, dict):
            return {self.hide(key): self.hide(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.hide, value))
        is_text = isinstance(value, str)
        return self.pattern.sub(lambda match: self._names[match[0]], value) if is_text else value

    def swap(self, text: str) -> tuple[str, Callable[[int], int]]:
        """Return the text for the tokenizer's copy, and a function that says where a place went."""
        matches = list(self._either.finditer(text))
        ends = [match.end() for match in matches]
        shifts = [0, *accumulate(len(self._swapped[m[0]]) - len(m[0]) for m in matches)]
        swapped = self._either.sub(lambda match: self._swapped[match[0]], text)

        def move(position: int) -> int:
            number = bisect_right(ends, position)
            if number < len(matches):  # A place inside a token is the token's start.
                position = min(position, matches[number].start())
            return position + shifts[number]

        return swapped, move

    def _rename(self, token: str) -> str:
        return self._names.get(token, token)

    def _is_ordinary(self, merge: Any) -> bool:
        return self._names.keys().isdisjoint([*merge, "".join(merge)])


def any_of(texts: Iterable[str]) -> str:
    """Return a pattern for any of these texts, the longest first. For none, it matches nothing."""
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"


def _list_clean_cuts(tokenizer: Any, sample: str) -> list[str]:
    """List the added tokens in the sample that match the same whatever stands before them."""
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
    if any(step["type"] != "NFC" for step in _list_steps(tokenizer.normalizer, "normalizers")):
        return False
    steps = _list_steps(tokenizer.pre_tokenizer, "pretokenizers")
    match [step for step in steps if step["type"] != "Digits"]:
        case [{"type": "ByteLevel", "add_prefix_space": False, "use_regex": True}]:
            return True
        case [
            {"type": "Split", "behavior": "Isolated", "pattern": {"Regex": pattern}},
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False},
        ]:
            return pattern in _WORD_PATTERNS
    return False


def _list_steps(component: Any, key: str) -> list[dict[str, Any]]:
    """List the settings of a normalizer's or pre-tokenizer's steps."""
    if component is None:
        return []
    settings = json.loads(component.__getstate__())
    return list(settings.get(key, [settings]))


def _as_bytes(text: str, token: str) -> bytes:
    """Return a token's bytes. Part of a character decodes to U+FFFD, so then its name tells."""
    if "\ufffd" not in text or "\ufffd" in token:
        return text.encode()
    if match := _ONE_BYTE.fullmatch(token):
        return bytes.fromhex(match[1])
    return token.translate(_BYTE_OF).encode("latin-1", "replace")
