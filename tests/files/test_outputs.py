"""An output never harms an input, a data set, or the file that it replaces."""

import errno
import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import coarsen
from coarsen.core.errors import CoarsenError
from tests.files.helpers import dialogues
from tests.pipeline.building.helpers import contents, wait_until

COARSEN = [sys.executable, "-m", "coarsen"]


@pytest.fixture
def data(tmp_path, monkeypatch):
    """data/x.txt in the working folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "x.txt").write_text(dialogues(1, 2))
    return tmp_path / "data"


@pytest.mark.parametrize("given", ["data/x.txt", "data", "data/*.txt", "link.txt"])
@pytest.mark.parametrize("output", ["data/x.txt", "data/../data/x.txt", "link.txt", "hard.txt"])
def test_an_input_is_not_written_over(run, data, given, output):
    Path("link.txt").symlink_to("data/x.txt")
    os.link("data/x.txt", "hard.txt")
    result = run("extract", "--scheme", "noun", given, "-o", output, exit_code=1)
    assert "the input" in result.stderr
    assert contents(data) == {"x.txt": dialogues(1, 2).encode()}


@pytest.mark.parametrize(
    "rest", ["data/x.txt >> data/x.txt", "- -o data/x.txt < data/x.txt", "data > data/tokens.txt"]
)
def test_a_shells_redirect_is_checked_too(data, rest):
    result = subprocess.run(
        f"{' '.join(COARSEN)} tokenize {rest}", shell=True, stderr=-1, text=True
    )
    assert result.returncode == 1 and "is the input" in result.stderr
    assert (data / "x.txt").read_text() == dialogues(1, 2)


def test_a_recipe_or_a_scheme_is_not_written_over(run, data):
    (data.parent / "my.toml").write_text('inputs = "data"\nscheme = ["my.py:one"]')
    (data.parent / "my.py").write_text("def one(utterance): return [('one', [])]")
    for output in ("my.toml", "my.py"):
        result = run("extract", "--config", "my.toml", "-o", output, exit_code=1)
        assert f"is the input {output}" in result.stderr


def test_a_filter_leaves_no_output_that_its_next_run_would_read(run, data):
    result = run("tokenize", "data", "-o", "data/tokens.txt", exit_code=1)
    assert "would be read as data" in result.stderr
    for _ in range(2):
        run("tokenize", "data", "-o", "data/tokens.out", "--workers", 1)
    assert len((data / "tokens.out").read_text().splitlines()) == 2


def test_a_build_passes_over_its_own_output(run, data):
    run("build", "data", "-o", "elsewhere", "--workers", 1)
    run("build", "data", "-o", "data/built", "--workers", 1)
    assert contents(data / "built") == contents(data.parent / "elsewhere")
    for again in (["data"], ["data/*"], ["data/**/*.*"], ["data/built", "data/x.txt"]):
        assert "is up to date" in run("build", *again, "-o", "data/built", "--workers", 1).stderr


@pytest.mark.parametrize(
    "name", ["manifest.json", "README.md", "parquet/train/x.parquet", "arrays/new", "vocab"]
)
def test_no_output_spoils_a_data_set(run, local, data, name):
    copy = shutil.copytree(local, data.parent / "copy")
    Path("link").symlink_to(copy)
    for command in (
        ["stats", copy, "--html"],
        ["export", copy, "--to", "text", "--force", "-o"],
        ["tokenize", "data", "-o"],
        ["build", "data", "--force", "-o"],
    ):
        assert "would spoil" in run(*command, f"link/{name}", exit_code=1).stderr
    assert contents(copy) == contents(local)


def test_a_page_and_an_export_may_lie_beside_a_data_sets_files(run, local, tmp_path):
    copy = shutil.copytree(local, tmp_path / "copy")
    run("stats", copy, "--html", copy / "report.html")
    run("export", copy, "--to", "text", "-o", copy / "text")
    assert "is intact" in run("verify", copy).stdout


@pytest.mark.parametrize("code", [errno.EACCES, errno.EROFS])
def test_a_read_only_data_set_is_up_to_date(run, examples, local, monkeypatch, code):
    def refuse(path, *arguments, mkdir=os.mkdir):  # A mode would not stop root.
        if str(path).startswith(str(local)):
            raise OSError(code, os.strerror(code))
        mkdir(path, *arguments)

    monkeypatch.setattr(os, "mkdir", refuse)
    command = ["build", examples / "ubuntu.txt", "-o", local, "--workers", 1]
    assert "is up to date" in run(*command).stderr
    assert "cannot be written" in run(*command, "--seed", 1, "--force", exit_code=1).stderr


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_file_keeps_its_mode(run, data, tmp_path, mode):
    (output := tmp_path / "out.txt").touch()
    output.chmod(mode)
    run("tokenize", "data", "-o", output, "--workers", 1)
    assert output.read_text() and stat.S_IMODE(output.stat().st_mode) == mode


def test_sigterm_leaves_no_draft(tmp_path):
    (tmp_path / "out.txt").write_text("old")
    command = [*COARSEN, "tokenize", "-", "-o", tmp_path / "out.txt", "--workers", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_until(lambda: any(tmp_path.glob(".*")))
        process.terminate()
        assert (process.wait(60), process.stderr.read()) == (-signal.SIGTERM, b"")
    assert contents(tmp_path) == {"out.txt": b"old"}


@pytest.mark.parametrize("text", [None, b"\xff\n", b"\n"])
def test_a_failed_build_leaves_no_new_folder(data, text):
    if text:
        (data / "y.txt").write_bytes(text)
    with pytest.raises(CoarsenError):
        coarsen.build("data/y.txt", output="new/deep/built", workers=1)
    assert list(data.parent.iterdir()) == [data]


def test_a_folder_within_a_file_is_named(run, data):
    result = run("build", "data", "-o", "data/x.txt/built", exit_code=1)
    assert "data/x.txt/built cannot be written: Not a directory" in result.stderr


def test_one_kind_of_output_keeps_off_anothers_unfinished_work(run, local, tmp_path):
    (tmp_path / ".coarsen-work").mkdir()
    result = run("export", local, "--to", "text", "-o", tmp_path, "--force", exit_code=1)
    assert "such as .coarsen-work" in result.stderr


def test_a_plan_cannot_reach_outside_its_folder(run, data):
    (work := data.parent / "built" / ".coarsen-work").mkdir(parents=True)
    (work / "publishing.json").write_text(
        '{"staged": "a", "names": [], "stale": ["../data/x.txt"]}'
    )
    assert "is damaged" in run("build", "data", "-o", "built", exit_code=1).stderr
    assert (data / "x.txt").exists()
