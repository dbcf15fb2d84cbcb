"""Find the dialogues that copy an earlier one. Workers make keys, and the driver compares them.

A dictionary would take over ten times as much. The entries lie in a few sorted runs, each much
shorter than the one before, so that adding a batch seldom moves a long one.

A dialogue's keys are some *buckets* and a *summary*. Each bucket belongs to the first original that
has it. A new dialogue is compared with the owners of its buckets alone, by their summaries, and
copies the earliest that matches. That depends on the order of the dialogues, not on their batches.

For exact copies the one bucket is the hash of all the tokens. For near copies each of twelve is the
hash of three minima of the sketch, which similar dialogues are likely to share.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from coarsen.cleaning.sketches import MINIMA, HashedWords, Words, hash_texts, mix
from coarsen.core.messages import SYSTEM, Messages
from coarsen.core.ragged import Bools, Ints

ABSENT = -1
_RUN_RATIO = 8


class KeyIndex:
    def __init__(self) -> None:
        self._runs: list[tuple[Ints, Ints]] = []

    def find(self, keys: Ints) -> Ints:
        """The number of each key, or ABSENT."""
        order = np.argsort(keys)  # A search for rising keys stays in the processor's cache.
        rising, found = keys[order], np.full(len(keys), ABSENT)
        for run, numbers in self._runs:
            places = np.minimum(run.searchsorted(rising), len(run) - 1)
            is_there = run[places] == rising
            found[order[is_there]] = numbers[places[is_there]]
        return found

    def add(self, keys: Ints, numbers: Ints) -> None:
        """Take in keys that are absent so far. One that comes twice keeps its first number."""
        if not len(keys):
            return
        keys, firsts = np.unique(keys, return_index=True)
        numbers = numbers[firsts].astype(np.uint32)
        while self._runs and len(self._runs[-1][0]) < _RUN_RATIO * len(keys):
            old_keys, old_numbers = self._runs.pop()
            places = old_keys.searchsorted(keys)
            keys = np.insert(old_keys, places, keys)
            numbers = np.insert(old_numbers, places, numbers)
        self._runs.append((keys, numbers))


__all__ = ["ORIGINAL", "REASONS", "Keys", "Originals", "Words", "keys_of", "keys_of_words"]

REASONS = {"exact": "exact duplicates", "near": "near duplicates"}
ORIGINAL = -1

Keys: TypeAlias = NDArray[np.uint64]
"""One row a dialogue. The number of columns follows from the kind alone."""
Records: TypeAlias = NDArray[Any]

_BANDS = 12
_LEAST_SHARED = 0.5
_LEAST_OF_POSSIBLE = 0.75
"""Of the share that two dialogues would have in common if the longer held all of the shorter."""

_CHAIN = [("thread", "<u4"), ("leaf", "<u4")]
_SKETCH = [("runs", "<u8"), ("minima", "u1", MINIMA)]
# A data set stores these rows for --append, so a change here is a change of its format.
_ROWS = {
    "exact": np.dtype([("buckets", "<u8", (1,)), ("summary", _CHAIN)]),
    "near": np.dtype([("buckets", "<u4", (_BANDS,)), ("summary", [*_CHAIN, *_SKETCH])]),
}


def keys_of(kind: str, words: Words, messages: Messages) -> Keys:
    """Return the keys of dialogues whose tokens are `words`. None depends on another dialogue."""
    keys = keys_of_words(kind, words, messages.values("role"))
    lasts = messages.take(messages.offsets[1:] - 1)
    is_chain, summary = ~lasts.is_null("root"), keys.view(_ROWS[kind])["summary"]
    chains = lasts.where(is_chain)
    # A chain differs from the others of its thread in its last message's id, or else in its text.
    leaves = pc.coalesce(chains["message_id"], chains["text"]).to_pylist()
    summary["thread"][is_chain, 0] = hash_texts(chains.values("root")) | 1
    summary["leaf"][is_chain, 0] = hash_texts(leaves)
    return keys


def keys_of_words(kind: str, words: Words, roles: Iterable[str | None]) -> Keys:
    """The keys of dialogues that are in no thread.

    Sketches pass over the system's utterances, since one long prompt would make near copies of all
    the chats that share it.
    """
    hashed, rows = HashedWords(words), np.zeros(len(words.dialogues) - 1, _ROWS[kind])
    if kind == "exact":
        rows["buckets"][:, 0] = hashed.whole()
    else:
        prompts = [number for number, role in enumerate(roles) if role == SYSTEM]
        minima, rows["summary"]["runs"] = hashed.sketches(prompts)
        mixed = mix(minima.astype(np.uint64))
        rows["summary"]["minima"] = mixed  # One byte of each is enough to tell whether two agree.
        first, second, third = np.split(mixed[:, : 3 * _BANDS], 3, axis=1)
        rows["buckets"] = mix(mix(first + mix(second)) + third)
    return rows.view("<u8").reshape(len(rows), rows.itemsize // 8)


class Originals:
    """The dialogues seen so far, numbered from 0 in the order given, copies included."""

    def __init__(self, kind: str) -> None:
        self._kind, self._row = kind, _ROWS[kind]
        self._indexes = [KeyIndex() for _ in range(self._row["buckets"].shape[0])]
        self._summaries = bytearray()  # Unlike an array, it grows without a second copy.

    def add(self, keys: Keys) -> Ints:
        """For each dialogue, the number of the original that it copies, or ORIGINAL."""
        rows, first = self._rows(keys), self._store(keys)
        owners = self._owners(rows)
        originals = self._earliest_matches(rows["summary"], owners)
        is_free = (owners == ABSENT) & (originals == ORIGINAL)[:, None]
        self._compare_in_batch(rows, first, is_free, originals)
        self._claim(rows, first, is_free & (originals == ORIGINAL)[:, None])
        return originals

    def remember(self, keys: Keys) -> None:
        """Take all of these as originals, as those of a data set that is appended to."""
        rows = self._rows(keys)
        self._claim(rows, self._store(keys), self._owners(rows) == ABSENT)

    def find(self, keys: Keys) -> Ints:
        """Like `add`, but these are neither compared with each other nor remembered."""
        rows = self._rows(keys)
        return self._earliest_matches(rows["summary"], self._owners(rows))

    def _rows(self, keys: Keys) -> Records:
        return np.ascontiguousarray(keys, "<u8").view(self._row).reshape(-1)

    def _store(self, keys: Keys) -> int:
        """Keep the summaries, and give the first one's number."""
        first = len(self._summaries) // self._row["summary"].itemsize
        self._summaries += self._rows(keys)["summary"].tobytes()
        return first

    def _owners(self, rows: Records) -> Ints:
        bands = zip(self._indexes, rows["buckets"].T, strict=True)
        return np.stack([index.find(buckets) for index, buckets in bands], axis=1)

    def _claim(self, rows: Records, first: int, is_claimed: Bools) -> None:
        for band, index in enumerate(self._indexes):
            places = np.flatnonzero(is_claimed[:, band])
            index.add(rows["buckets"][places, band], first + places)

    def _earliest_matches(self, summaries: Records, owners: Ints) -> Ints:
        places, bands = np.nonzero(owners != ABSENT)
        candidates = owners[places, bands]
        is_match = self._are_copies(summaries[places], candidates)
        none = np.iinfo(np.int64).max
        earliest = np.full(len(owners), none)
        np.minimum.at(earliest, places[is_match], candidates[is_match])
        return np.where(earliest == none, ORIGINAL, earliest)

    def _compare_in_batch(self, rows: Records, first: int, is_free: Bools, originals: Ints) -> None:
        """Go one by one through the few dialogues that want the same free bucket as another."""
        is_contested = is_free & np.stack(list(map(_is_repeated, rows["buckets"].T)), axis=1)
        owners: dict[tuple[int, int], int] = {}
        for place in np.flatnonzero(is_contested.any(axis=1)).tolist():
            bands = np.flatnonzero(is_contested[place])
            wanted = list(zip(bands.tolist(), rows["buckets"][place, bands].tolist(), strict=True))
            if rivals := sorted({owners[bucket] for bucket in wanted if bucket in owners}):
                is_match = self._are_copies(rows["summary"][place : place + 1], np.array(rivals))
                if is_match.any():
                    originals[place] = rivals[is_match.argmax()]
                    continue
            for bucket in wanted:
                owners.setdefault(bucket, first + place)

    def _are_copies(self, new: Records, numbers: Ints) -> Bools:
        old = np.frombuffer(self._summaries, self._row["summary"])[numbers]
        is_copy: Bools = (new["thread"] != old["thread"]) | (new["leaf"] == old["leaf"])
        if self._kind == "near":
            shared = (new["minima"] == old["minima"]).sum(axis=1) / MINIMA
            possible = np.minimum(new["runs"], old["runs"]) / np.maximum(new["runs"], old["runs"])
            is_copy &= shared >= np.maximum(_LEAST_SHARED, _LEAST_OF_POSSIBLE * possible)
        return is_copy


def _is_repeated(values: Ints) -> Bools:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[places] > 1
