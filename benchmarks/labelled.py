"""Score entities and commands against the model-labelled utterances of the Ubuntu corpus."""

import csv
from collections.abc import Iterator
from pathlib import Path

import coarsen
from benchmarks.tagging import LABELS
from training.tagger.sentences import content_lines

Span = range


def labelled_scores(data: Path) -> dict[str, float]:
    """In percent. An entity is right if its source words overlap a labelled mention.

    The scheme drops repeats, so recall counts each spelling once in an utterance.
    """
    with (data / "formats/ubuntu-kaggle.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    labels = list(csv.DictReader(content_lines(LABELS / "ubuntu-kaggle.tsv"), delimiter="\t"))
    utterances = coarsen.annotate([texts[int(label["row"])] for label in labels])
    are_right, are_found, commands = [], [], []
    for label, utterance in zip(labels, utterances, strict=True):
        mentions = [range(*map(int, span.split("-"))) for span in label["entities"].split()]
        entities = list(_entity_spans(utterance))
        are_right += [_overlaps(entity, mentions) for entity in entities]
        spellings = [utterance.text[span.start : span.stop].lower() for span in mentions]
        found = {
            word
            for word, span in zip(spellings, mentions, strict=True)
            if _overlaps(span, entities)
        }
        are_found += [word in found for word in set(spellings)]
        commands.append((label["command"] == "1", utterance.coarse["activity-entity"][-1] == "cmd"))
    return {
        "entity_precision": 100 * sum(are_right) / len(are_right),
        "entity_recall": 100 * sum(are_found) / len(are_found),
        "command_f1": 200 * sum(map(all, commands)) / sum(map(sum, commands)),
    }


def _entity_spans(utterance: coarsen.Utterance) -> Iterator[Span]:
    spans, end = [], 0
    for token in utterance.tokens:
        start = utterance.text.index(token, end)
        end = start + len(token)
        spans.append(range(start, end))
    scheme = "activity-entity"
    for token, source in zip(utterance.coarse[scheme], utterance.sources[scheme], strict=True):
        if token.endswith("_entity"):
            yield range(spans[source[0]].start, spans[source[-1]].stop)


def _overlaps(span: Span, others: list[Span]) -> bool:
    return any(span.start < other.stop and other.start < span.stop for other in others)
