import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from coarsen import CoarsenError, Dataset

ALL_IN_TRAIN = ("--split", "100/0/0")
OPEN_FILES = Path("/dev/fd")


def utterances_of(dataset, stream):
    for dialogue in dataset:
        for ids in np.split(dialogue[stream], dialogue[f"{stream}_lengths"].cumsum()[:-1]):
            yield [token for token in dataset.decode(ids, stream) if token not in dataset.markers]


def test_every_stream_decodes_to_its_parquet_rows(either):
    dataset = Dataset(either)
    rows = pq.read_table(either / "parquet/train").to_pydict()
    assert len(list((either / "parquet/train").iterdir())) > 3
    assert len(dataset) == len(set(rows["dialogue_id"]))
    assert np.concatenate([d["speakers"] for d in dataset]).tolist() == rows["speaker"]
    for stream in dataset.streams:
        assert list(utterances_of(dataset, stream)) == rows[stream.replace("words", "tokens")]


def test_a_dialogue_is_a_read_only_view_with_its_markers(build):
    lines = ["hi __eou__ anyone? __eou__ __eot__ yes __eou__ __eot__"]
    dataset = Dataset(build(lines, *ALL_IN_TRAIN))
    dialogue = dataset[0]
    assert " ".join(dataset.decode(dialogue["words"])) == lines[0].replace("?", " ?")
    assert dialogue["words_lengths"].tolist() == [2, 4, 3]
    assert dialogue["speakers"].tolist() == [0, 0, 1]
    assert dialogue["words"].dtype == np.uint16
    assert np.shares_memory(dialogue["words"], dataset[-1]["words"])
    assert not dialogue["words"].flags.writeable


def test_lengths_count_tokens_or_utterances(ubuntu):
    dataset = Dataset(ubuntu)
    assert dataset.lengths().tolist() == [len(d["words"]) for d in dataset]
    assert dataset.lengths("utterances").tolist() == [len(d["speakers"]) for d in dataset]


def test_opening_reads_the_manifest_alone(ubuntu, tmp_path):
    shutil.copy(ubuntu / "manifest.json", tmp_path)
    assert len(Dataset(tmp_path)) == len(Dataset(ubuntu))


def test_it_pickles_as_a_path_that_holds_in_any_working_folder(ubuntu, monkeypatch):
    monkeypatch.chdir(ubuntu.parent)
    dataset = Dataset(ubuntu.name, "validation")
    dataset.decode(dataset[0]["words"])
    pickled = pickle.dumps(dataset)
    monkeypatch.chdir(ubuntu)
    assert len(pickled) < len(str(ubuntu)) + 300
    np.testing.assert_equal(list(pickle.loads(pickled)), list(dataset))


def test_it_needs_neither_torch_nor_jax(ubuntu):
    script = """
import sys
sys.modules.update(torch=None, jax=None)
import coarsen
dataset = coarsen.Dataset(sys.argv[1])
print(len(dataset.batch(next(iter(coarsen.Sampler(dataset, 3))))["words"]))
for adapter in ("coarsen.torch", "coarsen.jax"):
    try:
        __import__(adapter)
    except coarsen.CoarsenError as error:
        print(str(error).partition("run: ")[2])
"""
    printed = subprocess.check_output([sys.executable, "-c", script, ubuntu], text=True)
    assert printed.splitlines() == ["3", "pip install '.[torch]'", "pip install '.[jax]'"]


@pytest.mark.skipif(not OPEN_FILES.is_dir(), reason="counts the files in /dev/fd")
def test_mapped_parts_hold_no_file_open(ubuntu):
    dataset = Dataset(ubuntu)
    before = len(list(OPEN_FILES.iterdir()))
    views = list(dataset)
    assert len(list(OPEN_FILES.iterdir())) <= before
    assert len(views) == len(dataset)


def test_more_parts_than_stay_mapped(ubuntu, monkeypatch):
    backwards = range(len(Dataset(ubuntu)))[::-1]
    expected = Dataset(ubuntu).batch(backwards)
    monkeypatch.setattr("coarsen.loaders.dataset.MAPPED_FILES", 16)
    np.testing.assert_equal(Dataset(ubuntu).batch(backwards), expected)


def test_ids_past_uint16(build):
    words = [f"w{number}" for number in range(66_000)]
    lines = [" ".join(words[start : start + 1000]) for start in range(0, len(words), 1000)]
    dataset = Dataset(build(lines, *ALL_IN_TRAIN, "--max-words", 70_000, "--tokenizer", "none"))
    ids = dataset.batch(range(len(dataset)))["words"]
    assert dataset[0]["words"].dtype == np.int32
    assert ids.max() > 1 << 16
    assert [token for token in dataset.decode(ids) if token not in dataset.markers] == words


