"""`--exclude`: leave out the dialogues that overlap an item of a benchmark.

Texts are compared as words, without case, spacing and signs. A dialogue overlaps an item if the
two share a run of 13 words, or if it holds the whole of one of the item's shorter texts. In a
script without spaces each character counts as part of a word.

Words that many items share, such as an instruction, are a *template*. They say nothing of any one
item, so they are cut out first. That takes a first pass over the file.

The index holds a hash of every run, with its item's number: twelve bytes for each word.
"""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

import numpy as np

from coarsen.cleaning.duplicates import ABSENT, KeyIndex
from coarsen.cleaning.sketches import Hashes, mix, sum_up
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import STORED, Holds, Messages
from coarsen.core.ragged import Bools, Ints, offsets_of, rows_of
from coarsen.core.report import Report
from coarsen.files.inputs import InputFile
from coarsen.readers.benchmarks import Benchmark, Item, find_texts, list_files, read_items

OVERLAPS = "dialogues that overlap an excluded item"

_WORD = 12
"""The weight of a word. A character of a script without spaces weighs less."""
_UNSPACED = {
    8: [(0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF)],  # Han
    5: [(0x3040, 0x30FF)],  # Kana
    3: [(0x0E00, 0x0FFF), (0x1000, 0x109F), (0x1780, 0x17FF)],  # Thai to Tibetan, Burmese, Khmer
}
_RUN = 13 * _WORD
_SHORTEST_TEXT = 8 * _WORD
"""A shorter text, such as an answer or a label, is too common to count, unless it is a question."""
_SHORTEST_QUESTION = 3 * _WORD
_SHORTEST_IN_A_SENTENCE = 6 * _WORD
"""A shorter question counts only between signs or line breaks."""
_OPENING = 3
"""Words. A short text is looked for only where its first ones are found."""
_QUESTION_KEY = re.compile(r"question|prompt|instruction|input|query|problem|turns|user|human")
_TEMPLATE_ITEMS = range(4, 50)
"""A template is in over half of a file's items. That bound is kept within this range."""
_CODES_IN_USE = 0x323B0
_CHUNK_CHARACTERS = 500_000
_BASE = 0x9E3779B97F4A7C15
_SEARCHED = [c for c in STORED if c.holds in (Holds.TEXT, Holds.JSON) and c.name != "channel"]


class _Words:
    """The words of some texts, end to end, with a hash for any range of them."""

    def __init__(self, texts: Iterable[str]) -> None:
        plain = [unicodedata.normalize("NFKC", text).casefold() + "\n" for text in texts]
        codes = np.frombuffer("".join(plain).encode("utf-32-le", "surrogatepass"), "<u4")
        weights = _character_weights()[codes]
        is_start = (weights > 0) & ((weights < _WORD) | (np.roll(weights, 1) < _WORD))
        starts, letters = np.flatnonzero(is_start), np.flatnonzero(weights)
        self.count = len(starts)
        self.offsets: Ints = starts.searchsorted(offsets_of(list(map(len, plain))))
        self.owners = rows_of(self.offsets)
        """Each word's text."""
        self.weights = offsets_of(weights[starts])
        """Of all the words before each."""
        signs = np.flatnonzero((weights == 0) & (codes != ord(" ")))
        self.follows_sign = np.zeros(self.count + 1, bool)
        self.follows_sign[0] = self.follows_sign[starts.searchsorted(signs)] = True

        places = letters - starts[np.cumsum(is_start)[letters] - 1]
        sums = sum_up(mix((places << 21 | codes[letters]).astype(np.uint64)))
        hashes = mix(np.diff(sums[np.append(letters.searchsorted(starts), len(letters))]))
        # A range's hash is a polynomial in its words, whose powers are shifted back to its start.
        powers = np.cumprod(np.full(self.count, _BASE, np.uint64))
        self._sums = sum_up(np.multiply(hashes, powers, dtype=np.uint64))
        self._shifts = np.cumprod(np.full(self.count, pow(_BASE, -1, 2**64), np.uint64))

    def hash(self, starts: Ints, stops: Ints) -> Hashes:
        return (self._sums[stops] - self._sums[starts]) * self._shifts[starts]

    def weigh(self, starts: Ints, stops: Ints) -> Ints:
        return self.weights[stops] - self.weights[starts]

    def find_runs(self) -> tuple[Ints, Ints]:
        """Return where each long run starts and stops."""
        stops = self.weights.searchsorted(self.weights[:-1] + _RUN)
        starts = np.flatnonzero(stops <= self.offsets[self.owners + 1])
        return starts, stops[starts]

    def with_room(self, starts: Ints, length: int) -> Ints:
        """Return those starts after which their text has this many words."""
        return starts[starts + length <= self.offsets[self.owners[starts] + 1]]


