"""The corpora's text forms, parsed a line at a time."""

import re
from itertools import accumulate
from operator import ne

from coarsen.core.corpora import SPEAKER_MARKERS


def parse(line, corpus):
    """The texts, the markers before, between and after them, the speakers and the turns."""
    end = "</s>" if corpus.marks_speakers else "__eou__"
    later = "|".join(marker for marker in corpus.markers if marker != end)
    # A run of markers stops before a second `end`, which closes an empty utterance.
    run = rf"(?<!\S)((?:{'|'.join(corpus.markers)})(?!\S)(?:\s+(?:{later})(?!\S))*)"
    parts = re.split(run, line)
    texts, runs = [text.strip() for text in parts[::2]], parts[1::2]
    if len(runs) > 1 and runs[-2].endswith("</d>") and not (texts[-1] or texts[-2]):
        runs[-2:] = [" ".join(runs[-2:])]
        texts.pop()
    if texts[-1]:
        runs.append(end)
    else:
        texts.pop()
    opening = ""
    if runs and not texts[0] and not runs[0].startswith("__eou__"):
        opening = " ".join(runs.pop(0).split())
        del texts[0]
    gaps = [opening, *(" ".join([end, *run.removeprefix(end).split()]) for run in runs)]
    speakers, turns = (_marked_speakers if corpus.marks_speakers else _alternating)(gaps)
    return texts, gaps, speakers[: len(texts)], turns[: len(texts)]


def _alternating(gaps):
    turns = list(accumulate(["__eot__" in gap for gap in gaps[1:-1]], initial=0))
    return [turn % 2 for turn in turns], turns


def _marked_speakers(gaps):
    markers, marker = [], SPEAKER_MARKERS[0]
    for gap in gaps[:-1]:
        marker = next((word for word in reversed(gap.split()) if word in SPEAKER_MARKERS), marker)
        markers.append(marker)
    numbers = {marker: number for number, marker in enumerate(dict.fromkeys(markers))}
    turns = accumulate(map(ne, markers, markers[1:]), initial=0)
    return [numbers[marker] for marker in markers], list(turns)
