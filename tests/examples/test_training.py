from dataclasses import replace

import pytest

from coarsen import CoarsenError

torch = pytest.importorskip("torch")

from examples.trainers.settings import Settings  # noqa: E402
from examples.trainers.train import train  # noqa: E402
from examples.trainers.training import SLOWING, perplexity  # noqa: E402

TINY = Settings(width=8, batch_size=1, steps=9, validate_every=3, patience=9, kl_steps=8)


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA's sums differ from run to run")
def test_a_run_resumed_mid_epoch_ends_like_an_unbroken_one(few, tmp_path):
    """VHRED draws random numbers and counts its steps, so it has the most to restore."""
    unbroken = train("vhred", few, tmp_path / "unbroken", TINY)
    train("vhred", few, tmp_path / "broken", replace(TINY, steps=6))
    resumed = train("vhred", few, tmp_path / "broken", TINY)
    assert resumed.model.steps > 6
    weights = (trainer.model.state_dict() for trainer in (resumed, unbroken))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_early_stopping_keeps_the_best_weights(few, tmp_path):
    trainer = train("hred", few, tmp_path, replace(TINY, steps=500, patience=2, learning_rate=0.5))
    assert trainer.progress.step < 500
    assert trainer.progress.failures == 2
    assert trainer.optimizer.param_groups[0]["lr"] <= 0.5 * SLOWING**2
    score = perplexity(trainer.model, trainer.validation).bound
    assert score == pytest.approx(trainer.progress.best_perplexity)


def test_a_checkpoint_of_other_settings_is_refused(few, tmp_path):
    train("rnnlm", few, tmp_path, TINY)
    with pytest.raises(CoarsenError, match=r"rnnlm\.pt was trained with other batch_size"):
        train("rnnlm", few, tmp_path, replace(TINY, batch_size=2))