@cache
def _character_weights() -> Ints:
    """Return a weight for each code point: 0 for a space or a sign."""
    weights = np.zeros(sys.maxunicode + 1, np.uint8)
    categories = [unicodedata.category(chr(code))[0] for code in range(_CODES_IN_USE)]
    weights[:_CODES_IN_USE] = [_WORD * (category in "LMN") for category in categories]
    for weight, spans in _UNSPACED.items():
        for first, last in spans:
            np.minimum(weights[first : last + 1], weight, out=weights[first : last + 1])
    return weights


class _Chunk:
    """Some items of one file."""

    def __init__(self, items: list[Item]) -> None:
        self.items = items
        self.words = _Words(text for item in items for _, text in item.texts)
        self.owners = rows_of(offsets_of([len(item.texts) for item in items]))
        """Each text's item."""
        self.starts, self.stops = self.words.find_runs()
        self.runs = self.words.hash(self.starts, self.stops)

    def item_at(self, words: Ints) -> Ints:
        return self.owners[self.words.owners[words]]

    def find_own_words(self, templates: Hashes) -> Bools:
        """Mark the words outside templates. An item that has no others keeps all."""
        is_shared = _is_among(self.runs, templates)
        opened, closed = (
            np.bincount(bounds[is_shared], minlength=self.words.count + 1)
            for bounds in (self.starts, self.stops)
        )
        is_own: Bools = np.cumsum(opened - closed)[:-1] == 0
        items = self.item_at(np.arange(self.words.count))
        is_own |= (np.bincount(items[is_own], minlength=len(self.items)) == 0)[items]
        return is_own

    def find_questions(self, texts: Ints, weights: Ints) -> Bools:
        """Mark the stretches that ask, of these weights and in these texts.

        In each item, those are the ones with the best sign of it: a field named as questions are,
        or else a question mark, or else the greatest length.
        """
        signs = []
        for item in self.items:
            seen = set()  # A later message of the same role, such as "thanks a lot", asks nothing.
            for key, text in item.texts:
                is_named = key not in seen and _QUESTION_KEY.search(key.lower())
                signs.append(2 if is_named else text.rstrip().endswith(("?", "\uff1f")))
                seen.add(key)
        signed = np.array(signs, np.int64)[texts] * (weights >= _SHORTEST_QUESTION)
        ranks, items = np.where(signed > 0, signed << 32, weights), self.owners[texts]
        best = np.zeros(len(self.items), np.int64)
        np.maximum.at(best, items, ranks)
        is_best: Bools = ranks == best[items]
        return is_best


def _read_chunks(file: InputFile) -> Iterator[_Chunk]:
    items, size = [], 0
    for item in read_items(file):
        items.append(item)
        if (size := size + sum(len(text) + 1 for _, text in item.texts)) >= _CHUNK_CHARACTERS:
            yield _Chunk(items)
            items, size = [], 0
    yield _Chunk(items)


