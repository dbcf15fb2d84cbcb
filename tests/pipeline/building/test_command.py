"""The command's input, its summary and its refusals."""

import hashlib

import pytest

from coarsen.pipeline.building.build import build
from tests.pipeline.building.helpers import contents, manifest_of, rows_of


def test_the_summary(run, tmp_path):
    train, test = tmp_path / "train.txt", tmp_path / "test.txt"
    train.write_bytes(b"a b __eou__ a\n\n\xff\n  \n")
    test.write_text("a b b c\n")
    options = ["--train", train, "--test", test, "--skip-bad", "--workers", 1]
    result = run("build", *options, "-o", tmp_path / "built")
    manifest, lines = manifest_of(tmp_path / "built"), result.stderr.splitlines()
    assert [line.split()[:6] for line in lines[2:5]] == [
        ["train", "1", "2", "3", "1", "0.00%"],
        ["validation", "0", "0", "0", "0", "-"],
        ["test", "1", "1", "4", "1", "25.00%"],
    ]
    assert manifest["left_out"] == {"bad records": 1, "blank lines and empty dialogues": 2}
    assert "Left out blank lines and empty dialogues: 2" in lines
    assert "train.txt, line 3" in result.stderr
    assert lines[-1] == f"Fingerprint: {manifest['fingerprint']}"
    assert result.stdout == ""


def test_standard_input(run, examples, reference, tmp_path):
    text = (examples / "ubuntu.txt").read_bytes()
    command = ["build", "-", "-o", tmp_path, "--workers", 1]
    run(*command, stdin=text)
    manifest = manifest_of(tmp_path)
    assert manifest["fingerprint"] == manifest_of(reference)["fingerprint"]
    assert manifest["inputs"][0]["sha256"] == hashlib.sha256(text).hexdigest()
    assert "up to date" in run(*command, stdin=text).stderr
    assert "--force" in run(*command, stdin=text + b"more\n", exit_code=1).stderr
    assert not (tmp_path / ".coarsen-work").exists()


def test_paths_with_spaces_quotes_and_patterns(run, examples, tmp_path):
    source = tmp_path / 'it\'s "é" [1].txt'
    source.write_bytes((examples / "ubuntu.txt").read_bytes())
    folder = tmp_path / 'o\'Neil "data" [*]' / "key=value; --"
    run("build", source, "-o", folder, "--workers", 1)
    run("verify", folder, "--workers", 1)
    assert {row["source"] for row in rows_of(folder)} == {source.name}
    assert "60" in run("sql", folder, "SELECT count(*) FROM dialogues").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--split", "80/20"], "percentages of train, validation and test"),
        (["--split", "80/10/5"], "add up to 100"),
        (["--split", "110/-10/0"], "add up to 100"),
        (["--shard-size", 0], "--shard-size is 0"),
        (["--seed", 10**30], "--seed is"),
        (["--max-words", -1], "--max-words is -1"),
        (["--test", "other.txt"], "either inputs to be split, or ready-made splits"),
        (["--vocab-from", "nowhere"], "nowhere is not a data set"),
    ],
)
def test_bad_options_are_refused_before_any_work(run, examples, tmp_path, options, message):
    result = run("build", examples / "ubuntu.txt", "-o", tmp_path / "built", *options, exit_code=1)
    assert message in result.stderr
    assert not (tmp_path / "built").exists()


def test_ready_made_splits_that_do_not_fit_are_refused(run, examples, tmp_path):
    command = ["build", "--train", examples / "ubuntu.txt", "-o", tmp_path]
    assert "two corpora" in run(*command, "--test", examples / "twitter.txt", exit_code=1).stderr
    assert "--split has no effect" in run(*command, "--split", "80/10/10", exit_code=1).stderr


@pytest.mark.parametrize(
    ("text", "message"), [(b"", "No dialogue"), (b"\n\n", "No dialogue"), (b"a\n\xff\n", "line 2")]
)
def test_bad_input_leaves_nothing_behind(run, tmp_path, text, message):
    result = run("build", "-", "-o", tmp_path / "built", "--workers", 1, stdin=text, exit_code=1)
    assert message in result.stderr
    assert not (tmp_path / "built").exists()


def test_equal_settings_in_other_spellings_give_the_same_bytes(examples, reference, tmp_path):
    spellings = {"split": "80.0 / 10 / 010", "encoding": "UTF8", "corpus": "ubuntu"}
    build([examples / "ubuntu.txt"], output=tmp_path, shard_size=500, workers=1, **spellings)
    assert contents(tmp_path) == contents(reference)
