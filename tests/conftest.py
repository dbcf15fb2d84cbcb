import os
from pathlib import Path

import pytest
from hypothesis import settings

from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import files_in
from coarsen.readers.formats.irc import group_by_channel, read_channel

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def keys_outside_the_home(tmp_path_factory):
    """A masked build saves its key."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.delenv("COARSEN_KEY", raising=False)
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, which the repository cannot hold."""
    if not os.environ.get("COARSEN_DATA"):
        pytest.skip("needs real data: set COARSEN_DATA to its folder")
    return Path(os.environ["COARSEN_DATA"]).resolve()


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="session")
def run():
    """Run the command line in this process. Fails unless it ends with the expected exit code."""
    from click.testing import CliRunner

    from coarsen.cli import main

    def run(*arguments, stdin=None, exit_code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return run


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("COARSEN_SLOW"):
        pytest.skip("is slow: set COARSEN_SLOW=1")


def pytest_make_parametrize_id(val, argname):
    """Packed bytes can hold a timestamp, and parallel workers must agree on a test's name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture
def save_logs(tmp_path):
    """Write logs, given by their names, and return their folder."""

    def save(logs):
        for name, text in logs.items():
            path = tmp_path / "logs" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "logs"

    return save


@pytest.fixture(scope="session")
def read_folder():
    """The messages of each channel in a folder, and the report."""

    def read_folder(folder, **settings):
        report = Report()
        channels = group_by_channel(files_in(str(folder), report))
        return [list(read_channel(logs, Settings(**settings), report)) for logs in channels], report

    return read_folder


@pytest.fixture(scope="session")
def example(examples, read_folder):
    """The messages of the example log."""
    [messages], _ = read_folder(examples / "logs")
    return messages
