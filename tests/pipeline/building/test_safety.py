"""What a build does to a folder that already holds something."""

import shutil

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.files import output as lock
from coarsen.pipeline.building import pieces
from coarsen.pipeline.building.build import build
from coarsen.store.verify import verify
from tests.pipeline.building.helpers import contents, rows_of, start_coarsen

pytestmark = pytest.mark.slow


@pytest.fixture
def rerun(run, arguments):
    def rerun(folder, *options, exit_code=0):
        return run(*arguments, "-o", folder, "--workers", 1, *options, exit_code=exit_code).stderr

    return rerun


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_an_up_to_date_folder_is_left_as_it_is(rerun, copy, force):
    before = {path: path.stat().st_mtime_ns for path in copy.rglob("*")}
    assert "is up to date" in rerun(copy, *force)
    assert {path: path.stat().st_mtime_ns for path in copy.rglob("*")} == before


def test_other_settings_take_force_and_leave_no_old_part(rerun, copy, reference, tmp_path):
    options = ["--shard-size", 9999, "--split", "100/0/0"]
    assert "--shard-size changed from 500 to 9999" in rerun(copy, *options, exit_code=1)
    assert contents(copy) == contents(reference)
    (copy / "notes.txt").write_text("mine")
    rerun(copy, *options, "--force")
    rerun(tmp_path / "fresh", *options)
    assert contents(copy) == contents(tmp_path / "fresh") | {"notes.txt": b"mine"}


def test_an_edited_input_or_lexicon_is_noticed(tmp_path):
    source, entities = tmp_path / "input.txt", tmp_path / "lexicon" / "entities.txt"
    entities.parent.mkdir()
    source.write_text("foo\n")
    entities.write_text("foo\n")
    options = {"output": tmp_path / "built", "lexicon": entities.parent, "workers": 1}
    build(source, **options)
    source.write_text("bar\n")
    entities.write_text("bar\n")
    with pytest.raises(CoarsenError, match=r"input input\.txt changed; the lexicon changed"):
        build(source, **options)
    build(source, force=True, **options)
    assert "bar_entity" in rows_of(tmp_path / "built")[0]["activity_entity"]


@pytest.mark.parametrize(
    "name", ["manifest.json", "arrays/test/part-00000/speakers.npy", "parquet/test/part-7.parquet"]
)
def test_a_damaged_data_set_is_not_up_to_date(rerun, copy, reference, name):
    (copy / name).write_text("damage")
    assert name in rerun(copy, exit_code=1)
    rerun(copy, "--force")
    assert contents(copy) == contents(reference)


def test_the_old_data_set_outlives_a_failed_replacement(run, copy, small_pieces, reference):
    text = b"a good line\n" * 500 + b"\xff\n"
    run("build", "-", "-o", copy, "--force", "--workers", 1, stdin=text, exit_code=1)
    verify(copy, expect=reference, workers=1)


@pytest.mark.parametrize("name", ["thesis.tex", "README.md", "manifest.json", "vocab/a", ".hidden"])
def test_a_folder_of_other_files_is_never_touched(rerun, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    before = tmp_path.stat().st_mtime_ns
    assert "holds other files" in rerun(tmp_path, "--force", exit_code=1)
    assert contents(tmp_path) == {name: b"{}"}
    assert tmp_path.stat().st_mtime_ns == before


def test_force_deletes_no_file_of_the_users(rerun, copy):
    (copy / "arrays" / "embeddings.npy").write_text("mine")
    before = contents(copy)
    assert "embeddings.npy is no part" in rerun(copy, "--seed", 1, "--force", exit_code=1)
    assert contents(copy) == before


def test_the_output_is_no_file_and_holds_no_input(run, rerun, copy, examples):
    inside = shutil.copy(examples / "ubuntu.txt", copy)
    assert "is a file" in rerun(inside, exit_code=1)
    assert "lies in the output" in run("build", inside, "-o", copy, "--force", exit_code=1).stderr


def test_an_input_that_changes_while_it_is_read_fails_the_build(tmp_path, monkeypatch):
    source, annotate = tmp_path / "input.txt", pieces.annotate
    source.write_text("hi\n")

    def edit_and_annotate(job, texts):
        source.write_text("hello\n")
        return annotate(job, texts)

    monkeypatch.setattr(pieces, "annotate", edit_and_annotate)
    with pytest.raises(CoarsenError, match="changed while it was read"):
        build(source, output=tmp_path / "built", workers=1)
    assert not (tmp_path / "built").exists()


def test_a_second_build_is_refused_while_the_first_runs(rerun, tmp_path, reference, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0)
    annotate, refusals = pieces.annotate, []

    def intrude_and_annotate(job, texts):
        refusals.append(rerun(tmp_path, "--seed", 1, "--force", exit_code=1))
        return annotate(job, texts)

    monkeypatch.setattr(pieces, "annotate", intrude_and_annotate)
    rerun(tmp_path)
    assert refusals and all("Another build is writing" in refusal for refusal in refusals)
    assert contents(tmp_path) == contents(reference)


def test_racing_builds_leave_one_whole_data_set(arguments, tmp_path):
    options = ["-o", tmp_path / "built", "--force", "--workers", 1]
    processes = [start_coarsen(*arguments, *options, "--seed", seed) for seed in range(2)]
    messages = [process.communicate()[1] for process in processes]
    assert all("Built" in message or "Another build" in message for message in messages)
    verify(tmp_path / "built", workers=1)
