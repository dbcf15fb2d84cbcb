"""Score entities, commands and activities on model-labelled utterances. See labels/."""

import csv
import gzip
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import coarsen
from coarsen.core.ragged import Ints
from training.tagger.sentences import content_lines

LABELS = Path(__file__).parent / "labels"
SCHEME = "activity-entity"
VERDICTS = ("right", "doubtful", "wrong")
MEASURES = ("entity_precision", "entity_recall", "command_f1")
Span = range
_RESAMPLES = 2000


class Labelled(NamedTuple):
    text: str
    part: str
    has_command: bool
    mentions: list[Span]


def irc_sample(data: Path, name: str) -> list[Labelled]:
    """The sample for "tuning", that for "measuring", or the "unseen" one of the test logs."""
    return [_labelled(_message_at(data, row), row) for row in _rows(f"irc-{name}.tsv")]


def kaggle_sample(data: Path) -> list[Labelled]:
    with (data / "formats/ubuntu-kaggle.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    return [_labelled(texts[int(row["row"])], row) for row in _rows("ubuntu-kaggle.tsv")]


def labelled_scores(
    sample: Sequence[Labelled], without: Set[str] = frozenset()
) -> dict[str, float]:
    """In percent. An entity is right if its source words overlap a labelled mention.

    The scheme drops repeats, so recall counts each spelling once in an utterance. The coarse
    tokens in `without` are ignored.
    """
    hits, totals = _tally(sample, without).sum(axis=0).T
    return dict(zip(MEASURES, (100 * hits / totals).tolist(), strict=True))


def labelled_intervals(sample: Sequence[Labelled]) -> dict[str, list[float]]:
    """The 95% interval of each score, from drawing the messages again with replacement."""
    tallies = _tally(sample, frozenset())
    draws = np.random.default_rng(0).integers(len(sample), size=(_RESAMPLES, len(sample)))
    hits, totals = np.array([tallies[draw].sum(axis=0) for draw in draws]).T
    bounds = np.percentile(100 * hits / totals, (2.5, 97.5), axis=1).T
    return dict(zip(MEASURES, bounds.tolist(), strict=True))


def _tally(sample: Sequence[Labelled], without: Set[str]) -> Ints:
    """For each message and each of MEASURES, what it adds to the numerator and the denominator."""
    tallies = []
    utterances = coarsen.annotate([label.text for label in sample])
    for label, utterance in zip(sample, utterances, strict=True):
        entities = [span for name, span in spans_of(utterance, "_entity") if name not in without]
        right = sum(overlaps(entity, label.mentions) for entity in entities)
        spellings = [label.text[span.start : span.stop].lower() for span in label.mentions]
        mentions = zip(spellings, label.mentions, strict=True)
        found = {spelling for spelling, span in mentions if overlaps(span, entities)}
        flags = label.has_command, utterance.coarse[SCHEME][-1] == "cmd"
        tallies.append(
            [
                (right, len(entities)),
                (len(found), len(set(spellings))),
                (2 * all(flags), sum(flags)),
            ]
        )
    return np.array(tallies)


def activity_verdicts(data: Path) -> Counter[str]:
    """How many activities are right, doubtful or wrong, and how many nobody has judged."""
    rows, verdicts = _rows("irc-activities.tsv"), Counter[str]()
    utterances = coarsen.annotate([_message_at(data, row) for row in rows])
    for row, utterance in zip(rows, utterances, strict=True):
        by_start = {int(start): name for name in VERDICTS for start in row[name].split()}
        starts = (span.start for _, span in spans_of(utterance, "_activity"))
        verdicts.update(by_start.get(start, "unjudged") for start in starts)
    return verdicts


def spans_of(utterance: coarsen.Utterance, suffix: str) -> Iterator[tuple[str, Span]]:
    """Each coarse token that has this suffix and source words, with those words' characters."""
    spans, end = [], 0
    for token in utterance.tokens:
        start = utterance.text.index(token, end)
        end = start + len(token)
        spans.append(range(start, end))
    for token, source in zip(utterance.coarse[SCHEME], utterance.sources[SCHEME], strict=True):
        if source and token.endswith(suffix):
            yield token, range(spans[source[0]].start, spans[source[-1]].stop)


def overlaps(span: Span, others: list[Span]) -> bool:
    return any(span.start < other.stop and other.start < span.stop for other in others)


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(content_lines(LABELS / name), delimiter="\t", restval=""))


def _labelled(text: str, row: dict[str, str]) -> Labelled:
    mentions = [range(*map(int, span.split("-"))) for span in row["entities"].split()]
    return Labelled(text, row.get("part", "random"), row["command"] == "1", mentions)


def _message_at(data: Path, row: dict[str, str]) -> str:
    return _log_lines(data, row["log"])[int(row["line"]) - 1].split("> ", 1)[1]


@cache
def _log_lines(data: Path, log: str) -> list[str]:
    folder, name = log.split("/")
    content = gzip.decompress((data / f"irc/{folder}/logs/{name}.txt.gz").read_bytes())
    return content.decode(errors="replace").split("\n")
