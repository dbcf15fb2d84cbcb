"""Real kills and real failures to write."""

import os
import signal
from pathlib import Path

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.pipeline.building import pieces
from coarsen.pipeline.building.build import build
from coarsen.store.snapshot import open_data_set
from coarsen.store.verify import verify
from tests.pipeline.building.helpers import contents, kill_at_rename, start_coarsen, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def killed(arguments, tmp_path):
    """Kill a build just before it would put in place the file whose name ends so."""

    def killed(ending, *options, passing=0):
        folder = tmp_path / "copy"
        command = [*arguments, "-o", folder, "--workers", 1, *options]
        process = start_coarsen(*command, before=kill_at_rename(ending, passing))
        process.communicate()
        assert process.returncode == -signal.SIGKILL
        return folder

    return killed


@pytest.fixture
def resume(examples, small_pieces, monkeypatch):
    """Run the build again, and give the number of utterances that it had to annotate."""
    annotate, annotated = pieces.annotate, []

    def counting(job, dialogues):
        annotated.extend(dialogues.bodies)
        return annotate(job, dialogues)

    def resume(folder, **options):
        monkeypatch.setattr(pieces, "annotate", counting)
        build(examples / "ubuntu.txt", output=folder, shard_size=500, workers=1, **options)
        return len(annotated)

    return resume


def assert_unfinished(folder):
    with pytest.raises(CoarsenError, match="unfinished build"):
        open_data_set(folder)


def test_a_kill_while_annotating_keeps_the_finished_pieces(killed, resume, reference):
    folder = killed(".arrow", passing=4)
    assert_unfinished(folder)
    assert [path.name for path in folder.iterdir()] == [".coarsen-work"]
    assert 0 < resume(folder) < open_data_set(reference).manifest.total().utterances * 0.7
    assert contents(folder) == contents(reference)


def test_a_kill_while_writing_keeps_the_finished_parts(killed, resume, reference):
    folder = killed("train/part-00002/words.tokens.npy")
    assert_unfinished(folder)
    [finished] = folder.rglob("train/part-00001.parquet")
    written = finished.stat().st_mtime_ns
    next(folder.rglob("train/part-00000.parquet")).write_bytes(b"")  # As after a power cut.
    assert resume(folder) == 0
    assert (folder / "parquet/train/part-00001.parquet").stat().st_mtime_ns == written
    assert contents(folder) == contents(reference)


def test_a_piece_that_a_power_cut_emptied_is_annotated_again(killed, resume, reference):
    folder = killed("words.parquet")
    next(folder.rglob("*.arrow")).write_bytes(b"")
    assert resume(folder) > 0
    assert contents(folder) == contents(reference)


@pytest.mark.parametrize(
    ("ending", "characters"), [("words.parquet", 3000), ("train/part-00002.parquet", 700)]
)
def test_another_task_size_resumes_to_the_same_bytes(
    killed, resume, reference, monkeypatch, ending, characters
):
    folder = killed(ending)
    monkeypatch.setattr("coarsen.pipeline.building.steps.TASK_CHARACTERS", characters)
    resume(folder)
    assert contents(folder) == contents(reference)


def test_other_settings_do_not_resume_from_old_work(killed, resume, tmp_path):
    folder = killed("train/part-00002.parquet")
    resume(folder, tokenizer="none")
    resume(tmp_path / "fresh", tokenizer="none")
    assert contents(folder) == contents(tmp_path / "fresh")


def test_a_killed_replacement_keeps_the_old_data_set(copy, killed, reference):
    verify(killed("publishing.json", "--seed", 1, "--force"), expect=reference, workers=1)


@pytest.mark.parametrize("ending", ["copy/parquet/train/part-00001.parquet", "copy/manifest.json"])
def test_a_kill_amid_the_swap_is_finished_by_a_rerun(copy, killed, resume, tmp_path, ending):
    folder = killed(ending, "--seed", 1, "--force")
    verify(folder, workers=1)
    assert resume(folder, seed=1, force=True) == 0
    resume(tmp_path / "fresh", seed=1)
    assert contents(folder) == contents(tmp_path / "fresh")


@pytest.mark.parametrize("limit", [1000, 8000, "manifest"])
def test_a_full_disk_is_named_and_resumed_from(arguments, resume, reference, tmp_path, limit):
    if limit == "manifest":
        limit = (reference / "manifest.json").stat().st_size - 1
    limited = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    process = start_coarsen(*arguments, "-o", tmp_path, "--workers", 2, before=limited)
    [message] = process.communicate()[1].splitlines()
    assert "Make room, and run the same command again" in message
    assert not (tmp_path / "manifest.json").exists()
    resume(tmp_path)
    assert contents(tmp_path) == contents(reference)


def workers_of(pid):
    """The process's descendants that have no children, and do not just track semaphores."""
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in files for child in file.read_text().split()]
    busy = [c for c in children if "resource_tracker" not in Path(f"/proc/{c}/cmdline").read_text()]
    return [worker for child in busy for worker in workers_of(child) or [child]]


@pytest.mark.skipif(not Path("/proc/thread-self/children").exists(), reason="needs Linux's /proc")
def test_a_dead_worker_fails_the_run(examples, tmp_path):
    source, folder = tmp_path / "long.txt", tmp_path / "built"
    source.write_bytes((examples / "ubuntu.txt").read_bytes() * 300)
    process = start_coarsen("build", source, "-o", folder, "--workers", 2)
    wait_until(lambda: len(list(folder.rglob("piece-*.arrow"))) > 1)
    os.kill(workers_of(process.pid)[0], signal.SIGKILL)
    [message] = process.communicate(timeout=60)[1].splitlines()
    assert process.returncode == 1 and "worker" in message
    assert_unfinished(folder)


def test_cleaned_logs_are_the_same_after_a_kill(run, examples, tmp_path):
    cleaning = ["--drop", "bots", "--mask", "all", "--min-turns", 3, "--dedup", "near"]
    command = ["build", examples / "logs", *cleaning, "--workers", 1, "-o"]
    process = start_coarsen(*command, tmp_path / "killed", before=kill_at_rename("speakers.npy"))
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    run(*command, tmp_path / "killed")
    run(*command, tmp_path / "fresh")
    assert contents(tmp_path / "killed") == contents(tmp_path / "fresh")
