"""Score responses by their coarse tokens, and by their length and information content."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow.parquet

from coarsen.annotation.annotator import annotator_for
from coarsen.annotation.schemes.coarse import COMMAND, NO_ACTIVITY, NO_COMMAND, TENSE_TOKENS
from coarsen.core.errors import CoarsenError
from coarsen.core.paths import StrPath
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.evaluation.estimates import Sample
from coarsen.files.own_folders import kind_at
from coarsen.files.urls import public
from coarsen.pipeline.driver import Batch, Driver, open_inputs
from coarsen.store import layout
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot, open_data_set

Sequences: TypeAlias = Sequence[Sequence[str]]
_COMMAND_FLAGS = (COMMAND, NO_COMMAND)


def is_sequence(tokens: Sequence[str]) -> bool:
    """Say whether these tokens are one or more whole activity-entity sequences."""
    others = set(tokens).difference(TENSE_TOKENS, _COMMAND_FLAGS)
    return (
        all(token.endswith(("_activity", "_entity")) for token in others)
        and not set(tokens).isdisjoint(TENSE_TOKENS)
        and not set(tokens).isdisjoint(_COMMAND_FLAGS)
    )


def overlap_scores(
    references: Sequences, responses: Sequences, scheme: str, *, paper: bool
) -> dict[str, Sample]:
    """Score each response by the coarse tokens that it shares with its reference."""
    if scheme == "noun":
        return {"tense_accuracy": _score_accuracy(references, responses, TENSE_TOKENS)}
    kept = [not (paper and NO_ACTIVITY in reference) for reference in references]
    scores = {}
    for kind in ("activity", "entity"):
        wanted = [_select_kind(reference, kind) for reference in references]
        given = [_select_kind(response, kind) for response in responses]
        counted = kept if paper else list(map(bool, wanted))
        columns = 100 * np.array(list(map(_measure_overlap, wanted, given))).T
        for name, column in zip(("precision", "recall", "f1"), columns, strict=True):
            scores[f"{kind}_{name}"] = Sample.of(column, counted)
    # The authors' script looks for a token that ends with "_cmd", and so never finds "cmd".
    flags = (NO_COMMAND,) if paper else _COMMAND_FLAGS
    scores["tense_accuracy"] = _score_accuracy(references, responses, TENSE_TOKENS, kept)
    scores["command_accuracy"] = _score_accuracy(references, responses, flags, kept)
    return scores


def _select_kind(tokens: Sequence[str], kind: str) -> set[str]:
    return {token for token in tokens if token.endswith(f"_{kind}")} - {NO_ACTIVITY}


def _measure_overlap(wanted: set[str], given: set[str]) -> tuple[float, float, float]:
    if not (shared := len(wanted & given)):
        return 0, 0, 0
    return shared / len(given), shared / len(wanted), 2 * shared / (len(given) + len(wanted))


def _score_accuracy(
    references: Sequences,
    responses: Sequences,
    choices: Collection[str],
    counted: Sequence[bool] | bool = True,
) -> Sample:
    """Score whether the reference's first token of `choices` is anywhere in the response."""
    firsts = (next(filter(choices.__contains__, tokens), None) for tokens in references)
    hits = [first in response for first, response in zip(firsts, responses, strict=True)]
    return Sample.of(100 * np.array(hits), counted)


def count_training(
    path: StrPath, settings: Settings, encoding: str, notes: list[str]
) -> Counter[str]:
    """Count the words of a corpus, or of a data set's train split."""
    if kind_at(path) or Path(path, layout.WORK).exists():
        snapshot = open_data_set(path)
        with snapshot.reading():
            counts = _count_dataset(snapshot, settings)
    else:
        inputs, settings = open_inputs(path, replace(settings, encoding=encoding))
        counts, report = Counter(), Report()
        for done in Driver(1).read(inputs, settings, partial(_count_words, settings), report):
            counts.update(done.result)
        notes += inputs.whole_report(report).lines()
    if not counts:
        raise CoarsenError(
            f"{public(path)} holds no training words. Give --train a corpus or a data set."
        )
    return counts


def _count_words(settings: Settings, batch: Batch) -> dict[str, int]:
    tokens = annotator_for(settings).tokens_of(batch.messages)
    ids, totals = np.unique(tokens.ids, return_counts=True)
    return dict(zip(tokens.table.words[ids], totals.tolist(), strict=True))


def _count_dataset(snapshot: Snapshot[Manifest], settings: Settings) -> Counter[str]:
    """Count the words in the Parquet files, since the vocabulary lacks those past its cut-off."""
    manifest, folder = snapshot.manifest, snapshot.label
    built = manifest.settings
    if built.corpus != settings.corpus:
        raise CoarsenError(
            f"{folder} holds the {built.corpus} corpus. Pass --corpus {built.corpus}."
        )
    # A model that was trained on the data set writes its tokens, which "none" leaves alone.
    if settings.tokenizer not in (built.tokenizer, "none"):
        raise CoarsenError(
            f"{folder} was built with another tokenizer. Pass --tokenizer {built.tokenizer}."
        )
    counts: Counter[str] = Counter()
    for paths, _ in manifest.parts("train"):
        table = pyarrow.parquet.ParquetFile(snapshot.path(paths.parquet)).read(["tokens"])
        for chunk in table["tokens"].chunks:
            words, totals = (
                field.to_pylist() for field in chunk.flatten().value_counts().flatten()
            )
            counts.update(dict(zip(words, totals, strict=True)))
    return counts


def digest_of(counts: Counter[str]) -> str:
    return hashlib.sha256(json.dumps(counts, sort_keys=True).encode()).hexdigest()


def information_scores(
    responses: Sequence[Sequence[str]], counts: Counter[str] | None
) -> dict[str, Sample]:
    """Score each response's length and, given the training counts, its bits.

    A word that training lacks costs as much as one that it holds once.
    """
    lengths = Sample.of(list(map(len, responses)))
    if counts is None:
        return {"length": lengths}
    total = counts.total()
    bits = Sample.of(
        [sum(math.log2(total / counts.get(word, 1)) for word in words) for words in responses]
    )
    return {
        "length": lengths,
        "bits_per_word": Sample(bits.totals, weights=lengths.totals),
        "bits_per_response": bits,
    }
