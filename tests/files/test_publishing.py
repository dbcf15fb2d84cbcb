"""Wherever a run is killed, and whoever else writes, readers see one whole output."""

import json
import re
import shutil
import threading
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace

import pytest
from fsspec.implementations.memory import MemoryFileSystem

import coarsen
from coarsen.core.errors import CoarsenError
from coarsen.files.folders import folder_at
from coarsen.files.output import OutputKind, claimed
from coarsen.store.snapshot import Snapshot
from tests.files.helpers import FEW_FILES, contents, dialogues, objects, put

OLD = {"parts/kept": b"kept", "parts/changed": b"old", "parts/gone": b"gone", "card": b"one"}
NEW = {"parts/kept": b"kept", "parts/changed": b"new", "parts/added": b"added", "card": b"two"}
KIND = OutputKind(
    "a data set", ".coarsen-work", re.compile(r"parts/\w+|card|manifest.json"), ["parts"], bool
)


def with_manifest(files):
    hashes = {name: sha256(content).hexdigest() for name, content in files.items()}
    return files | {"manifest.json": json.dumps({"files": hashes, "sizes": {}}).encode()}


def stage(output, files, recipe="recipe"):
    staged = output.work_on(recipe) / "staged"
    for name, content in files.items():
        folder_at(staged).write(name, content)
    return staged


def fill(location, files):
    for name, content in files.items():
        folder_at(location).write(name, content)
    return location


def append(location):
    with claimed(location, KIND) as output:
        changes = {name: data for name, data in with_manifest(NEW).items() if name != "parts/kept"}
        output.add(stage(output, changes), stale=["parts/gone"])


def open_files(location):
    return Snapshot(location, lambda content, _: SimpleNamespace(**json.loads(content)))


def read_files(location):
    snapshot = open_files(location)
    assert set(snapshot.folder.files_in(["parts"])) <= set(snapshot.manifest.files)
    return {name: snapshot.check_hash(name).read_bytes() for name in snapshot.manifest.files}


def read_all(location):
    return contents(location) if isinstance(location, Path) else objects(location)


def record_states(location, act):
    """What a kill would leave before each rename, copy, write or deletion."""
    states, lock = [], threading.Lock()
    steps = [(Path, "replace"), (Path, "unlink"), (shutil, "rmtree")]
    steps += [(MemoryFileSystem, name) for name in ("cp_file", "rm_file", "pipe_file")]

    def recording(step):
        def record(*arguments, **options):
            with lock:
                if (state := read_all(location)) not in states:
                    states.append(state)
            return step(*arguments, **options)

        return record

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("coarsen.files.folders._TRANSFERS", 1)
        for owner, name in steps:
            patch.setattr(owner, name, recording(getattr(owner, name)))
        act(location)
    return states


@pytest.fixture(params=["disk", "bucket"])
def place(request, tmp_path, memory):
    return lambda name: tmp_path / str(name) if request.param == "disk" else f"{memory}/{name}"


def test_a_kill_at_any_step_leaves_the_old_or_the_new_whole_and_a_rerun_finishes(place):
    seen = []
    for number, state in enumerate(record_states(fill(place("out"), with_manifest(OLD)), append)):
        killed = fill(place(number), state)
        seen.append(read_files(killed))
        if seen[-1] == OLD:
            append(killed)
        else:
            with claimed(killed, KIND) as output:
                output.clear_work()
        assert read_all(killed) == with_manifest(NEW)
    olds = seen.count(OLD)
    assert olds and seen[olds:] == [NEW] * (len(seen) - olds) and len(seen) - olds > 5


def test_a_real_append_passes_verify_at_every_step(place, tmp_path):
    options = {"append": True, "workers": 1, **FEW_FILES}
    for day in (1, 2):
        (tmp_path / f"{day}.txt").write_text(dialogues(day))
    coarsen.build(tmp_path / "1.txt", output=place("out"), **options)
    states = record_states(
        place("out"), lambda out: coarsen.build(tmp_path / "2.txt", output=out, **options)
    )
    planned = [state for state in states if ".coarsen-work/publishing.json" in state]
    for number, state in enumerate(planned[::3]):
        killed = fill(place(number), state)
        assert coarsen.verify(killed, workers=1).manifest.total().dialogues == 2
        assert len(coarsen.Dataset(killed)) == 2
    assert len(planned) > 9