def _find_templates(file: InputFile) -> Hashes:
    """Return the sorted hashes of the runs that many of a file's items share."""
    found, count = [], 0
    for chunk in _read_chunks(file):
        in_item = chunk.runs + mix(chunk.item_at(chunk.starts).astype(np.uint64))
        found.append(chunk.runs[np.unique(in_item, return_index=True)[1]])
        count += len(chunk.items)
    runs = np.concatenate(found)
    runs.sort()
    most = min(max(count // 2, _TEMPLATE_ITEMS.start), _TEMPLATE_ITEMS.stop)
    return np.unique(runs[most:][runs[most:] == runs[:-most]])


def _is_among(hashes: Hashes, rising: Hashes) -> Bools:
    return rising.searchsorted(hashes) < rising.searchsorted(hashes, "right")


class Index:
    """Finds the item that a text overlaps."""

    def __init__(self, benchmarks: Iterable[Benchmark]) -> None:
        self.names: list[str] = []
        self.notes: list[str] = []
        self._items, self._openings = KeyIndex(), KeyIndex()
        self._lengths: set[int] = set()
        for benchmark in benchmarks:
            first, usable = len(self.names), 0
            for file in list_files(benchmark):
                templates = _find_templates(file)
                usable += sum(self._add(chunk, templates) for chunk in _read_chunks(file))
            if not usable:
                raise CoarsenError(
                    f"--exclude {benchmark.file.label} has no text of three words or more, so it "
                    "would leave out nothing. Give the benchmark as JSON, Parquet, CSV or text."
                )
            if short := len(self.names) - first - usable:
                self.notes.append(f"Items of {benchmark.name} too short to look for: {short:,}")

    def _add(self, chunk: _Chunk, templates: Hashes) -> int:
        """Take in some items, and return how many of them can be found."""
        words, is_own = chunk.words, chunk.find_own_words(templates)
        is_edge = np.diff(is_own, prepend=False, append=False)
        is_edge[words.offsets] = True
        edges = np.flatnonzero(is_edge)
        starts, stops = edges[:-1][is_own[edges[:-1]]], edges[1:][is_own[edges[:-1]]]
        weights, texts = words.weigh(starts, stops), words.owners[starts]

        shared = offsets_of(~is_own)
        is_used = shared[chunk.starts] == shared[chunk.stops]
        # What little an item adds to a template is also found with the template's words around it.
        for stop, text in zip(stops[weights < _RUN], texts[weights < _RUN], strict=True):
            run = chunk.stops.searchsorted(stop)
            if run < len(is_used) and words.owners[chunk.starts[run]] == text:
                is_used[run] = True

        least = np.where(chunk.find_questions(texts, weights), _SHORTEST_QUESTION, _SHORTEST_TEXT)
        is_short = (least <= weights) & (weights < _RUN)
        starts, stops = starts[is_short], stops[is_short]
        self._lengths.update((stops - starts).tolist())
        _add_new(self._openings, words.hash(starts, starts + _OPENING), starts)

        items = chunk.item_at(np.concatenate([chunk.starts[is_used], starts]))
        hashes = np.concatenate([chunk.runs[is_used], words.hash(starts, stops)])
        _add_new(self._items, hashes, items + len(self.names))
        self.names += [item.name for item in chunk.items]
        return len(np.unique(items))

    def find(self, texts: list[str]) -> Ints:
        """Return for each text the number of the item that it overlaps most, or ABSENT."""
        words = _Words(texts)
        ranges = [words.find_runs(), *self._find_short_ranges(words)]
        starts, stops = map(np.concatenate, zip(*ranges, strict=True))
        items = self._items.find(words.hash(starts, stops))
        hits = np.stack([words.owners[starts], items])[:, items != ABSENT]
        (owners, items), counts = np.unique(hits, axis=1, return_counts=True)
        best = np.lexsort((-counts, owners))
        firsts = best[np.diff(owners[best], prepend=-1) != 0]
        found = np.full(len(texts), ABSENT)
        found[owners[firsts]] = items[firsts]
        return found

    def _find_short_ranges(self, words: _Words) -> Iterator[tuple[Ints, Ints]]:
        openings = words.with_room(np.arange(words.count), _OPENING)
        openings = openings[self._openings.find(words.hash(openings, openings + _OPENING)) >= 0]
        for length in self._lengths:
            stops = (starts := words.with_room(openings, length)) + length
            counts = words.weigh(starts, stops) >= _SHORTEST_IN_A_SENTENCE
            counts |= words.follows_sign[starts] & words.follows_sign[stops]
            yield starts[counts], stops[counts]


def _add_new(index: KeyIndex, hashes: Hashes, numbers: Ints) -> None:
    is_new = index.find(hashes) == ABSENT
    index.add(hashes[is_new], numbers[is_new])


@lru_cache(maxsize=1)
def load_index(benchmarks: tuple[Benchmark, ...]) -> Index:
    """Return the index of these files. A process makes it once, for all its tasks."""
    return Index(benchmarks)


def drop_overlapping(index: Index, messages: Messages, report: Report) -> Messages:
    report.notes += [note for note in index.notes if note not in report.notes]
    texts: list[list[str]] = [[] for _ in range(messages.dialogue_count)]
    for column in (each for each in _SEARCHED if messages.has(each.name)):
        is_json = column.holds is Holds.JSON
        for parts, values in zip(texts, messages.by_dialogue(column.name), strict=True):
            said = list(filter(None, values))
            parts.extend((text for _, text in find_texts(said)) if is_json else said)
    items = index.find(list(map("\n".join, texts)))
    names = [index.names[item] for item in items[items != ABSENT].tolist()]
    return report.drop_dialogues(OVERLAPS, messages, items != ABSENT, names)
