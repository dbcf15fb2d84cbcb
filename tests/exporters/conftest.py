import pytest

from coarsen.pipeline.building.build import build


@pytest.fixture(scope="session", params=["ubuntu", "twitter"])
def example(request, examples, tmp_path_factory):
    """A data set of several parts."""
    folder = tmp_path_factory.mktemp("exported") / "it's [a] set"
    build(examples / f"{request.param}.txt", output=folder, shard_size=300, workers=1)
    return folder


@pytest.fixture
def build_text(tmp_path):
    """Build a data set with train alone from the text of one file."""

    def build_text(text, name="input.txt", **options):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        build(train=tmp_path / name, output=tmp_path / "data", workers=1, **options)
        return tmp_path / "data"

    return build_text


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
