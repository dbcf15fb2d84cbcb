"""The corpora's own text forms: one dialogue a line, with markers.

A batch of lines is parsed at once. Its *stops* are its markers and the ends of its lines. A stop
closes an utterance if text stands before it, or if it is the corpus's end marker. The markers from
one such stop up to the next are a *gap*, and so are those before a line's first utterance.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.corpora import (
    CORPORA,
    END_OF_DIALOGUE,
    END_OF_TURN,
    END_OF_TWEET,
    END_OF_UTTERANCE,
    SPEAKER_MARKERS,
    TWITTER,
    UBUNTU,
    Corpus,
)
from coarsen.core.letters import SPACE, SPACES, Letters, join_letters, make_spaces_plain, take_bytes
from coarsen.core.messages import Messages
from coarsen.core.ragged import Bools, Ints, offsets_of
from coarsen.readers.format import Format, Found
from coarsen.readers.source import BadRecord, Source, check_size

# Looking behind only after the marker lets the search skip ahead to its first characters.
UBUNTU_MARKER = re.compile(
    "(" + "|".join(rf"{marker}(?<!\S{marker})" for marker in UBUNTU.markers) + r")(?!\S)"
)
# A crash can leave NULs at the end of a line, where they would hide its last marker.
_PADDING = "\0 \t\r\n"
_LINE_END = ""


def read(source: Source) -> Found:
    corpus = CORPORA[source.options.corpus or UBUNTU.name]
    for run in source.batched(_check_lines(source, corpus)):
        numbers, lines = zip(*run, strict=True)
        messages = parse_lines(lines, corpus)
        records = pa.array(numbers, pa.int64()).take(messages.owners)
        yield messages.with_columns(
            {"source": pa.repeat(source.name, len(messages)), "record": records}
        )


def _check_lines(source: Source, corpus: Corpus) -> Iterator[tuple[int | None, str]]:
    """Yield each line with its number. One that is rejected has none, and is blank."""
    # Most lines end so, and such a line cannot be another corpus's.
    endings = () if corpus.marks_speakers else tuple(f" {marker}" for marker in corpus.markers)
    for number, line in source.lines():
        try:
            check_size(len(line))
            line = source.checked(line.rstrip(_PADDING))
            if not line.endswith(endings):
                _check_markers(line, corpus)
        except BadRecord as fault:
            source.reject(number, fault)
            yield None, ""
        else:
            yield number, line


def parse_lines(lines: Sequence[str], corpus: Corpus) -> Messages:
    """Return the lines' dialogues. A line with no utterance gets a row that holds its place."""
    stops = _Stops(lines, corpus)
    closes = stops.find_closing()
    has_none = np.bincount(stops.lines[closes], minlength=len(lines)) == 0
    rows = np.flatnonzero(closes | (stops.are(_LINE_END) & has_none[stops.lines]))
    owners, is_place = stops.lines[rows], ~closes[rows]
    gaps = stops.spell_gaps(np.sort(np.concatenate((stops.firsts, rows)), kind="stable"), closes)
    closings = np.arange(len(rows)) + owners + 1  # Each line has one gap more than rows.
    columns = {
        "dialogue_id": owners,
        "text": stops.texts.take(pa.array(2 * rows, mask=is_place)),
        "opening": gaps.take(pa.array(closings - 1, mask=np.diff(owners, prepend=-1) == 0)),
        "closing": gaps.take(closings),
    }
    return Messages.of(columns).with_speakers(stops.find_senders(rows))


