import numpy as np
import pytest

import coarsen
from examples.trainers.relevance import Judge, best_expected, contents

REFERENCES = ["try installing vlc", "did you restart apache ?", "thanks", "grub will not boot"]
REPLIES = ["install vlc or firefox", "restart it", "use grub", ""]


def test_the_scores_are_those_of_evaluate(tmp_path):
    for name, lines in (("references", REFERENCES), ("replies", REPLIES)):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    [scores] = coarsen.evaluate(tmp_path / "references", tmp_path / "replies").responses
    judge = Judge(REFERENCES, [0, 0, 1, 2], "ubuntu")
    expected = [scores.metrics[name.lower().replace(" ", "_")].value for name in judge.metrics]
    assert all(expected)
    assert judge.estimates(judge.scores(REPLIES))[:, 0] == pytest.approx(expected)


def test_copies_within_a_dialogue_do_not_narrow_an_interval():
    scores = np.arange(40.0)[:, None]
    once = Judge(["hi"] * 40, range(40), "ubuntu").estimates(scores)
    copies = Judge(["hi"] * 200, np.arange(40).repeat(5), "ubuntu").estimates(scores.repeat(5, 0))
    assert copies == pytest.approx(once)
    margin = 1.96 * scores.std() / 40**0.5
    assert once[0] == pytest.approx([19.5, 19.5 - margin, 19.5 + margin], abs=0.3)


def test_the_best_expected_reply_shares_most_and_is_not_the_commonest():
    samples = ["yes"] * 4 + ["restart apache", "install firefox", "install vlc", "remove vlc"]
    assert samples[best_expected(contents(samples, "ubuntu"))] == "install vlc"
