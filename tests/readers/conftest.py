import io
import sys
from pathlib import Path

import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes, exactly as given, to a file under the test's folder."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def pipe_in(monkeypatch):
    def pipe_in(content):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return "-"

    return pipe_in


@pytest.fixture
def faults():
    return Path(__file__).parent / "faults"
