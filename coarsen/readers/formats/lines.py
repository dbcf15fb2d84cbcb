"""The corpora's own text forms: one dialogue a line, with markers."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from operator import ne
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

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
from coarsen.core.messages import Messages
from coarsen.core.ragged import ranges
from coarsen.readers.format import Format, Found
from coarsen.readers.source import BadRecord, Source, check_size


def _gap_pattern(corpus: Corpus, end: str) -> re.Pattern[str]:
    """A run of markers. It stops before a second `end`, which closes an empty utterance."""
    # Looking behind only after the marker lets the search skip ahead to its first characters.
    first = "|".join(rf"{marker}(?<!\S{marker})" for marker in corpus.markers)
    later = "|".join(marker for marker in corpus.markers if marker != end)
    return re.compile(rf"((?:{first})(?!\S)(?:\s++(?:{later})(?!\S))*+)")


# A crash can leave NULs at the end of a line, where they would hide its last marker.
_PADDING = "\0 \t\r\n"
_SHORT_DIALOGUE = 16
_NO_TEXT: list[Any] = [None]
_ENDS = {
    name: END_OF_TWEET if corpus.marks_speakers else END_OF_UTTERANCE
    for name, corpus in CORPORA.items()
}
_GAPS = {name: _gap_pattern(corpus, _ENDS[name]) for name, corpus in CORPORA.items()}


class Line(NamedTuple):
    """Each list has an entry for each utterance, and `gaps` has one more."""

    texts: list[str]
    gaps: list[str]
    """The markers before, between and after the utterances, as they stood."""
    speakers: list[int]
    turns: list[int]


_REJECTED = Line([], [""], [], [])


def read(source: Source) -> Found:
    for run in source.batched(_parse_lines(source)):
        numbers, lines = zip(*run, strict=True)
        yield as_messages(lines, source.name, numbers)


def _parse_lines(source: Source) -> Iterator[tuple[int | None, Line]]:
    corpus = CORPORA[source.options.corpus or UBUNTU.name]
    for number, line in source.lines():
        try:
            check_size(len(line))
            line = source.checked(line.rstrip(_PADDING))
            _check_markers(line, corpus)
        except BadRecord as fault:
            source.reject(number, fault)
            yield None, _REJECTED
        else:
            yield number, parse(line, corpus)


def as_messages(lines: Sequence[Line], name: str, numbers: Sequence[int | None]) -> Messages:
    """Make a batch of parsed lines. One with no utterance gets a row that holds its place."""
    sizes = np.array([len(line.texts) or 1 for line in lines], np.int64)
    owners, chained = np.arange(len(lines)).repeat(sizes), chain.from_iterable
    utterances = ranges(np.zeros_like(sizes), sizes)
    openings = pa.array([line.gaps[0] for line in lines], pa.string())
    return Messages.of(
        {
            "dialogue_id": owners,
            "turn": list(chained([line.turns or [0] for line in lines])),
            "utterance": utterances,
            "speaker": list(chained([line.speakers or [0] for line in lines])),
            "text": list(chained([line.texts or _NO_TEXT for line in lines])),
            "source": pa.repeat(name, len(owners)),
            "record": pa.array(numbers, pa.int64()).take(owners),
            "opening": openings.take(pa.array(owners, mask=utterances > 0)),
            "closing": list(chained([line.gaps[1:] or [""] for line in lines])),
        }
    )


def parse(line: str, corpus: Corpus) -> Line:
    parts = _GAPS[corpus.name].split(line)
    texts, runs = list(map(str.strip, parts[::2])), parts[1::2]
    end = _ENDS[corpus.name]
    if end == END_OF_TWEET and runs:
        _join_dialogue_ends(texts, runs)
    if texts[-1]:
        runs.append(end)
    else:
        texts.pop()
    if runs and not texts[0] and not runs[0].startswith(END_OF_UTTERANCE):
        del texts[0]
    else:
        runs.insert(0, "")
    layout = _cached_layout if len(runs) <= _SHORT_DIALOGUE else _layout
    return Line(texts, *layout(end, *runs))


def _join_dialogue_ends(texts: list[str], runs: list[str]) -> None:
    """The `</s>` of `</d> </s>` at a line's end closes the line, and no empty utterance."""
    if len(runs) > 1 and runs[-2].endswith(END_OF_DIALOGUE) and not (texts[-1] or texts[-2]):
        runs[-2:] = [" ".join(runs[-2:])]
        texts.pop()


def _layout(end: str, opening: str, *runs: str) -> tuple[list[str], list[int], list[int]]:
    """The gaps, speakers and turns of a line with these runs of markers."""
    closings = {run: " ".join([end, *run.removeprefix(end).split()]) for run in set(runs)}
    gaps = [" ".join(opening.split()), *map(closings.__getitem__, runs)]
    return gaps, *(_alternating(gaps) if end == END_OF_UTTERANCE else _marked_speakers(gaps))


# Short dialogues have few patterns of markers between them.
_cached_layout = lru_cache(maxsize=2048)(_layout)


def _alternating(gaps: list[str]) -> tuple[list[int], list[int]]:
    """Ubuntu's speakers and turns."""
    if len(gaps) == 1:
        return [], []
    turns = list(accumulate([END_OF_TURN in gap for gap in gaps[1:-1]], initial=0))
    return [turn & 1 for turn in turns], turns


def _marked_speakers(gaps: list[str]) -> tuple[list[int], list[int]]:
    """Twitter's speakers and turns. An utterance without a speaker marker has the last one's."""
    markers, marker = [], SPEAKER_MARKERS[0]
    for gap in gaps[:-1]:
        marker = next((word for word in reversed(gap.split()) if word in SPEAKER_MARKERS), marker)
        markers.append(marker)
    numbers = {marker: number for number, marker in enumerate(dict.fromkeys(markers))}
    turns = accumulate(map(ne, markers, markers[1:]), initial=0)
    return [numbers[marker] for marker in markers], list(turns)[: len(markers)]


def corpus_of(line: str) -> Corpus | None:
    """The corpus whose text form this line has. A marker within a message does not count."""
    if not (words := line.split(maxsplit=1)):
        return None
    first, last = words[0], line.rsplit(maxsplit=1)[-1]
    if last in UBUNTU.markers:
        return None if first in SPEAKER_MARKERS else UBUNTU
    if first in SPEAKER_MARKERS or last == END_OF_DIALOGUE:
        return TWITTER
    if _GAPS[UBUNTU.name].search(line):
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
