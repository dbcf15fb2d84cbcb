"""What a build writes."""

import hashlib
import os
import subprocess
import sys

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest

from coarsen.pipeline.building.build import build
from coarsen.store.verify import verify
from tests.pipeline.building.helpers import (
    SPLITS,
    assert_counts_are_of_train,
    assert_decodes_to_its_rows,
    contents,
    dialogues_of,
    manifest_of,
    rows_of,
    slices_of,
)


def test_the_files_are_the_formats(build_text):
    folder = build_text("hi __eou__\n")
    streams = ("words", "noun", "activity_entity")
    arrays = [f"{stream}.{kind}" for stream in streams for kind in ("tokens", "offsets")]
    assert set(contents(folder)) == {
        "manifest.json",
        "README.md",
        *(f"vocab/{stream}.parquet" for stream in streams),
        "parquet/train/part-00000.parquet",
        *(f"arrays/train/part-00000/{a}.npy" for a in [*arrays, "dialogues.offsets", "speakers"]),
        "arrays/train/part-00000/text_hashes.npy",
        "dropped/part-00000.parquet",
        "history/sources.parquet",
    }
    assert not (folder / ".coarsen-work").exists()


def test_plain_duckdb_reads_the_formats_columns(reference):
    rows = duckdb.read_parquet(f"{reference}/parquet/*/*.parquet")
    assert dict(zip(rows.columns, map(str, rows.types), strict=True)) == {
        "dialogue_id": "BIGINT",
        **dict.fromkeys(["turn", "utterance", "speaker"], "INTEGER"),
        **dict.fromkeys(["text", "tense", "source"], "VARCHAR"),
        **dict.fromkeys(["tokens", "tags", "noun", "activity_entity"], "VARCHAR[]"),
        **dict.fromkeys(["noun_source", "activity_entity_source"], "INTEGER[][]"),
        "has_command": "BOOLEAN",
        "record": "BIGINT",
        **dict.fromkeys(["author", "role", "message_id", "reply_to", "addressee"], "VARCHAR"),
        "time": "TIMESTAMP WITH TIME ZONE",
        **dict.fromkeys(["channel", "reasoning", "tool_calls", "tool_call_id", "tools"], "VARCHAR"),
        "weight": "DOUBLE",
        "rank": "INTEGER",
    }
    expected = [tuple(v for k, v in row.items() if k != "time") for row in rows_of(reference)]
    assert rows.project("* EXCLUDE (time)").fetchall() == expected


