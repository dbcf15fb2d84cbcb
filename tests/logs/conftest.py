import pytest

from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.readers.formats.irc.days import group_by_channel
from coarsen.readers.formats.irc.reading import read_channel
from coarsen.storage.folders import files_in


@pytest.fixture
def save(tmp_path):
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