def test_an_unchanged_file_is_not_touched(tmp_path):
    before = (fill(tmp_path, with_manifest(OLD)) / "parts/kept").stat()
    append(tmp_path)
    assert (tmp_path / "parts/kept").stat() == before


def test_an_open_reader_keeps_the_unchanged_files_and_never_gets_a_rewritten_one(place):
    snapshot = open_files(fill(place("out"), with_manifest(OLD)))
    append(place("out"))
    assert snapshot.check_hash("parts/kept").read_bytes() == b"kept"
    for name in ("parts/changed", "parts/gone"):
        with pytest.raises(CoarsenError, match="built again after it was opened"):
            snapshot.path(name)


def test_a_file_that_is_replaced_between_its_path_and_its_opening_fails_the_reading(tmp_path):
    snapshot = open_files(fill(tmp_path, with_manifest(OLD)))
    with pytest.raises(CoarsenError, match="built again"), snapshot.reading():
        path = snapshot.path("parts/changed")
        append(tmp_path)
        path.read_bytes()


def test_a_reader_of_a_killed_run_goes_on_when_the_next_run_has_finished_it(place):
    states = record_states(fill(place("out"), with_manifest(OLD)), append)
    first = next(state for state in states if ".coarsen-work/publishing.json" in state)
    snapshot = open_files(fill(place("killed"), first))
    with claimed(place("killed"), KIND):
        assert {name: snapshot.check_hash(name).read_bytes() for name in NEW} == NEW


def test_an_empty_plan_after_a_power_cut_is_no_plan(tmp_path):
    fill(tmp_path, with_manifest(OLD) | {".coarsen-work/publishing.json": b""})
    assert read_files(tmp_path) == OLD
    append(tmp_path)
    assert contents(tmp_path) == with_manifest(NEW)


@pytest.mark.parametrize(
    ("moment", "refuses_conditions"),
    [("PUT .*publishing.json", False), ("PUT .*/out/card", False), ("PUT .*/out/card", True)],
)
def test_of_two_writers_in_s3_one_that_reports_success_has_its_data_there(
    s3, tmp_path, monkeypatch, moment, refuses_conditions
):
    """The second publishes while this request of the first is on its way."""
    out, successes = f"{s3.url}/out", []
    s3.refuses_conditions = refuses_conditions
    with ExitStack() as stack:
        writers = []
        for name in ("first", "second"):
            monkeypatch.setenv("COARSEN_CACHE", str(tmp_path / name))
            output = stack.enter_context(claimed(out, KIND))
            # Both have started before either has cleared the other's work.
            monkeypatch.setattr(output.work, "clear", lambda keep=None: True)
            files = with_manifest({"card": name.encode()})
            writers.append((output, stage(output, files, name), files))

        def publish(output, staged, files):
            try:
                output.add(staged)
                successes.append(files)
            except CoarsenError as error:
                assert "Another run has written" in str(error)

        s3.before = (moment, lambda: publish(*writers[1]))
        publish(*writers[0])
    assert s3.before is None
    assert [{n: data for n, data in objects(out).items() if n[0] != "."}] == successes


def test_a_run_that_starts_never_clears_the_files_that_another_is_publishing(memory):
    with claimed(memory, KIND) as late:
        put(f"{memory}/.coarsen-work/other/staged/card", "theirs")
        put(f"{memory}/.coarsen-work/publishing.json", "{}")
        with pytest.raises(CoarsenError, match="Another run has written"):
            late.work_on("recipe")
    assert objects(memory)[".coarsen-work/other/staged/card"] == b"theirs"


def test_a_plan_that_another_run_has_overtaken_is_dropped(memory):
    states = record_states(fill(f"{memory}/a", with_manifest(OLD)), append)
    first = next(state for state in states if ".coarsen-work/publishing.json" in state)
    theirs = with_manifest(OLD | {"card": b"theirs"})
    assert read_files(fill(f"{memory}/b", first | theirs))["card"] == b"theirs"
    with claimed(f"{memory}/b", KIND):
        assert objects(f"{memory}/b") == theirs
