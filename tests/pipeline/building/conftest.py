import shutil
from itertools import count

import pytest

from coarsen.pipeline.building.build import build


@pytest.fixture(scope="session")
def reference(examples, tmp_path_factory):
    """The Ubuntu examples in several parts, built in one piece. Tests must not change it."""
    folder = tmp_path_factory.mktemp("reference") / "ubuntu"
    build(examples / "ubuntu.txt", output=folder, shard_size=500, workers=1)
    return folder


@pytest.fixture
def arguments(examples):
    """The command that makes `reference`, but for its folder."""
    return ["build", examples / "ubuntu.txt", "--shard-size", 500]


@pytest.fixture
def copy(reference, tmp_path):
    return shutil.copytree(reference, tmp_path / "copy")


@pytest.fixture
def build_text(tmp_path):
    """Build from text, all into train unless told otherwise, and give the folder."""
    numbers = count()

    def build_text(text, **options):
        source = tmp_path / "input.txt"
        source.write_text(text, encoding="utf-8")
        folder = tmp_path / f"built-{next(numbers)}"
        build(source, output=folder, **{"split": "100/0/0", "workers": 1, **options})
        return folder

    return build_text


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr("coarsen.pipeline.building.steps.TASK_CHARACTERS", 2000)
