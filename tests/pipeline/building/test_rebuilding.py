"""A data set as the input of a build."""

import pyarrow.parquet as pq
import pytest

import coarsen
from tests.pipeline.building.helpers import (
    SPLITS,
    assert_counts_are_of_train,
    manifest_of,
    rows_of,
    vocabulary_of,
)
from tests.pipeline.building.test_nights import THREADS, content_of, invent_messages, write_table


@pytest.fixture
def rebuild(tmp_path):
    return lambda *folders, **options: coarsen.build(
        list(folders), output=tmp_path / "new", workers=1, **options
    )


def test_it_merges_the_parts_and_keeps_all_else(reference, rebuild, tmp_path):
    built = rebuild(reference, shard_size=10**6)
    assert [len(built.manifest.splits[split]) for split in SPLITS] == [1, 1, 1]
    assert rows_of(tmp_path / "new") == rows_of(reference)
    coarsen.verify(tmp_path / "new", expect=reference, workers=1)
    assert rebuild(reference, shard_size=10**6).was_up_to_date


def test_it_adds_a_scheme_and_cleans_further(reference, rebuild, tmp_path):
    built = rebuild(reference, scheme="keywords", min_turns=4)
    assert built.manifest.streams == ("words", "noun", "activity_entity", "keywords")
    for split in SPLITS:
        ids = {row["dialogue_id"] for row in rows_of(reference, split) if row["turn"] >= 3}
        assert {row["dialogue_id"] for row in rows_of(tmp_path / "new", split)} == ids
    assert built.manifest.account.read == manifest_of(reference)["account"]["read"]


def test_it_keeps_its_own_ids_on_request(reference, rebuild, tmp_path):
    built = rebuild(reference, vocab_from=reference, scheme="keywords", min_turns=4)
    assert vocabulary_of(tmp_path / "new")["token"] == vocabulary_of(reference)["token"]
    assert built.manifest.settings.vocab_from is None
    assert_counts_are_of_train(tmp_path / "new")


def test_two_are_merged_and_their_copies_found(reference, copy, rebuild):
    count = manifest_of(reference)["account"]["read"]
    assert rebuild(reference, copy).manifest.total().dialogues == 2 * count
    assert rebuild(reference, copy, dedup="exact", force=True).manifest.total().dialogues == count


def test_it_gives_an_appended_data_set_the_fingerprint_of_one_build(
    examples, reference, rebuild, tmp_path
):
    lines, grown = (examples / "ubuntu.txt").read_bytes().splitlines(True), tmp_path / "grown"
    for count in (20, len(lines)):
        (tmp_path / "ubuntu.txt").write_bytes(b"".join(lines[:count]))
        coarsen.build(tmp_path / "ubuntu.txt", output=grown, append=True, workers=1)
    with pytest.raises(coarsen.CoarsenError, match="has been appended to, so its words"):
        coarsen.verify(grown, expect=reference, workers=1)
    assert rebuild(grown).manifest.fingerprint == manifest_of(reference)["fingerprint"]


def test_threads_go_on_in_a_copy_that_was_masked(rebuild, tmp_path):
    rows, options = invent_messages(8), {"field": THREADS, "dedup": "exact", "workers": 1}
    paths = [tmp_path / "0.csv", tmp_path / "1.csv"]
    write_table(paths[0], rows[:25])
    write_table(paths[1], rows[25:])
    coarsen.build(paths[0], output=tmp_path / "old", **options)
    rebuild(tmp_path / "old", mask="emails")
    coarsen.build(paths, output=tmp_path / "new", append=True, workers=1)
    for path in (tmp_path / "new").rglob("*.parquet"):
        assert "example.org" not in str(pq.ParquetFile(path).read().to_pydict())
    coarsen.build(paths, output=tmp_path / "whole", mask="emails", **options)
    assert content_of(tmp_path / "new") == content_of(tmp_path / "whole")
    coarsen.verify(tmp_path / "new", workers=1)


def test_what_cannot_be_done_is_refused(examples, reference, rebuild):
    with pytest.raises(coarsen.CoarsenError, match="--split has no effect"):
        rebuild(reference, split="50/25/25")
    with pytest.raises(coarsen.CoarsenError, match="add the files with --append"):
        rebuild(reference, examples / "ubuntu.txt")
