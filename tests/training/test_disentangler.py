"""The recipe, on a few steps."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("scipy")

from coarsen.joining.disentangling.model import load_built_in, view_first  # noqa: E402
from coarsen.joining.disentangling.window import ABSENT, Window  # noqa: E402
from training.disentangler.examples import Batch, Examples  # noqa: E402
from training.disentangler.fitting import POINT, Plan, fit  # noqa: E402


def test_a_rounded_network_scores_as_the_trained_one_does(example):
    model = load_built_in()
    view = view_first(Window(example, model.vocabulary), model.vocabulary)
    truth = {row: [parent] for row, parent in enumerate(model.link(example, {}).tolist())}
    plan = Plan(16, 8, steps=40, rate=1e-2, decay=0.1, word_dropout=0)
    scorer = fit(plan, Examples([(view, truth)]), ABSENT + 1 + len(model.vocabulary))
    arrays = (view.words, view.messages.T.astype("f4"), *view.pairs, view.of_pairs.T.astype("f4"))
    exact = scorer(Batch(*map(torch.from_numpy, arrays), None, None, None)).detach().numpy()
    rounded = scorer.round().score(*view) * POINT
    assert np.abs(rounded - exact).mean() < 0.025 * exact.std()
