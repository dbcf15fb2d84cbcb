"""A build trusts neither a version number nor its own steps."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

import coarsen
from coarsen.core.paths import PACKAGE, RESOURCES
from coarsen.pipeline.building.parts import PartPlanner
from tests.pipeline.building.helpers import contents, manifest_of
from tests.pipeline.building.test_verify import edit_manifest


@pytest.mark.slow
def test_a_change_of_code_under_one_version_is_seen(arguments, copy, tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(PACKAGE, clone / "coarsen")
    shutil.copytree(RESOURCES, clone / "resources")

    def rebuild(*options):
        command = [sys.executable, "-m", "coarsen", *arguments, "-o", copy, "--workers=1", *options]
        environment = os.environ | {"PYTHONPATH": str(clone)}
        return subprocess.run(
            list(map(str, command)), cwd=clone, env=environment, capture_output=True, text=True
        ).stderr

    before = manifest_of(copy)["fingerprint"]
    rule = clone / "coarsen/annotation/schemes/coarse.py"
    rule.write_text(rule.read_text("utf-8").replace('"MD"', '"TO"'), "utf-8")
    assert "the code of coarsen changed" in rebuild()
    assert "Built" in rebuild("--force")
    assert manifest_of(copy)["fingerprint"] != before


def test_the_manifest_names_pythons_version(reference):
    assert manifest_of(reference)["versions"]["python"].startswith(
        "{}.{}".format(*sys.version_info)
    )


def test_a_build_that_loses_dialogues_writes_no_manifest(examples, tmp_path, monkeypatch):
    add = PartPlanner.add

    def losing_test(planner, piece, ids):
        add(planner, piece, np.where(piece.splits == 2, -1, ids))

    monkeypatch.setattr(PartPlanner, "add", losing_test)
    with pytest.raises(coarsen.CoarsenError, match="60 dialogues read, but 53 written and 0 left"):
        coarsen.build(examples / "ubuntu.txt", output=tmp_path, workers=1)
    assert not list(tmp_path.rglob("manifest.json"))


def test_each_record_left_out_has_a_row_wherever_the_tasks_are_cut(tmp_path, monkeypatch):
    (tmp_path / "input.txt").write_bytes(b"a\n\n\xff\nb\nA\n" * 2)
    for characters in (1, 10**6):
        monkeypatch.setattr("coarsen.pipeline.building.steps.TASK_CHARACTERS", characters)
        options = {"format": "lines", "skip_bad": True, "dedup": "exact", "workers": 1}
        coarsen.build(tmp_path / "input.txt", output=tmp_path / str(characters), **options)
    assert contents(tmp_path / "1") == contents(tmp_path / "1000000")
    rows = pq.read_table(tmp_path / "1/dropped/part-00000.parquet").to_pylist()
    assert [(row["record"], row["reason"].split()[0], row["duplicate_of"]) for row in rows] == [
        *[(2, "blank", None), (3, "bad", None), (5, "exact", 0), (6, "exact", 0)],
        *[(7, "blank", None), (8, "bad", None), (9, "exact", 1), (10, "exact", 0)],
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"read": 61}, "61 dialogues read, but 60 written"),
        ({"dropped_records": {"bad records": 1}}, "counts of bad records disagree"),
    ],
)
def test_verify_adds_the_counts_up(copy, change, message):
    edit_manifest(copy, account=manifest_of(copy)["account"] | change)
    with pytest.raises(coarsen.CoarsenError, match=message):
        coarsen.verify(copy)


def test_verify_needs_no_main_guard(reference, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"import coarsen\ncoarsen.verify({str(reference)!r})\nprint('intact')\n")
    assert subprocess.check_output([sys.executable, script], text=True) == "intact\n"