def test_hugging_face_loads_the_splits_that_exist(examples, tmp_path):
    pytest.importorskip("datasets")
    folder = tmp_path / "built"
    build(examples / "ubuntu.txt", output=folder, split="80/0/20", shard_size=500, workers=1)
    program = (
        "import datasets, sys\n"
        "loaded = datasets.load_dataset(sys.argv[1])\n"
        "print({split: rows.to_list() for split, rows in loaded.items()})"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    loaded = subprocess.check_output(
        [sys.executable, "-c", program, folder], env=offline, text=True
    )
    assert loaded.strip() == str({split: rows_of(folder, split) for split in ("train", "test")})


def test_hugging_face_does_not_answer_with_the_cached_rows_of_a_namesake(tmp_path):
    pytest.importorskip("datasets")
    for text in ("first", "second"):
        (tmp_path / "input.txt").write_text(text)
        build(tmp_path / "input.txt", output=tmp_path / text / "data", split="100/0/0", workers=1)
    program = (
        "import datasets\n"
        "for name in ('first', 'second'):\n"
        "    print(datasets.load_dataset(f'{name}/data')['train'][0]['text'])"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    loaded = subprocess.check_output([sys.executable, "-c", program], env=offline, cwd=tmp_path)
    assert loaded.split() == [b"first", b"second"]


@pytest.mark.parametrize("corpus", ["ubuntu", "twitter"])
def test_the_examples_decode_to_their_rows(examples, tmp_path, corpus, small_pieces):
    options = {"shard_size": 400, "max_words": 100, "max_nouns": 30, "workers": 1}
    build(examples / f"{corpus}.txt", output=tmp_path, **options)
    assert_decodes_to_its_rows(tmp_path)
    assert_counts_are_of_train(tmp_path)
    verify(tmp_path, workers=1)


@pytest.mark.parametrize(
    ("command", "column"),
    [
        (["tokenize"], "tokens"),
        (["extract", "--scheme", "noun"], "noun"),
        (["extract", "--scheme", "activity-entity"], "activity_entity"),
    ],
)
def test_the_rows_hold_what_the_filters_print(run, examples, reference, command, column):
    printed = run(*command, examples / "ubuntu.txt", "--workers", 1).stdout
    utterances = printed.replace("__eot__", "").split("__eou__")[:-1]
    rows = sorted(rows_of(reference), key=lambda row: row["dialogue_id"])
    assert [row[column] for row in rows] == [utterance.split() for utterance in utterances]


def test_a_row_holds_its_place_and_its_sources(build_text):
    folder = build_text("\nhi __eou__ sudo apt-get install firefox __eou__ __eot__ ok __eou__\n")
    rows = rows_of(folder)
    places = ("dialogue_id", "turn", "utterance", "speaker", "source", "record")
    assert [tuple(row[key] for key in places) for row in rows] == [
        (0, 0, 0, 0, "input.txt", 2),
        (0, 0, 1, 0, "input.txt", 2),
        (0, 1, 2, 1, "input.txt", 2),
    ]
    assert [row["has_command"] for row in rows] == [False, True, False]
    row = rows[1]
    assert row["text"] == "sudo apt-get install firefox"
    assert row["tense"] == row["noun"][0] == row["activity_entity"][0]
    sources = dict(zip(row["activity_entity"], row["activity_entity_source"], strict=True))
    assert (sources["firefox_entity"], sources[row["tense"]], sources["cmd"]) == ([3], [], [])


def test_ubuntus_markers(build_text):
    folder = build_text("hi __eou__ anyone ? __eou__ __eot__ yes\n")
    assert " | ".join(map(" ".join, slices_of(folder))) == (
        "hi __eou__ | anyone ? __eou__ __eot__ | yes __eou__ __eot__"
    )


def test_twitters_markers_and_streams(build_text):
    folder = build_text("<first_speaker> hi </s> <second_speaker> @you hey </s> </d>\n")
    assert " | ".join(map(" ".join, slices_of(folder))) == (
        "<first_speaker> hi </s> | <second_speaker> <at> hey </s> </d>"
    )
    assert list(manifest_of(folder)["vocabularies"]) == ["words", "noun"]
    row = rows_of(folder)[0]
    assert row["has_command"] is None and "activity_entity" not in row


def test_a_lexicon_gives_twitter_both_schemes(build_text, tmp_path):
    (tmp_path / "lexicon").mkdir()
    (tmp_path / "lexicon" / "entities.txt").write_text("kindle\n")
    folder = build_text("<first_speaker> my Kindle </s> </d>\n", lexicon=tmp_path / "lexicon")
    assert "kindle_entity" in slices_of(folder, "activity_entity")[0]


def test_a_part_closes_on_reaching_the_shard_size(build_text):
    sizes = [2, 3, 40, 4, 0, 4, 1, 1]
    folder = build_text("".join("a " * size + "__eou__\n" for size in sizes), shard_size=5)
    parts = [pq.read_table(path)["tokens"] for path in sorted(folder.glob("parquet/train/*"))]
    found = [[len(tokens) for tokens in part.to_pylist()] for part in parts]
    assert found == [[2, 3], [40], [4, 0, 4], [1, 1]]
    assert_decodes_to_its_rows(folder)


def test_a_dialogue_larger_than_a_shard_and_a_piece_stays_whole(build_text, small_pieces):
    folder = build_text("hi\n" + "one more word __eou__ __eot__ " * 500 + "\nbye\n", shard_size=10)
    parts = manifest_of(folder)["splits"]["train"]
    assert [(part["dialogues"], part["utterances"]) for part in parts] == [(2, 501), (1, 1)]
    assert_decodes_to_its_rows(folder)


@pytest.mark.parametrize("first", ["hello there", "__eou__"])
def test_a_first_shard_with_no_entity_has_the_same_types(build_text, first):
    folder = build_text(f"{first}\nyes\ninstall firefox\n", shard_size=1)
    assert len({str(pq.read_schema(path)) for path in folder.glob("parquet/train/*")}) == 1
    found = duckdb.read_parquet(f"{folder}/parquet/*/*.parquet").select("activity_entity")
    assert "firefox_entity" in found.fetchall()[-1][0]
    verify(folder, workers=1)


def test_a_corpus_without_a_word(build_text):
    folder = build_text("__eou__ __eot__ __eou__\n")
    assert slices_of(folder) == [["__eou__", "__eot__"]] * 2
    verify(folder, workers=1)


def test_the_manifest_holds_the_hashes_and_the_counts(reference, examples):
    manifest, files = manifest_of(reference), contents(reference)
    del files["manifest.json"]
    assert manifest["files"] == {name: hashlib.sha256(b).hexdigest() for name, b in files.items()}
    [described] = manifest["inputs"]
    assert described["sha256"] == hashlib.sha256((examples / "ubuntu.txt").read_bytes()).hexdigest()
    for split in SPLITS:
        rows, parts = rows_of(reference, split), manifest["splits"][split]
        assert sum(part["dialogues"] for part in parts) == len(dialogues_of(rows))
        assert sum(p["tokens"]["words"] for p in parts) == sum(len(row["tokens"]) for row in rows)
        for number, part in enumerate(parts):
            ids = np.load(reference / f"arrays/{split}/part-{number:05}/noun.tokens.npy")
            assert (part["ids"]["noun"], part["unknown"]["noun"]) == (len(ids), (ids == 1).sum())


@pytest.mark.parametrize("name", ["ubuntu/dialogues.txt", "formats/twcs-pandas.csv"])
def test_real_corpora_verify_and_decode(data, tmp_path, name):
    build(data / name, output=tmp_path, shard_size=200_000, workers=1)
    verify(tmp_path, workers=1)
    assert_decodes_to_its_rows(tmp_path)
