"""Whatever reads a data set sees one whole data set, or fails."""

import json
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest

import coarsen
from coarsen import CoarsenError
from coarsen.analysis import report, statistics
from coarsen.exporters import jsonl, megatron, text

pytestmark = pytest.mark.slow

FORMAT_1 = Path(__file__).parents[1] / "released/format-1"
PART = "parquet/train/part-00000.parquet"
REBUILT = "built again after it was opened"


@pytest.fixture(params=["format 1", "format 2"])
def copy(request, built, tmp_path):
    source = FORMAT_1 if request.param == "format 1" else built / "ubuntu"
    return shutil.copytree(source, tmp_path / "copy")


@pytest.fixture(scope="module")
def reshuffled(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("other") / "data"
    coarsen.build(examples / "ubuntu.txt", output=folder, shard_size=300, seed=1, workers=1)
    return folder


@pytest.fixture
def rebuild(copy, reshuffled):
    def rebuild():
        shutil.rmtree(copy)
        shutil.copytree(reshuffled, copy)

    return rebuild


def after(monkeypatch, module, name, event):
    function = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: (function(*a, **k), event())[0])


@pytest.mark.parametrize("form", [text, jsonl, megatron])
def test_an_export_that_overlaps_a_rebuild_leaves_nothing(copy, rebuild, monkeypatch, form):
    after(monkeypatch, form, "write", rebuild)
    with pytest.raises(CoarsenError, match=REBUILT):
        coarsen.export(copy, copy.with_name("out"), to=form.__name__.rpartition(".")[2])
    assert not copy.with_name("out").exists()


def test_stats_that_overlap_a_rebuild_fail(copy, rebuild, monkeypatch):
    after(monkeypatch, statistics, "measure_lengths", rebuild)
    with pytest.raises(CoarsenError, match=REBUILT):
        coarsen.stats(copy)


def test_a_report_never_draws_one_data_set_beside_anothers_figures(copy, rebuild, monkeypatch):
    after(monkeypatch, report, "measure", rebuild)
    with pytest.raises(CoarsenError, match=REBUILT):
        report.write_report(copy, copy.with_name("page.html"))
    assert not copy.with_name("page.html").exists()


def test_a_connection_never_answers_from_a_later_build(copy, rebuild):
    with coarsen.connect(copy) as connection:
        assert connection.sql("SELECT min(dialogue_id) FROM dialogues").fetchall() == [(0,)]
        rebuild()
        for view in ("utterances", "vocab_words"):
            with pytest.raises((duckdb.Error, CoarsenError), match=REBUILT):
                connection.sql(f"FROM {view}").fetchall()


@pytest.mark.parametrize(
    "command",
    [
        ["stats"],
        ["show", 0],
        ["sql", "SELECT count(*) FROM utterances"],
        ["export", "--to", "text", "-o", "out"],
        ["export", "--to", "jsonl", "-o", "out"],
    ],
)
def test_a_part_from_another_build_is_refused(run, copy, small, monkeypatch, command):
    monkeypatch.chdir(copy.parent)
    shutil.copy(small / PART, copy / PART)
    [line] = run(command[0], copy, *command[1:], exit_code=1).stderr.splitlines()
    assert PART in line
    assert "coarsen verify" in line


@pytest.mark.parametrize("name", ["words.offsets.npy", "dialogues.offsets.npy"])
@pytest.mark.parametrize("zeroed", [slice(None), slice(2, 4)])
def test_zeroed_offsets_are_named(copy, name, zeroed):
    offsets = np.load(copy / "arrays/train/part-00000" / name, mmap_mode="r+")
    offsets[zeroed] = 0
    offsets.flush()
    for use in (
        lambda: coarsen.Dataset(copy).batch([0]),
        lambda: coarsen.Dataset(copy).lengths(),
        lambda: coarsen.export(copy, copy.with_name("out"), to="megatron"),
        lambda: coarsen.stats(copy),
    ):
        with pytest.raises(CoarsenError, match=f"{name}.*coarsen verify"):
            use()


@pytest.mark.parametrize(
    ("name", "to"), [(PART, "text"), ("arrays/train/part-00000/noun.tokens.npy", "megatron")]
)
def test_export_sees_one_changed_bit(copy, name, to):
    content = bytearray((copy / name).read_bytes())
    content[len(content) // 2] ^= 1
    (copy / name).write_bytes(content)
    with pytest.raises(CoarsenError, match=f"{name}.*changed"):
        coarsen.export(copy, copy.with_name("out"), to=to)


def test_a_vocabulary_from_another_build_decodes_nothing(copy, reshuffled):
    shutil.copy(reshuffled / "vocab/words.parquet", copy / "vocab")
    with pytest.raises(CoarsenError, match=r"words\.parquet"):
        coarsen.Dataset(copy).decode([5])


def test_only_the_files_that_are_needed_are_opened(run, built, tmp_path):
    copy = shutil.copytree(built / "ubuntu", tmp_path / "copy")
    for path in [*copy.glob("arrays/*/*/noun.*"), max(copy.glob("parquet/train/*"))]:
        path.unlink()
    assert coarsen.Dataset(copy).batch([0], streams=["words"])["words"].any()
    assert "firefox" in run("show", copy, 0).stdout
    query = "SELECT count(*) > 0 AS has_rows FROM utterances WHERE split = 'test'"
    assert json.loads(run("sql", copy, query, "--json").stdout) == [{"has_rows": True}]


def test_format_1_has_the_views_of_format_2(built):
    with coarsen.connect(FORMAT_1) as old, coarsen.connect(built / "ubuntu") as new:
        for view in ("utterances", "dialogues", "dropped", "vocab_noun"):
            assert old.sql(f"DESCRIBE {view}").fetchall() == new.sql(f"DESCRIBE {view}").fetchall()
        details = "SELECT DISTINCT author, role, time, message_id, reply_to FROM utterances"
        assert old.sql(details).fetchall() == [(None,) * 5]
        assert old.sql("FROM dropped").fetchall() == []
