"""The scorer, and the shipped model on the annotated logs."""

from random import Random

import pytest

pytest.importorskip("scipy")

from benchmarks.disentangling import disguise, link, read_common_english, score_baseline
from training.disentangler.logs import read_split
from training.disentangler.scoring import score_links, score_model


def test_the_scorer_on_a_case_worked_out_by_hand():
    truth = {(1, 1), (2, 1), (3, 3), (4, 3)}
    guess = {(1, 1), (2, 1), (3, 3), (4, 4)}
    # The guess splits half of the lines in two: half a bit of variation, out of two bits.
    assert score_links([truth], [guess]) == pytest.approx((75, 75, 75, 200 / 3))


def test_the_scorer_gives_the_published_baseline(data):
    scores = score_baseline(read_split(data, "test"))
    assert [round(score, 1) for score in scores] == [35.0, 66.1, 27.6, 0.0]


@pytest.mark.parametrize("is_disguised", [False, True])
def test_the_model_keeps_its_accuracy_on_the_dev_logs(data, is_disguised):
    logs = read_split(data, "dev")
    if is_disguised:
        english, random = read_common_english(), Random(0)
        logs = [disguise(log, english, random) for log in logs]
    scores = score_model(logs, link)
    assert all(score >= floor for score, floor in zip(scores, (75, 94, 84, 44), strict=True))
