"""Reading, verifying and showing packed rows, which needs no extra."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import coarsen
from coarsen import CoarsenError, Packed
from coarsen.store.hashes import file_sha256
from coarsen.store.packed import fingerprint_of

PART = "rows/train/part-00000"


def test_a_row(frozen):
    rows = Packed(frozen)
    assert len(list(rows)) == len(rows) > 20
    for row in rows:
        lengths, is_learned = row["lengths"], row["labels"] != -100
        positions = [n for length in (*lengths, 160 - lengths.sum()) for n in range(length)]
        assert row["position_ids"].tolist() == positions
        assert np.array_equal(is_learned, np.isin(row["token_kinds"], [Packed.PLAN, Packed.REPLY]))
        assert np.array_equal(row["labels"][is_learned], row["input_ids"][is_learned])
        assert not is_learned[row["position_ids"] == 0].any()
        assert len(row["dialogue_ids"]) == len(lengths)
    assert np.array_equal(rows[-1]["input_ids"], rows[len(rows) - 1]["input_ids"])
    with pytest.raises(IndexError):
        rows[len(rows)]


def test_a_sampler_gives_each_row_once_and_a_copy_reads_the_same(frozen):
    rows = Packed(frozen)
    copy = pickle.loads(pickle.dumps(rows))
    batches = [copy.batch(indices) for indices in coarsen.Sampler(rows, 4, bucket_by="tokens")]
    assert sorted(np.concatenate([batch["indices"] for batch in batches])) == [*range(len(rows))]
    assert np.array_equal(batches[0]["labels"][0], rows[batches[0]["indices"][0]]["labels"])


@pytest.mark.parametrize("library", ["torch", "jax"])
def test_both_loaders_give_every_label_once(library, frozen):
    pytest.importorskip(library)
    rows = Packed(frozen)
    loader = pytest.importorskip(f"coarsen.{library}").Loader(rows, coarsen.Sampler(rows, 16))
    labels = np.concatenate([np.array(batch["labels"].tolist()) for batch in loader])
    tokens = coarsen.stats(frozen).splits["train"].tokens
    assert labels.shape[1] == 160
    assert (labels != -100).sum() == tokens["plan"] + tokens["reply"]


def test_show_marks_the_learned_part(run, frozen):
    number = next(n for n, row in enumerate(Packed(frozen)) if 0 in row["dialogue_ids"])
    output = run("show", frozen, number).stdout
    assert "firefox cmd]⟫⟦ run sudo apt-get install firefox<|im_end|>⟧\n" in output
    assert "  how do I install firefox?<|im_end|>\n" in output
    assert "Row 0 of test" in run("show", frozen, 0, "--split", "test").stdout
    assert "none numbered 999" in run("show", frozen, 999, exit_code=1).stderr


def test_stats_gives_the_fill_and_the_shares(run, frozen):
    kinds = np.load(frozen / PART / "kinds.npy")
    train = json.loads(run("stats", frozen, "--json").stdout)["splits"]["train"]
    assert train["fill"] == (kinds != Packed.PADDING).mean()
    assert train["plan_share"] == (kinds == Packed.PLAN).sum() / (kinds >= Packed.PLAN).sum()
    assert f"{train['fill']:.1%}" in run("stats", frozen).stdout


def test_reading_imports_no_extra(frozen):
    program = (
        "import sys, coarsen; coarsen.verify(sys.argv[1]); rows = coarsen.Packed(sys.argv[1]); "
        "rows.decode(rows[0]['labels']); coarsen.split_plan(''); "
        "assert not {'tokenizers', 'transformers', 'torch'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", program, frozen]).returncode == 0


def test_a_data_set_and_packed_rows_are_not_taken_for_each_other(ubuntu, frozen):
    with pytest.raises(CoarsenError, match="not of packed rows"):
        Packed(ubuntu)
    with pytest.raises(CoarsenError, match="is of packed rows"):
        coarsen.Dataset(frozen)
    with pytest.raises(CoarsenError, match="no split 'dev'"):
        Packed(frozen, "dev")


def overwrite(folder, name, value):
    array = np.load(path := folder / PART / f"{name}.npy")
    array.ravel()[: 1 + (name == "offsets")] = value
    np.save(path, array)


@pytest.mark.parametrize(
    ("name", "value", "fault"),
    [
        ("ids", 60_000, "an id that the model lacks"),
        ("kinds", Packed.PADDING, "does not end where"),
        ("kinds", Packed.REPLY, "the manifest's counts"),
        ("offsets", 0, "do not rise"),
        ("lengths", 1, "do not fit"),
    ],
)
def test_verify_finds_damage_even_under_a_matching_hash(frozen, name, value, fault):
    overwrite(frozen, name, value)
    with pytest.raises(CoarsenError, match=f"{name}.npy has changed"):
        coarsen.verify(frozen)
    manifest = json.loads((frozen / "manifest.json").read_text())
    manifest["files"] = {file: file_sha256(frozen / file) for file in manifest["files"]}
    manifest["fingerprint"] = fingerprint_of(manifest["files"])
    (frozen / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(CoarsenError, match=fault):
        coarsen.verify(frozen)


def test_a_reader_refuses_zeroed_offsets(frozen):
    overwrite(frozen, "offsets", 0)
    with pytest.raises(CoarsenError, match="coarsen verify"):
        Packed(frozen)[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format_version=3), "Upgrade coarsen"),
        (lambda m: m["files"].update({"../other.npy": ""}), "list of files"),
        (lambda m: m["account"].update(replies=1), "does not add up"),
        (lambda m: m.update(fingerprint="0" * 16), "and the files"),
    ],
)
def test_a_changed_manifest_fails(frozen, change, message):
    change(manifest := json.loads((frozen / "manifest.json").read_text()))
    (frozen / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(CoarsenError, match=message):
        coarsen.verify(frozen)


@pytest.mark.parametrize("name", ["packed-1", "packed-1-tickets"])
def test_rows_of_format_1_open_through_every_command(run, name):
    folder = Path(__file__).parents[1] / "released" / name
    manifest = json.loads((folder / "manifest.json").read_text())
    run("verify", folder, "--expect", manifest["fingerprint"])
    assert f"of {manifest['account']['replies']}\n" in run("stats", folder).stdout
    for split, [part] in manifest["splits"].items():
        assert "⟦" in run("show", folder, part["rows"] - 1, "--split", split).stdout
        assert Packed(folder, split).lengths("dialogues").sum() == part["sequences"]
