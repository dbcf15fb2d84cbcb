import errno
import shutil

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.exporters import text
from coarsen.exporters.export import export

FORMATS = ["text", "jsonl", "megatron"]


@pytest.fixture
def folder(build_text):
    return build_text("hi __eou__ __eot__ hello __eou__ __eot__\n")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["notes.txt", "train.jsonl", "train.words.txt/inside"])
def test_a_folder_of_other_files_is_never_touched(run, folder, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_text("mine")
    result = run("export", folder, "--to", "text", "-o", out, "--force", exit_code=1)
    assert "Give a new or empty folder" in result.stderr
    assert list(contents(out).values()) == [b"mine"]


def test_the_data_set_or_a_file_is_no_place_to_export_to(run, folder):
    before = contents(folder)
    for output in (folder, folder / "manifest.json"):
        run("export", folder, "--to", "jsonl", "-o", output, "--force", exit_code=1)
    assert contents(folder) == before


@pytest.mark.slow
@pytest.mark.parametrize("to", FORMATS)
def test_replacing_takes_force_and_leaves_no_old_file(run, example, folder, out, tmp_path, to):
    export(example, out, to=to)
    assert "Use --force" in run("export", folder, "--to", to, "-o", out, exit_code=1).stderr
    run("export", folder, "--to", to, "-o", out, "--force")
    export(folder, tmp_path / "fresh", to=to)
    assert contents(out) == contents(tmp_path / "fresh")


@pytest.mark.parametrize("to", FORMATS)
def test_a_damaged_last_split_leaves_nothing(run, example, out, tmp_path, to):
    copy = shutil.copytree(example, tmp_path / "copy")
    for name in ("parquet/test/part-00000.parquet", "arrays/test/part-00000/noun.tokens.npy"):
        (copy / name).write_bytes((copy / name).read_bytes()[:-10])
    [line] = run("export", copy, "--to", to, "-o", out / "in", exit_code=1).stderr.splitlines()
    assert "test/part-00000" in line
    assert not out.exists()


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), CoarsenError)],
)
def test_an_interruption_keeps_the_old_export(example, folder, out, monkeypatch, fault, raised):
    export(example, out, to="text")
    before, write = contents(out), text.write

    def write_and_fail(*arguments):
        write(*arguments)
        raise fault

    monkeypatch.setattr(text, "write", write_and_fail)
    with pytest.raises(raised):
        export(folder, out, to="text", force=True)
    assert contents(out) == before


def test_the_work_of_a_killed_export_is_cleared(folder, out):
    (out / ".coarsen-export" / "old").mkdir(parents=True)
    (out / ".coarsen-export" / "old" / "test.jsonl").touch()
    export(folder, out, to="jsonl")
    assert list(contents(out)) == ["train.jsonl"]
