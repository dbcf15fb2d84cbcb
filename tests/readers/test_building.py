"""What `build` makes of folders that are named for splits, and of dialogues from Python."""

import shutil
from datetime import UTC, datetime

import numpy as np
import pytest

import coarsen
from coarsen.core.errors import CoarsenError
from coarsen.readers.selection import split_named_in
from tests.readers.helpers import as_arrow, as_jsonl, chat, texts


def build(inputs, output, **options):
    return coarsen.build(inputs, output=output, workers=1, **options)


def sizes(built):
    return [built.manifest.total(split).dialogues for split in ("train", "validation", "test")]


def chats(count, word="hi"):
    return [chat(f"{word} {number}", "yo") for number in range(count)]


@pytest.mark.parametrize(
    ("path", "split"),
    [
        ("data/train-00000-of-00001.parquet", "train"),
        ("dev/dialogues_001.json", "validation"),
        ("Valid.csv", "validation"),
        ("data/test_sft-0.parquet", "test"),
        ("train/test-drive.txt", "train"),
        ("train_test.csv", None),
        ("latest.csv", None),
        ("trains.csv", None),
    ],
)
def test_names_of_splits(path, split):
    assert split_named_in(path) == split


@pytest.fixture
def saved(write, tmp_path):
    """As Hugging Face's `save_to_disk` leaves a data set that has been mapped."""
    write("in/dataset_dict.json", '{"splits": ["train", "test"]}')
    for split, count in (("train", 7), ("test", 30)):
        write(f"in/{split}/data-00000-of-00001.arrow", as_arrow(*chats(count, split)))
        write(f"in/{split}/cache-0a1b.arrow", as_arrow(*chats(5, "stale")))
        write(f"in/{split}/state.json", '{\n  "_data_files": []\n}')
        write(f"in/{split}/dataset_info.json", '{\n  "features": {}\n}')
    return tmp_path / "in"


def test_a_folder_keeps_its_splits_and_says_so(saved, tmp_path):
    archive = shutil.make_archive(tmp_path / "packed", "zip", saved)
    for number, given in enumerate((saved, archive)):
        built = build(given, tmp_path / f"out{number}")
        assert sizes(built) == [7, 0, 30]
        assert "Kept the ready-made splits" in built.summary()
        assert built.report.left_out == {"files that are not data": 7}


@pytest.mark.parametrize(
    ("name", "is_kept"), [("train-0.jsonl", True), ("2004.train-a.jsonl", False)]
)
def test_one_split_alone_is_kept_only_if_it_opens_the_names(write, tmp_path, name, is_kept):
    built = build(write(f"in/{name}", as_jsonl(*chats(40))).parent, tmp_path / "out")
    assert (sizes(built) == [40, 0, 0]) == is_kept


def test_split_draws_them_anew(saved, tmp_path):
    assert sizes(build(saved, tmp_path / "out", split="100/0/0")) == [37, 0, 0]


def test_one_file_of_another_name_has_them_drawn_with_a_note(saved, write, tmp_path):
    write("in/extra.jsonl", as_jsonl(chat("more")))
    built = build(saved, tmp_path / "out")
    assert sizes(built)[0] > 20 and "but new splits were drawn" in built.summary()


def test_an_append_adds_to_the_split_that_a_new_file_is_named_for(saved, write, tmp_path):
    build(saved, tmp_path / "out")
    write("in/validation.jsonl", as_jsonl(*chats(2)))
    assert sizes(build(saved, tmp_path / "out", append=True)) == [7, 2, 30]


def test_what_hugging_face_itself_saves(tmp_path):
    datasets = pytest.importorskip("datasets")
    rows = datasets.Dataset.from_list(chats(3))
    datasets.DatasetDict(train=rows, validation=rows.select([0])).save_to_disk(tmp_path / "in")
    assert sizes(build(tmp_path / "in", tmp_path / "out")) == [3, 1, 0]
    assert sizes(build(rows["messages"], tmp_path / "column", split="100/0/0")) == [3, 0, 0]
    assert texts(rows) == texts(rows["messages"]) == texts(tmp_path / "in/train")


def test_a_generator_of_dialogues_builds_what_its_file_builds(write, tmp_path):
    built = build((each["messages"] for each in chats(40)), tmp_path / "a")
    of_file = build(write("a.jsonl", as_jsonl(*chats(40))), tmp_path / "b", corpus="chat")
    assert built.manifest.fingerprint == of_file.manifest.fingerprint
    assert [file.name for file in built.manifest.inputs] == ["dialogues"]
    assert build([each["messages"] for each in chats(40)], tmp_path / "a").was_up_to_date


def test_dialogues_may_hold_arrays_times_and_other_keys():
    message = {"who": np.int64(3), "say": "hi", "at": datetime(2024, 1, 1, tzinfo=UTC)}
    fields = {"speaker": "who", "text": "say", "time": "at"}
    assert texts([np.array([message]), (message, message)], field=fields) == [["hi"], ["hi", "hi"]]


def test_a_generator_of_paths_is_still_paths(write, tmp_path):
    write("a.txt", "hi")
    assert texts(tmp_path.glob("*.txt")) == [["hi"]]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([chat("a")["messages"], [{"role": "user"}]], "dialogues, line 2: a message has no"),
        ([[{"role": "user", "content": object()}]], "Dialogue 1 cannot be read"),
        (chat("a")["messages"], "no known layout: role, content"),
        ({"train": []}, "a mapping with the keys"),
    ],
)
def test_wrong_dialogues(given, cause):
    with pytest.raises(CoarsenError, match=cause):
        texts(given)


def test_a_note_says_when_the_linux_lexicon_matches_almost_nothing(write, examples, tmp_path):
    path = write("a.jsonl", as_jsonl(*chats(30, "my shoes came in the wrong size, order")))
    assert "--corpus chat" in build(path, tmp_path / "a", corpus="ubuntu").summary()
    assert "lexicon" not in build(path, tmp_path / "b").summary()
    assert "lexicon" not in build(examples / "ubuntu.txt", tmp_path / "c").summary()
