"""The first release built format-1/ from the examples. Never rebuild it: it must always open."""

from pathlib import Path

import pytest

from coarsen.dataset.verify import verify
from coarsen.loaders.dataset import Dataset
from tests.dataset.helpers import (
    SPLITS,
    assert_decodes_to_its_rows,
    dialogues_of,
    rows_of,
    vocabulary_of,
    with_markers,
)

FROZEN = Path(__file__).parent / "format-1"


def test_it_verifies_with_its_first_fingerprint():
    verify(FROZEN, expect="eb31eb6f44114133", workers=1)
    assert_decodes_to_its_rows(FROZEN)


@pytest.mark.parametrize("split", SPLITS)
def test_it_loads_as_its_rows(split):
    dataset, known = Dataset(FROZEN, split), set(vocabulary_of(FROZEN)["token"])
    expected = [
        [token for tokens in with_markers(dialogue, "tokens", known, "ubuntu") for token in tokens]
        for dialogue in dialogues_of(rows_of(FROZEN, split))
    ]
    assert [dataset.decode(dialogue["words"]) for dialogue in dataset] == expected


def test_the_commands_open_it(run):
    assert str(len(rows_of(FROZEN))) in run("sql", FROZEN, "SELECT count(*) FROM utterances").stdout
    assert "firefox_entity" in run("show", FROZEN, 0).stdout
    assert "validation" in run("stats", FROZEN).stdout


def test_it_lends_its_ids(build_text):
    folder = build_text("install firefox\n", vocab_from=FROZEN)
    assert vocabulary_of(folder) == vocabulary_of(FROZEN)
    assert_decodes_to_its_rows(folder)
