import shutil

import pyarrow.parquet as pq
import pytest

from coarsen.pipeline.building import parts
from coarsen.pipeline.building.build import build
from coarsen.store.verify import verify
from tests.pipeline.building.helpers import (
    assert_counts_are_of_train,
    assert_decodes_to_its_rows,
    contents,
    manifest_of,
    start_coarsen,
)

pytestmark = pytest.mark.slow

TEXT = "my wifi broke __eou__ __eot__ reboot it __eou__\nthanks __eou__\n"


def test_workers_folder_locale_and_hash_seed_change_no_byte(examples, reference, tmp_path):
    moved = shutil.copy(examples / "ubuntu.txt", tmp_path)
    options = ["--shard-size", 500, "--workers", 3, "-o", tmp_path / "elsewhere"]
    environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
    process = start_coarsen("build", moved, *options, **environment)
    assert "Built" in process.communicate()[1]
    assert contents(tmp_path / "elsewhere") == contents(reference)


@pytest.mark.parametrize("corpus", ["ubuntu", "twitter"])
def test_the_pieces_change_no_byte_of_any_row_group(examples, tmp_path, monkeypatch, corpus):
    monkeypatch.setattr(parts, "ROW_GROUP_BYTES", 2500)
    monkeypatch.setattr("coarsen.pipeline.building.vocabularies.MOST_IN_A_RUN", 3)
    for characters in (1, 1700, 10**6):
        monkeypatch.setattr("coarsen.pipeline.building.steps.TASK_CHARACTERS", characters)
        build(examples / f"{corpus}.txt", output=tmp_path / str(characters), workers=1)
    folder = tmp_path / "1"
    assert contents(folder) == contents(tmp_path / "1700") == contents(tmp_path / "1000000")
    assert pq.read_metadata(folder / "parquet/train/part-00000.parquet").num_row_groups > 2
    assert_decodes_to_its_rows(folder)
    assert_counts_are_of_train(folder)


def test_no_file_holds_an_absolute_path(build_text, reference, tmp_path):
    (tmp_path / "lexicon").mkdir()
    (tmp_path / "lexicon" / "entities.txt").write_text("wifi\n")
    folder = build_text(TEXT, lexicon=tmp_path / "lexicon", vocab_from=reference)
    assert not any(tmp_path.parent.name.encode() in data for data in contents(folder).values())


def test_the_fingerprint_ignores_names_and_shard_size(examples, reference, tmp_path):
    renamed = shutil.copy(examples / "ubuntu.txt", tmp_path / "renamed.txt")
    build(renamed, output=tmp_path / "built", workers=1)
    verify(tmp_path / "built", expect=manifest_of(reference)["fingerprint"], workers=1)


def test_the_fingerprint_sees_ids_offsets_splits_and_spellings(build_text):
    folders = [
        build_text(TEXT),
        build_text(TEXT.replace("my wifi", "wifi my")),
        build_text(TEXT.replace("thanks", "thankz")),
        build_text(TEXT.replace("\nthanks", " __eot__ thanks")),
        build_text(TEXT, split="0/100/0"),
        build_text(TEXT, split="0/0/100"),
    ]
    assert len({manifest_of(folder)["fingerprint"] for folder in folders}) == len(folders)