class _Stops:
    """The markers and the line ends of a batch, in order."""

    def __init__(self, lines: Sequence[str], corpus: Corpus) -> None:
        self._corpus, self._names = corpus, (*corpus.markers, _LINE_END)
        self._end = END_OF_TWEET if corpus.marks_speakers else END_OF_UTTERANCE
        letters, line_starts = join_letters(pa.array(lines, pa.large_string()))
        by_kind = [*_find_words(letters, corpus.markers), line_starts[1:]]
        starts = np.concatenate(by_kind)
        order = np.argsort(starts, kind="stable")
        starts = starts[order]
        self._kinds = np.arange(len(by_kind), dtype=np.uint8).repeat(list(map(len, by_kind)))[order]
        ends = starts + np.array(list(map(len, self._names))).take(self._kinds)
        bounds = pa.py_buffer(np.append(0, np.column_stack((starts, ends))))
        parts = pa.LargeStringArray.from_buffers(2 * len(starts), bounds, pa.py_buffer(letters))
        self.texts = pc.utf8_trim(parts, SPACES)
        """The text before each stop, and then the stop itself."""
        self.lines = offsets_of(self.are(_LINE_END))[:-1]
        self.firsts = np.flatnonzero(np.diff(self.lines, prepend=-1))

    def are(self, name: str) -> Bools:
        are: Bools = self._kinds == self._names.index(name)
        return are

    def find_closing(self) -> Bools:
        """Say which stops close an utterance."""
        follows_text: Bools = pc.binary_length(self.texts).to_numpy()[::2] > 0
        is_end = self.are(self._end)
        if self._corpus.marks_speakers:
            # A `</s>` closes no empty utterance at a line's start, nor in a last `</d> </s>`.
            possible = np.flatnonzero(follows_text | is_end)
            lasts = possible[np.diff(self.lines[possible], append=-1) != 0]
            is_end[lasts[self.are(END_OF_DIALOGUE)[lasts - 1]]] = False
            is_end[self.firsts] = False
        return follows_text | is_end

    def spell_gaps(self, starts: Ints, closes: Bools) -> pa.Array:
        """Return the gaps that start at these stops, with an end marker where one was left out."""
        counts = np.column_stack((closes & ~self.are(self._end), ~self.are(_LINE_END)))
        kinds = np.column_stack((self._kinds, self._kinds))
        kinds[:, 0] = self._names.index(self._end)
        words = pa.array(self._names).take(kinds.compress(counts.ravel()))
        offsets = offsets_of(counts)[2 * np.append(starts, len(closes))]
        return pc.binary_join(pa.ListArray.from_arrays(offsets.astype(np.int32), words), " ")

    def find_senders(self, rows: Ints) -> Ints:
        """Return a number for the speaker of the utterance that each of these stops closes."""
        if not self._corpus.marks_speakers:
            turn_ends = offsets_of(self.are(END_OF_TURN))[rows]
            return np.cumsum(np.diff(turn_ends, prepend=0) > 0) & 1
        # The last speaker marker of the line counts. Before any, it is the first speaker's.
        is_speaker = np.isin(self._names, SPEAKER_MARKERS)[self._kinds]
        marked = np.flatnonzero(is_speaker | self.are(_LINE_END))
        kinds = np.where(is_speaker, self._kinds, self._names.index(SPEAKER_MARKERS[0]))
        senders: Ints = kinds[marked[marked.searchsorted(rows) - 1]].astype(np.int64)
        return senders


def _find_words(letters: Letters, words: Sequence[str]) -> list[Ints]:
    """Return the places of each word between white space. They all have the same first letter."""
    letters = letters.copy()
    make_spaces_plain(letters)
    starts = np.flatnonzero((letters[:-1] == SPACE) & (letters[1:] == ord(words[0][0]))) + 1
    return [starts[take_bytes(letters, starts, len(w) + 1) == f"{w} ".encode()] for w in words]


def corpus_of(line: str) -> Corpus | None:
    """The corpus whose text form this line has. A marker within a message does not count."""
    if not (words := line.split(maxsplit=1)):
        return None
    first, last = words[0], line.rsplit(maxsplit=1)[-1]
    if last in UBUNTU.markers:
        return None if first in SPEAKER_MARKERS else UBUNTU
    if first in SPEAKER_MARKERS or last == END_OF_DIALOGUE:
        return TWITTER
    if UBUNTU_MARKER.search(line):
        return None if last == END_OF_TWEET else UBUNTU
    return TWITTER if END_OF_TWEET in (first, last) else None


def ends_with_marker(line: str) -> bool:
    return line.rstrip().endswith((*UBUNTU.markers, END_OF_TWEET, END_OF_DIALOGUE))


def corpus_of_file(head: Sequence[str]) -> Corpus | None:
    """That of its first line, or Twitter if most of these lines have a `</s>` somewhere."""
    if head and (corpus := corpus_of(head[0].rstrip(_PADDING))):
        return corpus
    return TWITTER if 2 * sum(END_OF_TWEET in line.split() for line in head) > len(head) else None


def _check_markers(line: str, corpus: Corpus) -> None:
    other = corpus_of(line)
    if other and other.markers != corpus.markers:
        raise BadRecord(
            f"it has the markers of the {other.name} corpus, but the corpus is {corpus.name}",
            f"Read it with --corpus {other.name}",
        )


FORMAT = Format(read, can_be_cut=True)
