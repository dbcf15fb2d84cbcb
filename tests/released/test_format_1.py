"""The first release built these from the examples. Never rebuild them: they must always open."""

import shutil
from pathlib import Path

import pytest

from coarsen.loaders.dataset import Dataset
from coarsen.pipeline.building.build import build
from coarsen.store.verify import verify
from tests.pipeline.building.helpers import (
    SPLITS,
    assert_decodes_to_its_rows,
    assert_grew_from,
    dialogues_of,
    rows_of,
    vocabulary_of,
    with_markers,
)

FROZEN = Path(__file__).parent / "format-1"
TWITTER = FROZEN.with_name("format-1-twitter")


@pytest.mark.parametrize(
    ("folder", "fingerprint"), [(FROZEN, "eb31eb6f44114133"), (TWITTER, "5228e392c7848ca8")]
)
def test_it_verifies_with_its_first_fingerprint(folder, fingerprint):
    verify(folder, expect=fingerprint, workers=1)
    assert_decodes_to_its_rows(folder)


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize(("folder", "corpus"), [(FROZEN, "ubuntu"), (TWITTER, "twitter")])
def test_it_loads_as_its_rows(folder, corpus, split):
    dataset, known = Dataset(folder, split), set(vocabulary_of(folder)["token"])
    expected = [
        [token for tokens in with_markers(dialogue, "tokens", known, corpus) for token in tokens]
        for dialogue in dialogues_of(rows_of(folder, split))
    ]
    assert [dataset.decode(dialogue["words"]) for dialogue in dataset] == expected


@pytest.mark.parametrize(("folder", "word"), [(FROZEN, "firefox_entity"), (TWITTER, "_tenses")])
def test_the_commands_open_it_and_leave_it_as_it_is(run, tmp_path, folder, word):
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    assert str(len(rows_of(folder))) in run("sql", folder, "SELECT count(*) FROM utterances").stdout
    assert word in run("show", folder, 0).stdout
    assert "validation" in run("stats", folder).stdout
    run("stats", folder, "--html", tmp_path / "report.html")
    for form in ("text", "jsonl", "megatron"):
        told = run("export", folder, "--to", form, "-o", tmp_path / form).stderr
        assert f"train: {len(Dataset(folder))} dialogues" in told
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


def test_an_append_brings_it_up_to_date(tmp_path):
    copy, new = shutil.copytree(FROZEN, tmp_path / "copy"), tmp_path / "new.txt"
    new.write_text("my zebra will not boot __eou__")
    build(new, output=copy, append=True, workers=1)
    assert_grew_from(FROZEN, copy, added=1)


def test_it_lends_its_ids(run, tmp_path):
    folder = tmp_path / "built"
    run("build", "-", "-o", folder, "--vocab-from", FROZEN, "--workers", 1, stdin="install firefox")
    assert vocabulary_of(folder) == vocabulary_of(FROZEN)
    assert_decodes_to_its_rows(folder)
