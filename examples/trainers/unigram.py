"""The unigram model, whose perplexity every network must beat."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import coarsen
from examples.trainers.settings import Settings
from examples.trainers.vocabulary import PAD


def unigram_perplexity(data: Path, settings: Settings) -> float:
    """With add-one smoothing, on the very tokens that the networks train and are validated on."""
    train, validation = coarsen.Dataset(data, "train"), coarsen.Dataset(data, "validation")
    counts = sum(_counts(train, settings), start=np.ones(len(train.vocabulary())))
    nats = -np.log(counts / counts.sum())
    return float(np.exp(np.average(nats, weights=sum(_counts(validation, settings)))))


def _counts(dataset: coarsen.Dataset, settings: Settings) -> Iterator[NDArray[np.intp]]:
    for indices in coarsen.Sampler(dataset, 256, shuffle=False):
        words = dataset.batch(indices, streams=["words"], flat=True, **settings.limits)["words"]
        yield np.bincount(words[words != PAD], minlength=len(dataset.vocabulary()))
