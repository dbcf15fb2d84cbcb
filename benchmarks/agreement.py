"""How far the activity-entity scheme agrees with the output that the MrRNN authors published."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from coarsen.pipeline.lines import extract

Pair = tuple[list[str], list[str]]
"""One utterance's coarse tokens: ours, then theirs."""


def agreement(data: Path, **options: Any) -> dict[str, float]:
    """The figures on mrrnn/dev.*, in percent but for the ratio. `options` go to `extract`."""
    text, published = data / "mrrnn/dev.text.txt", data / "mrrnn/dev.actent.txt"
    ours = extract(text, scheme="activity-entity", tokenizer="none", **options)
    theirs = published.read_text(encoding="utf-8").splitlines()
    return scores(list(zip(_utterances(ours), _utterances(theirs), strict=True)))


def scores(pairs: Sequence[Pair]) -> dict[str, float]:
    shared_activities, our_activities, their_activities = _totals(pairs, "_activity")
    shared_entities, our_entities, their_entities = _totals(pairs, "_entity")
    return {
        "activity_f1": 200 * shared_activities / (our_activities + their_activities),
        "entities_found": 100 * shared_entities / their_entities,
        "entity_ratio": our_entities / their_entities,
        "tense_agreement": 100 * sum(ours[0] == theirs[0] for ours, theirs in pairs) / len(pairs),
        "command_agreement": 100
        * sum(ours[-1] == theirs[-1] for ours, theirs in pairs)
        / len(pairs),
    }


def _utterances(lines: Iterable[str]) -> list[list[str]]:
    return [part.split() for line in lines for part in line.split("__eou__")[:-1]]


def _totals(pairs: Sequence[Pair], suffix: str) -> tuple[int, int, int]:
    """Over each utterance's set of such tokens: how many are shared, ours, and theirs."""
    shared = ours = theirs = 0
    for pair in pairs:
        left, right = ({t for t in side if t.endswith(suffix)} - {"none_activity"} for side in pair)
        shared, ours, theirs = shared + len(left & right), ours + len(left), theirs + len(right)
    return shared, ours, theirs
