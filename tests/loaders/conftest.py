import pytest


@pytest.fixture(scope="package")
def build(run, tmp_path_factory):
    """Build a data set from a file, or from lines of text."""

    def build(source, *options):
        folder = tmp_path_factory.mktemp("built")
        if isinstance(source, list):
            (folder / "input.txt").write_text("\n".join(source) + "\n", encoding="utf-8")
            source = folder / "input.txt"
        run("build", source, "-o", folder / "data", "--workers", 1, *options)
        return folder / "data"

    return build


@pytest.fixture(scope="package")
def ubuntu(build, examples):
    """In several parts, so that a batch has to draw on more than one."""
    return build(examples / "ubuntu.txt", "--shard-size", 200)


@pytest.fixture(scope="package")
def twitter(build, examples):
    return build(examples / "twitter.txt", "--shard-size", 200)


@pytest.fixture(params=["ubuntu", "twitter"], scope="package")
def either(request):
    return request.getfixturevalue(request.param)
