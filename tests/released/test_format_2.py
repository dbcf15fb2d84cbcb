"""Release 0.2.0 built these. Never rebuild them: they must always open, and take an append."""

import shutil
from pathlib import Path

import pytest

import coarsen
from coarsen.annotation.tagging import Tagger
from tests.pipeline.building.helpers import (
    assert_decodes_to_its_rows,
    assert_grew_from,
    contents,
    manifest_of,
    rows_of,
)

TICKETS = Path(__file__).parent / "format-2"
LOGS, INPUTS = TICKETS.with_name("format-2-logs"), TICKETS.with_name("inputs")


@pytest.mark.parametrize("folder", [TICKETS, LOGS])
def test_the_commands_open_it_whole_and_leave_it_as_it_is(run, tmp_path, folder):
    before = contents(folder)
    run("verify", folder, "--expect", manifest_of(folder)["fingerprint"], "--workers", 1)
    assert_decodes_to_its_rows(folder)
    assert str(len(rows_of(folder))) in run("sql", folder, "SELECT count(*) FROM utterances").stdout
    assert "duplicate_of" in run("sql", folder, "FROM dropped").stdout
    assert "_tenses" in run("show", folder, 0).stdout
    assert "validation" in run("stats", folder).stdout
    for form in ("text", "jsonl", "megatron"):
        told = run("export", folder, "--to", form, "-o", tmp_path / form).stderr
        assert f"train: {len(coarsen.Dataset(folder))} dialogues" in told
    assert contents(folder) == before


def test_an_append_keeps_its_own_channel_column_and_finds_a_copy(tmp_path):
    copy = shutil.copytree(TICKETS, tmp_path / "copy")
    built = coarsen.build(INPUTS, output=copy, append=True, workers=1)
    assert built.manifest.left_out["near duplicates"] == 2
    assert built.manifest.tagger == Tagger("builtin").identity
    assert_grew_from(TICKETS, copy, added=1)
    last = max(rows_of(copy), key=lambda row: row["dialogue_id"])
    assert (last["source"], last["channel"], last["message_channel"]) == (
        "wednesday.csv",
        "chat",
        None,
    )
    coarsen.verify(copy, workers=1)


def test_its_own_inputs_change_nothing(tmp_path):
    copy = shutil.copytree(TICKETS, tmp_path / "copy")
    assert coarsen.build(INPUTS / "monday.csv", output=copy, append=True, workers=1).was_up_to_date
    assert contents(copy) == contents(TICKETS)


def test_a_log_that_has_grown_since_is_stored_once(examples, tmp_path):
    copy = shutil.copytree(LOGS, tmp_path / "copy")
    log = max((examples / "logs").rglob("*.txt"))
    more = b"[23:58] <zorvan> how do I mount a zip file?\n[23:59] <quilla> zorvan: use fuse-zip\n"
    (tmp_path / log.name).write_bytes(log.read_bytes() + more)
    coarsen.build(tmp_path / log.name, output=copy, append=True, workers=1)
    assert_grew_from(LOGS, copy, added=1)
