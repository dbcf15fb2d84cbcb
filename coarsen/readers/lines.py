"""The corpora's own text forms: one dialogue a line, with markers."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, repeat

from coarsen.corpora import (
    END_OF_DIALOGUE,
    END_OF_TURN,
    END_OF_TWEET,
    END_OF_UTTERANCE,
    SPEAKER_MARKERS,
    TWITTER,
    UBUNTU,
    Corpus,
)
from coarsen.dialogue import Dialogue
from coarsen.readers.conversations import speakers_and_turns
from coarsen.readers.source import BadRecord, Source


def _gap_pattern(corpus: Corpus, end: str) -> re.Pattern[str]:
    """A run of markers. It stops before a second `end`, which closes an empty utterance."""
    # Looking behind only after the marker lets the search skip ahead to its first characters.
    first = "|".join(rf"{marker}(?<!\S{marker})" for marker in corpus.markers)
    later = "|".join(marker for marker in corpus.markers if marker != end)
    return re.compile(rf"((?:{first})(?!\S)(?:\s++(?:{later})(?!\S))*+)")


_ENDS = {UBUNTU.name: END_OF_UTTERANCE, TWITTER.name: END_OF_TWEET}
_GAPS = {corpus.name: _gap_pattern(corpus, _ENDS[corpus.name]) for corpus in (UBUNTU, TWITTER)}


def read(source: Source, corpus: Corpus) -> Iterator[Dialogue]:
    for number, line in source.lines():
        try:
            _check_markers(source.checked(line), corpus)
        except BadRecord as fault:
            source.reject(f"line {number}", fault)
            line = ""
        texts, gaps = split(line, corpus)
        speakers, turns = alternating(gaps) if corpus is UBUNTU else _marked_speakers(gaps)
        yield Dialogue(texts, speakers, turns, source.name, number, None, gaps)


def split(line: str, corpus: Corpus) -> tuple[list[str], list[str]]:
    """A line's utterances, and the markers before, between and after them."""
    end = _ENDS[corpus.name]
    parts = _GAPS[corpus.name].split(line)
    texts, gaps = list(map(str.strip, parts[::2])), parts[1::2]
    opening = ""
    if gaps and not texts[0] and not gaps[0].startswith(end):
        opening = " ".join(gaps.pop(0).split())
        del texts[0]
    if texts[-1]:
        gaps.append(end)
    else:
        texts.pop()
    return texts, [opening, *map(_closing, gaps, repeat(end))]


@lru_cache(maxsize=32)
def _closing(gap: str, end: str) -> str:
    return " ".join([end, *gap.removeprefix(end).split()])


def alternating(gaps: list[str]) -> tuple[list[int], list[int]]:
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
    return speakers_and_turns(markers)


def corpus_of(line: str) -> Corpus | None:
    """The corpus whose text form this line has. A marker within a message does not count."""
    if not (words := line.split(maxsplit=1)):
        return None
    first, last = words[0], line.rsplit(maxsplit=1)[-1]
    if last in UBUNTU.markers:
        return None if first in SPEAKER_MARKERS else UBUNTU
    if first in SPEAKER_MARKERS or last == END_OF_DIALOGUE:
        return TWITTER
    return UBUNTU if last != END_OF_TWEET and _GAPS[UBUNTU.name].search(line) else None


def _check_markers(line: str, corpus: Corpus) -> None:
    other = corpus_of(line)
    if other and other is not corpus:
        raise BadRecord(
            f"it has the markers of the {other.name} corpus, but the corpus is {corpus.name}",
            f"Read it with --corpus {other.name}",
        )
