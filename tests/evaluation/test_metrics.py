"""Each metric on figures small enough to work out on paper."""

from collections import Counter
from math import sqrt

import numpy as np
import pytest
from pytest import approx

from coarsen.evaluation.estimates import Estimate, Sample, paired_bootstrap
from coarsen.evaluation.metrics import information_scores, overlap_scores
from coarsen.evaluation.vectors import similarity_scores

PAIRS = [
    (
        "past_tenses a_activity b_activity c_activity x_entity no_cmd",
        "no_tenses a_activity x_entity cmd past_tenses a_activity d_activity y_entity no_cmd",
    ),
    (
        "no_tenses a_activity cmd past_tenses b_activity no_cmd",
        "past_tenses b_activity x_entity cmd",
    ),
    ("no_tenses none_activity x_entity y_entity cmd", "no_tenses none_activity y_entity cmd"),
    ("no_tenses a_activity no_cmd", ""),
]


def values(samples):
    return {name: sample.estimate().value for name, sample in samples.items()}


def overlap(*, paper):
    references, responses = ([line.split() for line in side] for side in zip(*PAIRS, strict=True))
    return overlap_scores(references, responses, "activity-entity", paper=paper)


def test_the_default_protocol():
    # Activities count in pairs 1, 2 and 4, entities in pairs 1 and 3, and the accuracies in all.
    assert values(overlap(paper=False)) == approx(
        {
            "activity_precision": 100 * (1 / 2 + 1 + 0) / 3,
            "activity_recall": 100 * (1 / 3 + 1 / 2 + 0) / 3,
            "activity_f1": 100 * (2 / 5 + 2 / 3 + 0) / 3,
            "entity_precision": 100 * (1 / 2 + 1) / 2,
            "entity_recall": 100 * (1 + 1 / 2) / 2,
            "entity_f1": 100 * (2 / 3 + 2 / 3) / 2,
            "tense_accuracy": 100 * (1 + 0 + 1 + 0) / 4,
            "command_accuracy": 100 * (1 + 1 + 1 + 0) / 4,
        }
    )


def test_the_papers_protocol():
    # Pair 3 is skipped, the others count everywhere, and the right `cmd` of pair 2 earns nothing.
    assert values(overlap(paper=True)) == approx(
        {
            "activity_precision": 100 * (1 / 2 + 1 + 0) / 3,
            "activity_recall": 100 * (1 / 3 + 1 / 2 + 0) / 3,
            "activity_f1": 100 * (2 / 5 + 2 / 3 + 0) / 3,
            "entity_precision": 100 * (1 / 2) / 3,
            "entity_recall": 100 * 1 / 3,
            "entity_f1": 100 * (2 / 3) / 3,
            "tense_accuracy": 100 * (1 + 0 + 0) / 3,
            "command_accuracy": 100 * (1 + 0 + 0) / 3,
        }
    )


def test_the_interval_is_1_96_standard_errors():
    # The four that count have mean 50 and standard deviation 50.
    sample = Sample.of([100, 0, 100, 0, 77], [True, True, True, True, False])
    assert sample.estimate() == Estimate(50, approx(1.96 * 50 / sqrt(4)), 4)


def test_too_few_pairs_give_no_figure():
    assert Sample.of([5], [False]).estimate() == Estimate(None, None, 0)
    assert Sample.of([5]).estimate() == Estimate(5, None, 1)


def test_length_and_bits():
    # Of 8 training words, `a` costs 1 bit, `b` 2, and `c` and the unseen `z` 3 each.
    counts = Counter(a=4, b=2, c=1, d=1)
    scores = information_scores([["a", "b", "c"], ["z"], []], counts)
    assert values(scores) == approx(
        {"length": 4 / 3, "bits_per_word": 9 / 4, "bits_per_response": 9 / 3}
    )


def test_embedding_metrics():
    vectors = {"east": [1, 0], "north": [0, 2], "slope": [3, -4], "zero": [0, 0]}
    vectors = {word: np.array(vector, float) for word, vector in vectors.items()}
    scores = similarity_scores(
        [["east", "east", "north"], ["east"], ["east"], ["unknown"]],
        [["slope", "east", "unknown"], [], ["zero"], ["east"]],
        vectors,
    )
    # Only the first of the three pairs that count scores. Its sums are (2, 2) and (4, -4), its
    # extremes (1, 2) and (3, -4), and its best cosines 1, 1, 0 one way and 0.6, 1 the other.
    assert values(scores) == approx(
        {
            "embedding_average": 0,
            "embedding_greedy": (2 / 3 + 1.6 / 2) / 2 / 3,
            "embedding_extrema": -5 / (sqrt(5) * 5) / 3,
        }
    )
    alone = similarity_scores([["east", "north"]], [["east"]], vectors)
    assert values(alone)["embedding_average"] == approx(1 / sqrt(5))


def compare(first, *others, seed=0):
    systems = [{"score": Sample.of(scores)} for scores in (first, *others)]
    return [found["score"] for found in paired_bootstrap(systems, seed=seed, resamples=999)]


def test_the_bootstrap_is_paired():
    # The gain is tiny beside the spread, but every pair has it.
    noisy = np.arange(50) * 10.0
    gain, same = compare(noisy, noisy + 1, noisy)
    assert (gain.difference, gain.low, gain.high, gain.p) == approx((1, 1, 1, 0.001))
    assert (same.difference, same.p) == (0, 1)


def test_the_bootstrap_agrees_with_the_normal_curve():
    # 110 wins and 90 losses: a mean of 0.1 with a standard error of 0.07, so z = 1.42.
    (found,) = compare(np.zeros(200), np.repeat([1, -1], [110, 90]))
    assert found.p == approx(0.17, abs=0.04)
    assert (found.low, found.high) == approx((0.1 - 0.138, 0.1 + 0.138), abs=0.02)


@pytest.mark.parametrize(("seed", "is_same"), [(0, True), (1, False)])
def test_a_comparison_depends_on_the_seed_but_not_on_other_files(seed, is_same):
    first, second, third = np.random.RandomState(0).rand(3, 40)
    found = compare(first, third, second, seed=seed)[1]
    assert (found.low == approx(compare(first, second)[0].low)) == is_same
