import hashlib
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coarsen.core.errors import CoarsenError
from coarsen.store import alignment
from coarsen.store.verify import verify
from tests.pipeline.building.helpers import manifest_of

ARRAYS, PARQUET = "arrays/train/part-00001", "parquet/train/part-00001.parquet"


def edit_manifest(folder, **fields):
    (folder / "manifest.json").write_text(json.dumps(manifest_of(folder) | fields))


def rehash(folder):
    """Hide damage from the hashes, as a fault in the builder would."""
    names = manifest_of(folder)["files"]
    files = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names}
    edit_manifest(folder, files=files)


def fault_of(folder, **options):
    with pytest.raises(CoarsenError) as raised:
        verify(folder, workers=1, **options)
    return str(raised.value)


def changed_at(index, change):
    def changed(array):
        array[index] = change(array[index])
        return array

    return changed


def test_an_intact_data_set_passes(run, reference, monkeypatch):
    monkeypatch.setattr(alignment, "_BATCH_ROWS", 3)  # Batches that end within dialogues.
    assert manifest_of(reference)["fingerprint"] in run("verify", reference, "--workers", 1).stdout


def test_every_damaged_missing_or_stray_file_is_named(run, copy):
    (copy / PARQUET).write_bytes((copy / PARQUET).read_bytes()[:-1] + b"x")
    (copy / "vocab/noun.parquet").unlink()
    shutil.copy(copy / PARQUET, copy / "parquet/test/part-00009.parquet")
    (copy / "notes.txt").write_text("A file beside the data set is no damage.")
    assert run("verify", copy, "--workers", 2, exit_code=1).stderr.splitlines()[1:] == [
        f"  {PARQUET} has changed since it was built",
        "  vocab/noun.parquet is missing",
        "  parquet/test/part-00009.parquet is not in the manifest",
    ]


@pytest.mark.parametrize(
    ("name", "change", "fault"),
    [
        ("words.tokens", changed_at(3, lambda _: 60_000), "holds an id outside the range"),
        ("noun.tokens", changed_at(3, lambda _: 0), "holds an id outside the range"),
        ("words.tokens", changed_at(0, lambda _: 1), "is out of step with"),
        ("words.tokens", lambda ids: ids.astype(np.int64), "holds int64, not uint16"),
        ("noun.offsets", changed_at(1, lambda n: n + 1), "is out of step with"),
        ("noun.offsets", changed_at(2, lambda _: -1), "holds offsets that do not rise"),
        ("activity_entity.offsets", lambda offsets: offsets[:-1], "holds"),
        ("dialogues.offsets", changed_at(1, lambda n: n - 1), "is out of step with"),
        ("speakers", changed_at(0, lambda _: 1), "is out of step with"),
        ("speakers", lambda speakers: speakers.astype(object), "cannot be read as an array"),
    ],
)
def test_a_bad_array_is_named_even_if_its_hash_fits(copy, name, change, fault):
    path = copy / ARRAYS / f"{name}.npy"
    np.save(path, change(np.load(path)))
    rehash(copy)
    assert f"{ARRAYS}/{name}.npy {fault}" in fault_of(copy)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda rows: rows.pop(), "rows, not"),
        (lambda rows: rows[0]["tags"].pop(), "tags out of step"),
        (lambda rows: rows[0]["noun_source"].pop(), "noun_source out of step"),
        (lambda rows: rows[0]["noun_source"][0].append(999), "outside its utterance"),
        (lambda rows: rows[0]["noun"].reverse(), "noun.tokens.npy is out of step"),
    ],
)
def test_bad_rows_are_named_even_if_their_hash_fits(copy, change, fault):
    table = pq.read_table(copy / PARQUET)
    rows = table.to_pylist()
    change(rows)
    pq.write_table(pa.Table.from_pylist(rows, table.schema), copy / PARQUET)
    rehash(copy)
    assert fault in fault_of(copy) and PARQUET in fault_of(copy)


@pytest.mark.parametrize("name", [PARQUET, "vocab/words.parquet", f"{ARRAYS}/speakers.npy"])
def test_an_empty_file_is_named_even_if_its_hash_fits(copy, name):
    (copy / name).write_bytes(b"")
    rehash(copy)
    assert f"{name} cannot be read" in fault_of(copy)


def test_the_fingerprint_survives_another_parquet_writer(copy, reference):
    for path in copy.rglob("*.parquet"):
        pq.write_table(pq.read_table(path), path, compression="gzip", row_group_size=7)
    rehash(copy)
    edit_manifest(copy, versions=manifest_of(copy)["versions"] | {"pyarrow": "99.0"})
    [change] = verify(copy, expect=reference / "manifest.json", workers=1).changes
    assert change.startswith("the version of pyarrow changed")


def test_the_fingerprint_is_computed_and_not_believed(copy):
    edit_manifest(copy, fingerprint="0" * 16)
    assert "manifest.json gives the fingerprint 0000" in fault_of(copy, expect="0" * 16)


def test_expect_takes_a_fingerprint(run, reference):
    fingerprint, command = manifest_of(reference)["fingerprint"], ["verify", reference, "--expect"]
    assert "as expected" in run(*command, fingerprint.upper(), "--workers", 1).stdout
    assert f"{fingerprint}, not {'0' * 16}" in fault_of(reference, expect="0" * 16)
    for typo in (fingerprint[:-1], "", "missing.json"):
        assert "16 hexadecimal digits" in run(*command, typo, exit_code=1).stderr


def test_expect_says_which_input_setting_lexicon_or_tagger_changed(build_text, tmp_path):
    (tmp_path / "lexicon").mkdir()
    (tmp_path / "lexicon" / "entities.txt").write_text("wifi\n")
    saved = build_text("my wifi\n")
    edit_manifest(saved, tagger="an older one")
    built = build_text("your wifi\n", max_words=1, lexicon=tmp_path / "lexicon")
    changes = fault_of(built, expect=saved / "manifest.json").splitlines()[1:]
    assert [change.split(" to ")[0].strip() for change in changes] == [
        "input input.txt changed",
        "setting --max-words changed from 20000",
        f"the lexicon changed from {manifest_of(saved)['lexicon'][:12]}",
        "the tagger changed from an older one",
    ]


def test_a_newer_format_is_refused_whatever_else_it_holds(run, copy):
    (copy / "manifest.json").write_text('{"format_version": 4, "splits": "elsewhere"}')
    assert "format version 4" in run("verify", copy, exit_code=1).stderr


@pytest.mark.parametrize("text", [b"", b"[]", b"\xff", b'{"name": "an app"}', b'{"format_ver'])
def test_a_damaged_manifest_is_named(copy, text):
    (copy / "manifest.json").write_bytes(text)
    assert "manifest.json is damaged" in fault_of(copy)


@pytest.mark.parametrize("field", ["files", "vocabularies", "splits"])
def test_no_name_in_a_manifest_leads_outside(copy, field):
    names = manifest_of(copy)[field]
    edit_manifest(copy, **{field: names | {"../outside": next(iter(names.values()))}})
    assert "manifest.json is damaged" in fault_of(copy)


def test_what_is_no_data_set_is_told_apart(tmp_path):
    assert "no such folder" in fault_of(tmp_path / "missing")
    assert "it has no manifest.json" in fault_of(tmp_path)
