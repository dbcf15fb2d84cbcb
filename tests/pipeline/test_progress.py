import io
import sys

import pytest

import coarsen


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("stream", "has_bar"), [(Terminal, True), (io.StringIO, False)])
def test_only_a_terminal_gets_a_bar(examples, monkeypatch, stream, has_bar):
    monkeypatch.setattr(sys, "stderr", stream())
    list(coarsen.tokenize(examples / "ubuntu.txt", progress=True))
    assert ("%|" in sys.stderr.getvalue()) == has_bar
