import pytest

from coarsen.pipeline.building.build import build
from coarsen.store.verify import verify
from tests.pipeline.building.helpers import SPLITS, manifest_of, rows_of, vocabulary_of

LINES = [f"message {number}\n" for number in range(1000)]
TWCS_HEADER = "tweet_id,author_id,inbound,created_at,text,response_tweet_id,in_response_to_tweet_id"


def texts_by_split(folder):
    return {split: {row["text"] for row in rows_of(folder, split)} for split in SPLITS}


def test_shares_follow_the_percentages_and_ids_the_input(build_text, small_pieces):
    folder = build_text("".join(LINES), split="70/20/10")
    ids = [[row["dialogue_id"] for row in rows_of(folder, split)] for split in SPLITS]
    assert list(map(len, ids)) == pytest.approx([700, 200, 100], abs=40)
    assert all(run == sorted(run) for run in ids)
    assert all(row["text"] == f"message {row['dialogue_id']}" for row in rows_of(folder))


def test_a_split_depends_on_the_text_and_the_seed_alone(build_text):
    first = texts_by_split(build_text("".join(LINES), split=None))
    twice_backwards = build_text("".join(LINES[::-1] * 2), split=None)
    assert texts_by_split(twice_backwards) == first
    assert manifest_of(twice_backwards)["duplicates"] == {"validation": 0, "test": 0}
    assert texts_by_split(build_text("".join(LINES), split=None, seed=1)) != first


def test_the_hash_never_changes(build_text):
    folder = build_text("".join(LINES[:8]), split="50/25/25")
    ids = [[row["dialogue_id"] for row in rows_of(folder, split)] for split in SPLITS]
    assert ids == [[0, 3, 5, 6], [1, 7], [2, 4]]


def test_a_thread_stays_in_one_split_and_its_duplicates_are_reported(tmp_path):
    date, rows = "Tue Oct 31 22:10:47 +0000 2017", [TWCS_HEADER]
    for root in range(10, 410, 10):
        rows.append(f"{root},u{root},True,{date},help,,")
        rows.append(f"{root + 1},shop,False,{date},sorry,,{root}")
        rows.append(f"{root + 2},shop,False,{date},first {root},,{root}")
        rows.append(f"{root + 3},shop,False,{date},second {root},,{root}")
    (tmp_path / "twcs.csv").write_text("\n".join(rows))
    folder = tmp_path / "built"
    built = build(tmp_path / "twcs.csv", output=folder, split="50/0/50", workers=1)
    test = texts_by_split(folder)["test"]
    roots = [{text.split()[1] for text in test if word in text} for word in ("first", "second")]
    assert roots[0] == roots[1] and 0 < len(roots[0]) < 40
    assert built.manifest.duplicates == {"validation": 0, "test": len(roots[0])}


def test_ready_made_splits(run, tmp_path):
    files = {"train": "a\nb\n", "validation": "a\nc\n", "test": "c\nb\nd\n"}
    options = []
    for split, text in files.items():
        (tmp_path / f"{split}.txt").write_text(text)
        options += [f"--{split}", tmp_path / f"{split}.txt"]
    folder = tmp_path / "built"
    summary = run("build", *options, "-o", folder, "--workers", 1).stderr
    ids = [[row["dialogue_id"] for row in rows_of(folder, split)] for split in SPLITS]
    assert ids == [[0, 1], [2, 3], [4, 5, 6]]
    assert vocabulary_of(folder)["token"][4:] == ["a", "b"]
    assert "1 in validation with the text of a dialogue in train" in summary
    assert "2 in test with the text of a dialogue in train or validation" in summary


@pytest.mark.parametrize(("split", "kept"), [("100/0/0", "train"), ("0/0/100", "test")])
def test_an_empty_split_has_no_files(build_text, split, kept):
    folder = build_text("".join(LINES[:50]), split=split)
    assert [path.name for path in folder.glob("[pa]*/*")] == [kept, kept]
    assert len(rows_of(folder)) == 50
    verify(folder, workers=1)
