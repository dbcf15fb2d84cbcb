"""`--dedup` in a stream: a worker makes a batch's keys, and the driver blanks out the copies."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coarsen.annotation.annotator import Annotator, bodies_of
from coarsen.cleaning.duplicates import (
    ORIGINAL,
    REASONS,
    Keys,
    Originals,
    Words,
    keys_of,
)
from coarsen.core.dialogue import Dialogue
from coarsen.core.ragged import Ints, offsets_of
from coarsen.core.report import Report


class Candidates(NamedTuple):
    """A batch's dialogues that are not empty."""

    places: Ints
    keys: Keys


def candidates_among(batch: list[Dialogue], annotator: Annotator) -> Candidates | None:
    """None without --dedup."""
    if not (kind := annotator.settings.dedup):
        return None
    places = np.flatnonzero([bool(dialogue.texts) for dialogue in batch])
    dialogues = [batch[place] for place in places.tolist()]
    tokens = annotator.tokenize(bodies_of(dialogues))
    firsts = offsets_of([len(dialogue.texts) for dialogue in dialogues])
    words = Words(tokens.table.words, tokens.ids, tokens.offsets, firsts)
    return Candidates(places, keys_of(kind, words, dialogues))


class CopyBlanker:
    def __init__(self, kind: str, blank: Callable[[], Any]) -> None:
        self._originals, self._reason, self._blank = Originals(kind), REASONS[kind], blank

    def blank_out(self, results: Any, candidates: Candidates, report: Report) -> None:
        """`results` is a list with an entry for each dialogue of the next batch."""
        for place in candidates.places[self._originals.add(candidates.keys) != ORIGINAL].tolist():
            results[place] = self._blank()
            report.leave_out(self._reason)
            report.dialogues_dropped[self._reason] += 1
