"""Find the dialogues that copy an earlier one. Workers make keys, and the driver compares them.

A dialogue's keys are some *buckets* and a *summary*. Each bucket belongs to the first original that
has it. A new dialogue is compared with the owners of its buckets alone, by their summaries, and
copies the earliest that matches. That depends on the order of the dialogues, not on their batches.

For exact copies the one bucket is the hash of all that was said. For near copies, twelve are hashes
of three minima, which similar dialogues are likely to share. Chats with one long instruction all
share those, so others come from the answers' minima, the first exchange, and all the words.
"""

import json
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from coarsen.cleaning.sketches import HashedWords, Hashes, Words, hash_lists, hash_texts, mix
from coarsen.core.messages import ASSISTANT, SYSTEM, Messages
from coarsen.core.ragged import Bools, Ints, offsets_of

__all__ = ["KEYS_VERSION", "ORIGINAL", "REASONS", "Keys", "Originals", "Words", "keys_of"]

REASONS = {"exact": "exact duplicates", "near": "near duplicates"}
ORIGINAL = ABSENT = -1

Keys: TypeAlias = NDArray[np.uint64]
"""One row a dialogue. The number of columns follows from the kind alone."""
Records: TypeAlias = NDArray[Any]

KEYS_VERSION = 2
"""A data set stores its keys for --append. Raise this when their layout or meaning changes."""
_BANDS, _ANSWER_BANDS = 12, 3
_MINIMA = 3 * _BANDS
_CHAIN = [("thread", "<u4"), ("leaf", "<u4")]
_SKETCH = [
    ("minima", "u1", _MINIMA),  # One byte of each is enough to tell whether two agree.
    ("pairs", "u1", 64),
    ("asked", "u1", 32),  # The pairs outside the answers.
    *((name, "<u4") for name in ("messages", "words", "answer_words")),
    *((name, "<u4") for name in ("details", "workings", "system")),
    # Bloom filters of the messages' hashes, which show whether one dialogue has all of another's.
    ("word_bits", "<u8", (2,)),
    ("detail_bits", "<u8", (1,)),
]
_ROWS = {
    "exact": np.dtype([("buckets", "<u8", (1,)), ("summary", _CHAIN)]),
    "near": np.dtype(
        [("buckets", "<u4", (_BANDS + _ANSWER_BANDS + 2,)), ("summary", [*_CHAIN, *_SKETCH])]
    ),
}
_IS_CHAIN, _IS_RANKED = 1, 2

_LEAST_SHARED_MINIMA = 12
_SHORT_ANSWER = 20
"""In words. With a shorter answer, such as a label, any changed word may make a new example."""
_WORDS_FOR_A_PAIR = 10
"""An answer may lose one pair for so many words. A changed word loses two, and adds two."""
_WORDS_FOR_A_TYPO = 40
"""In the questions, which may have one changed word each at most."""
_PAIRS_OF_A_WORD = 4
_PAIRS_THAT_HIDE = 32
_RUN_RATIO = 8


