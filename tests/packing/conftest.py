import shutil
from pathlib import Path

import pytest

import coarsen
from tests.packing.models import make_tokenizer


@pytest.fixture(scope="session")
def ubuntu(tmp_path_factory, examples):
    folder = tmp_path_factory.mktemp("ubuntu") / "data"
    coarsen.build(examples / "ubuntu.txt", output=folder, workers=1)
    return folder


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A folder with a byte-level tokenizer, whose id 0 is "!", and a ChatML template."""
    folder = tmp_path_factory.mktemp("tiny")
    make_tokenizer().save_pretrained(folder)
    return folder


@pytest.fixture
def saved(tmp_path):
    def save(tokenizer):
        tokenizer.save_pretrained(tmp_path / "model")
        return tmp_path / "model"

    return save


@pytest.fixture
def frozen(tmp_path):
    """The examples with activity-entity plans in rows of 160, which need no extra to read."""
    return Path(
        shutil.copytree(Path(__file__).parents[1] / "released/packed-1", tmp_path / "packed")
    )
