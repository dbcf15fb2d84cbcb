import pytest


@pytest.fixture
def write_lexicon(tmp_path):
    """Make a lexicon folder from `entities="..."` and the like. `toml` is lexicon.toml."""

    def write(name="lexicon", **texts):
        folder = tmp_path / name
        folder.mkdir()
        for kind, text in texts.items():
            file = "lexicon.toml" if kind == "toml" else f"{kind.replace('_', '-')}.txt"
            (folder / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        return folder

    return write