def test_offsets_past_2_to_the_31(build):
    """The first utterance is made huge by a hole in the file, which takes no room on disk."""
    folder = build(["first __eou__", "second one __eou__ __eot__ yes __eou__"], *ALL_IN_TRAIN)
    expected, hole = Dataset(folder).batch([1]), (1 << 31) + 5
    part = folder / "arrays/train/part-00000"
    ids, offsets = np.load(part / "words.tokens.npy"), np.load(part / "words.offsets.npy")
    shape = (hole + len(ids),)
    np.lib.format.open_memmap(part / "words.tokens.npy", "w+", ids.dtype, shape)[hole:] = ids
    np.save(part / "words.offsets.npy", np.append(0, offsets[1:] + hole))
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["splits"]["train"][0]["ids"]["words"] += hole
    for name in manifest["sizes"]:
        manifest["sizes"][name] = (folder / name).stat().st_size
    (folder / "manifest.json").write_text(json.dumps(manifest))

    dataset = Dataset(folder)
    np.testing.assert_equal(dataset.batch([1]), expected)
    assert dataset.decode(dataset[1]["words"])[:2] == ["second", "one"]
    assert dataset.lengths()[0] == len(dataset[0]["words"]) == hole + offsets[1]
    shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda d: Dataset(d.path / "absent"), "there is no such folder"),
        (lambda d: Dataset(d.path, "dev"), "no split 'dev'. The splits with dialogues are: train"),
        (lambda d: d.batch([0], streams=["activity_entity"]), "Choose from: words, noun"),
        (lambda d: d.batch([]), "one or more dialogue numbers"),
        (lambda d: d.batch([0.5]), "one or more dialogue numbers"),
        (lambda d: d.batch([0], max_tokens=3), "max_tokens is 3. Give a whole number, 4 or more"),
        (lambda d: d.batch([0], max_utterances=0), "max_utterances is 0"),
        (lambda d: d.decode([-100]), "-100 is not an id of words"),
        (lambda d: d.decode([70_000], "noun"), "70000 is not an id of noun"),
        (lambda d: d.lengths("turns"), "no unit 'turns'"),
    ],
)
def test_a_mistake_is_named(twitter, use, message):
    with pytest.raises(CoarsenError, match=message):
        use(Dataset(twitter))


def test_an_index_out_of_range(ubuntu):
    dataset = Dataset(ubuntu)
    for index in (len(dataset), -len(dataset) - 1):
        with pytest.raises(IndexError, match=f"none numbered {index}"):
            dataset[index]


def test_an_empty_split_is_refused(build):
    with pytest.raises(CoarsenError, match=r"an empty test split. .* are: train\."):
        Dataset(build(["hello"], *ALL_IN_TRAIN), "test")


@pytest.mark.parametrize("bytes_kept", [0, 20, -1, -2])
def test_a_truncated_file_is_named(ubuntu, tmp_path, bytes_kept):
    copy = shutil.copytree(ubuntu, tmp_path / "copy")
    path = copy / "arrays/train/part-00000/noun.tokens.npy"
    path.write_bytes(path.read_bytes()[:bytes_kept])
    with pytest.raises(CoarsenError, match=r"noun\.tokens\.npy cannot be read.*coarsen verify"):
        Dataset(copy)[0]


def test_a_rebuild_is_never_mixed_with_what_was_opened(build, run, examples):
    folder = build(["hello there"], *ALL_IN_TRAIN)
    dataset = Dataset(folder)
    pickled = pickle.dumps(dataset)
    run("build", examples / "ubuntu.txt", "-o", folder, "--force", "--workers", 1)
    for use in (lambda: dataset[0], dataset.vocabulary, lambda: pickle.loads(pickled)):
        with pytest.raises(CoarsenError, match="built again after it was opened"):
            use()


def test_a_workers_copy_has_the_same_dialogues_after_an_append(build, run, tmp_path):
    folder = build(["hello there"], *ALL_IN_TRAIN)
    dataset = Dataset(folder)
    pickled = pickle.dumps(dataset)
    (tmp_path / "more.txt").write_text("hello again\n")
    run("build", tmp_path / "more.txt", "-o", folder, "--append", "--workers", 1)
    copy = pickle.loads(pickled)
    assert (len(copy), len(Dataset(folder)), copy.fingerprint) == (1, 2, dataset.fingerprint)
    np.testing.assert_equal(list(copy), list(dataset))