def keys_of(kind: str, words: Words, messages: Messages) -> Keys:
    """Return the keys of dialogues whose tokens are `words`. None depends on another dialogue."""
    hashed, rows = HashedWords(words), np.zeros(messages.dialogue_count, _ROWS[kind])
    tokens = hash_lists(hashed.hash_tokens(), messages.offsets)
    workings, tools = (
        _hash_columns(messages, "reasoning", "tool_calls"),
        _hash_columns(messages, "tools"),
    )
    whole = mix(mix(tokens) + workings) + tools
    _mark_chains(rows["summary"], messages, whole)
    if kind == "exact":
        rows["buckets"][:, 0] = whole
    else:
        _sketch(rows, hashed, messages, tokens, workings, tools)
    return rows.view("<u8").reshape(len(rows), rows.itemsize // 8)


def _mark_chains(summaries: Records, messages: Messages, whole: Hashes) -> None:
    """Note each chain's thread, and what tells it from the thread's other chains."""
    lasts = messages.take(messages.offsets[1:] - 1)
    is_chain = ~lasts.is_null("root")
    chains = lasts.where(is_chain)
    threads = hash_texts(map("{}\n{}".format, chains.values("group"), chains.values("root")))
    is_ranked = np.logical_or.reduceat(~messages.is_null("rank"), messages.offsets[:-1])[is_chain]
    summaries["thread"][is_chain] = threads << 2 | (_IS_CHAIN + _IS_RANKED * is_ranked).astype("u8")
    ids = hash_texts(map(str, chains.values("message_id")))
    summaries["leaf"][is_chain] = np.where(chains.is_null("message_id"), whole[is_chain], ids)


def _sketch(
    rows: Records,
    hashed: HashedWords,
    messages: Messages,
    tokens: Hashes,
    workings: Hashes,
    tools: Hashes,
) -> None:
    """Fill in the buckets and summaries that find near copies."""
    offsets, roles = messages.offsets, np.array(messages.values("role"), object)
    is_said = roles != SYSTEM
    said = offsets_of(is_said)
    places = said[:-1] - said[offsets[messages.owners]]
    has_no_role = messages.is_null("role")
    is_answer = (roles == ASSISTANT) | (has_no_role & (messages.numbers("speaker") > 0))

    def hash_chosen(hashes: Hashes, chosen: Bools) -> Hashes:
        return hash_lists(hashes[chosen], offsets_of(chosen)[offsets])

    words, details = hashed.hash_words(), hashed.hash_details()
    summary, sizes = rows["summary"], hashed.count_words(is_said)
    summary["messages"], summary["words"] = np.diff(said[offsets]), sizes
    # Without roles it is unsure who answers, so any text that is long enough may have a typo.
    unsure = np.minimum(hashed.count_words(has_no_role), _SHORT_ANSWER)
    summary["answer_words"] = np.maximum(hashed.count_words(is_answer), unsure)
    summary["pairs"] = hashed.count_pairs(is_said, 64)
    summary["asked"] = hashed.count_pairs(is_said & ~is_answer, 32)
    summary["details"] = all_details = hash_chosen(details, is_said)
    summary["workings"] = workings
    summary["system"] = system = hash_chosen(words + mix(details), ~is_said) + tools
    summary["word_bits"] = _set_bits(words * is_said, offsets, 2)
    summary["detail_bits"] = _set_bits(details * is_said, offsets, 1)

    summary["minima"] = minima = hashed.find_minima(is_said, _MINIMA, tokens)
    first, second, third = np.split(minima, 3, axis=1)
    left, right = np.split(hashed.find_minima(is_answer, 2 * _ANSWER_BANDS, tokens), 2, axis=1)
    opening = hash_chosen(words + mix(details), is_said & (places < 2))
    everything = mix(mix(hash_chosen(words, is_said) + system) + all_details)
    buckets = [mix(first + mix(second)) + third, mix(left) + right, opening, everything]
    rows["buckets"] = mix(np.column_stack(buckets) + workings[:, None])


def _set_bits(hashes: Hashes, offsets: Ints, width: int) -> Hashes:
    """Return a Bloom filter of each list's hashes other than 0, in this many words of 64 bits."""
    bits = np.zeros((len(hashes), width), np.uint64)
    for shift in (0, 8, 16):
        places = (hashes >> shift) % (64 * width)
        bits[np.arange(len(hashes)), places // 64] |= (hashes != 0).astype(np.uint64) << places % 64
    return np.bitwise_or.reduceat(bits, offsets[:-1])


def _hash_columns(messages: Messages, *names: str) -> Hashes:
    """Return a hash of each dialogue's values in these columns, or 0 if it has none."""
    hashes = np.zeros(messages.dialogue_count, np.uint64)
    for name in filter(messages.has, names):
        is_given = ~messages.is_null(name)
        values = messages[name].drop_null().to_pylist()
        spelt = map(_without_ids, values) if name == "tool_calls" else values
        own = hash_texts("".join(value.casefold().split()) for value in spelt)
        hashes = mix(hashes) + hash_lists(own, offsets_of(is_given)[messages.offsets])
    return hashes


def _without_ids(calls: str) -> str:
    """Return calls without their ids, which are drawn anew for each copy."""
    found = json.loads(calls)
    if isinstance(found, list):
        found = [call | {"id": None} if isinstance(call, dict) else call for call in found]
    return json.dumps(found, sort_keys=True, ensure_ascii=False)


class KeyIndex:
    """A dictionary from hashes to numbers, in a tenth of the memory of Python's.

    The entries lie in a few sorted runs, each much shorter than the one before, so that adding a
    batch seldom moves a long one.
    """

    def __init__(self) -> None:
        self._runs: list[tuple[Ints, Ints]] = []

    def find(self, keys: Ints) -> Ints:
        """Return the number of each key, or ABSENT."""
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


class Originals:
    """The dialogues seen so far, numbered from 0 in the order given, copies included."""

    def __init__(self, kind: str) -> None:
        self._kind, self._row = kind, _ROWS[kind]
        self._indexes = [KeyIndex() for _ in range(self._row["buckets"].shape[0])]
        self._summaries = bytearray()  # Unlike an array, it grows without a second copy.

    def add(self, keys: Keys) -> Ints:
        """Return for each dialogue the number of the original that it copies, or ORIGINAL."""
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
        """Return what `add` would, but neither compare these with each other nor keep them."""
        rows = self._rows(keys)
        return self._earliest_matches(rows["summary"], self._owners(rows))

    def find_related(self, keys: Keys, changed: Keys) -> Bools:
        """Mark those that share a bucket with a changed dialogue, or with one that is marked.

        No other is ever compared with these, so the changes leave it a copy or an original.
        """
        buckets, seeds = self._rows(keys)["buckets"], self._rows(changed)["buckets"]
        is_related = np.zeros(len(keys), bool)
        while len(seeds):
            shares = [np.isin(own, theirs) for own, theirs in zip(buckets.T, seeds.T, strict=True)]
            is_new = np.any(shares, axis=0) & ~is_related
            is_related, seeds = is_related | is_new, buckets[is_new]
        return is_related

    def _rows(self, keys: Keys) -> Records:
        return np.ascontiguousarray(keys, "<u8").view(self._row).reshape(-1)

    def _store(self, keys: Keys) -> int:
        """Keep the summaries, and return the first one's number."""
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
        # Without one of its ranked replies a thread would lose a comparison, so it stays whole.
        is_copy &= (new["thread"] == old["thread"]) | (new["thread"] & _IS_RANKED == 0)
        return is_copy & _differ_in_little(new, old) if self._kind == "near" else is_copy


def _differ_in_little(new: Records, old: Records) -> Bools:
    """Return whether two dialogues differ only in a few words, or in messages that were put in."""
    answer = np.minimum(new["answer_words"], old["answer_words"])
    allowed = np.where(answer < _SHORT_ANSWER, 0, answer // _WORDS_FOR_A_PAIR)
    is_close = np.where(
        new["messages"] == old["messages"],
        _is_edited(new, old, allowed),
        _is_extended(new, old, allowed),
    )
    # A system prompt may hold the passage, and a short answer does not show whether it is the same.
    fits = (new["system"] == old["system"]) | (np.minimum(new["system"], old["system"]) == 0)
    is_copy: Bools = (
        is_close
        & (fits | (allowed > 0))
        & (new["workings"] == old["workings"])
        & (2 * np.minimum(new["words"], old["words"]) >= np.maximum(new["words"], old["words"]))
        & ((new["minima"] == old["minima"]).sum(axis=1) >= _LEAST_SHARED_MINIMA)
    )
    return is_copy


def _is_edited(new: Records, old: Records, allowed: Ints) -> Bools:
    """Compare dialogues with equally many messages, which may lose `allowed` pairs of words."""
    steps = _subtract(new["pairs"], old["pairs"])
    asked = np.abs(_subtract(new["asked"], old["asked"])).sum(axis=1)
    asked_words = new["words"] - np.minimum(new["answer_words"], new["words"])
    typos = np.minimum((new["messages"] + 1) // 2, 1 + asked_words // _WORDS_FOR_A_TYPO)
    # Where the question differs in a word and the answer follows it, that word was no typo.
    is_new_exchange = (
        (new["messages"] == 2) & (asked > 0) & (np.abs(steps).sum(axis=1) > _PAIRS_OF_A_WORD)
    )
    is_edited: Bools = (
        # Pairs that meet in a counter may cancel, but the sum of squares is right on average.
        ((steps**2).sum(axis=1) <= 2 * allowed)
        & (asked <= _PAIRS_OF_A_WORD * typos)
        & (new["details"] == old["details"])
        & ~is_new_exchange
    )
    return is_edited


def _is_extended(new: Records, old: Records, allowed: Ints) -> Bools:
    """Return whether the dialogue with more messages holds those of the other."""
    is_longer = (new["messages"] > old["messages"])[:, None]
    steps = _subtract(new["pairs"], old["pairs"]) * np.where(is_longer, 1, -1)
    added, lost = steps.clip(min=0).sum(axis=1), (-steps).clip(min=0).sum(axis=1)
    holds_words, holds_details = (
        (new[name] & old[name] == np.where(is_longer, old[name], new[name])).all(axis=1)
        for name in ("word_bits", "detail_bits")
    )
    # Many added pairs would hide the lost ones, so then no message may have changed.
    has_typo = (allowed > 0) & (added <= _PAIRS_THAT_HIDE) & (lost <= _PAIRS_OF_A_WORD // 2)
    is_extended: Bools = holds_details & (has_typo | (holds_words & (lost == 0)))
    return is_extended


def _subtract(counters: Ints, others: Ints) -> Ints:
    return (counters - others).view(np.int8).astype(np.int32)


def _is_repeated(values: Ints) -> Bools:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[places] > 1
