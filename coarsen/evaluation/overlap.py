"""Scores that compare a response's coarse tokens with its reference's, in percent."""

from collections.abc import Collection, Sequence
from typing import TypeAlias

import numpy as np

from coarsen.annotation.schemes.own_tokens import COMMAND, NO_ACTIVITY, NO_COMMAND, TENSE_TOKENS
from coarsen.evaluation.estimates import Sample

Sequences: TypeAlias = Sequence[Sequence[str]]
_COMMAND_FLAGS = (COMMAND, NO_COMMAND)


def is_sequence(tokens: Sequence[str]) -> bool:
    """Whether these are one or more whole activity-entity sequences."""
    others = set(tokens).difference(TENSE_TOKENS, _COMMAND_FLAGS)
    return (
        all(token.endswith(("_activity", "_entity")) for token in others)
        and not set(tokens).isdisjoint(TENSE_TOKENS)
        and not set(tokens).isdisjoint(_COMMAND_FLAGS)
    )


def overlap_scores(
    references: Sequences, responses: Sequences, scheme: str, *, paper: bool
) -> dict[str, Sample]:
    if scheme == "noun":
        return {"tense_accuracy": _accuracy(references, responses, TENSE_TOKENS)}
    kept = [not (paper and NO_ACTIVITY in reference) for reference in references]
    scores = {}
    for kind in ("activity", "entity"):
        wanted = [_of_kind(reference, kind) for reference in references]
        given = [_of_kind(response, kind) for response in responses]
        counted = kept if paper else list(map(bool, wanted))
        columns = 100 * np.array(list(map(_precision_recall_f1, wanted, given))).T
        for name, column in zip(("precision", "recall", "f1"), columns, strict=True):
            scores[f"{kind}_{name}"] = Sample.of(column, counted)
    # The authors' script looks for a token that ends with "_cmd", and so never finds "cmd".
    flags = (NO_COMMAND,) if paper else _COMMAND_FLAGS
    scores["tense_accuracy"] = _accuracy(references, responses, TENSE_TOKENS, kept)
    scores["command_accuracy"] = _accuracy(references, responses, flags, kept)
    return scores


def _of_kind(tokens: Sequence[str], kind: str) -> set[str]:
    return {token for token in tokens if token.endswith(f"_{kind}")} - {NO_ACTIVITY}


def _precision_recall_f1(wanted: set[str], given: set[str]) -> tuple[float, float, float]:
    if not (shared := len(wanted & given)):
        return 0, 0, 0
    return shared / len(given), shared / len(wanted), 2 * shared / (len(given) + len(wanted))


def _accuracy(
    references: Sequences,
    responses: Sequences,
    choices: Collection[str],
    counted: Sequence[bool] | bool = True,
) -> Sample:
    """Whether the first of these tokens in the reference is anywhere in the response."""
    firsts = (next(filter(choices.__contains__, tokens), None) for tokens in references)
    hits = [first in response for first, response in zip(firsts, responses, strict=True)]
    return Sample.of(100 * np.array(hits), counted)
