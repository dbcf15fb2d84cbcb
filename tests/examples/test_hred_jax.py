import numpy as np
import pytest
from click.testing import CliRunner

from coarsen import Dataset

jax = pytest.importorskip("jax")

from examples.trainers import train_jax  # noqa: E402
from examples.trainers.hred_jax import initial_weights, surprisal  # noqa: E402


@pytest.fixture(autouse=True)
def quick_compiling():
    """Optimizing these tiny programs takes far longer than running them."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


def test_it_memorizes_a_few_dialogues(few, tmp_path):
    options = "--width 32 --batch-size 4 --max-utterances 3 --max-tokens 10 --learning-rate 0.02"
    arguments = [str(few), "-o", str(tmp_path), "--steps", "60", *options.split()]
    assert CliRunner().invoke(train_jax.main, arguments, catch_exceptions=False).exit_code == 0
    batch = Dataset(few).batch(range(4))
    nats = jax.jit(surprisal)(dict(np.load(tmp_path / "hred-jax.npz")), batch)
    # Nothing tells which dialogue is starting, but every later token is more likely than not.
    assert nats[:, 1:].max() < np.log(2)
    assert nats[:, 0, 0].sum() >= 4 * np.log(4)


def test_no_prediction_sees_its_own_word_or_a_later_one(few):
    dataset = Dataset(few)
    size = len(dataset.vocabulary())
    batch = dataset.batch([0] * size)
    batch["words"][:, 1, 2] = np.arange(size)
    batch["words"][::2, 1, 3] = batch["words"][::2, 2, 0] = 4
    nats = np.asarray(jax.jit(surprisal)(initial_weights(0, size, 16), batch))
    assert np.ptp(nats[:, 0], axis=0).max() < 1e-5
    assert np.ptp(nats[:, 1, :2], axis=0).max() < 1e-5
    assert np.exp(-nats[:, 1, 2]).sum() == pytest.approx(1, abs=1e-5)
