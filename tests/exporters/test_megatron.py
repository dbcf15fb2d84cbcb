import io
import struct
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from coarsen.exporters.export import export
from coarsen.exporters.megatron import write_index
from coarsen.loaders.dataset import Dataset


def read_index(content):
    """A reader written from the format's description, sharing nothing with the writer."""
    index = io.BytesIO(content)

    def take(form):
        return struct.unpack("<" + form, index.read(struct.calcsize("<" + form)))

    assert index.read(9) == b"MMIDIDX\x00\x00"
    version, code, sequences, boundaries = take("QBQQ")
    arrays = take(f"{sequences}i"), take(f"{sequences}q"), take(f"{boundaries}q")
    assert (version, index.read()) == (1, b"")
    return code, *arrays


def read_documents(prefix):
    code, lengths, pointers, boundaries = read_index(Path(f"{prefix}.idx").read_bytes())
    data = Path(f"{prefix}.bin").read_bytes()
    letter = {8: "H", 4: "i"}[code]
    assert len(data) == sum(lengths) * struct.calcsize(letter)
    places = zip(lengths, pointers, strict=True)
    sequences = [list(struct.unpack_from(f"<{n}{letter}", data, at)) for n, at in places]
    return code, [sequences[first:end] for first, end in pairwise(boundaries)]


def test_documents_are_dialogues_and_sequences_are_utterances(example, out):
    export(example, out, to="megatron", sequence="utterance")
    for split in ("train", "validation", "test"):
        dataset = Dataset(example, split)
        for stream in dataset.streams:
            cut = (np.split(d[stream], np.cumsum(d[f"{stream}_lengths"])[:-1]) for d in dataset)
            expected = [[ids.tolist() for ids in dialogue] for dialogue in cut]
            assert read_documents(out / f"{split}.{stream}") == (8, expected)


@pytest.mark.parametrize(("ids", "code"), [(65_536, 8), (65_537, 4)])
def test_the_type_follows_the_vocabulary(build_text, out, ids, code):
    words = " ".join(f"{number:05}" for number in range(ids - 4))
    folder = build_text(f"{words} __eou__ 00000 __eou__\n", tokenizer="none", max_words=None)
    export(folder, out, to="megatron", sequence="utterance")
    assert read_documents(out / "train.words") == (code, [[[*range(4, ids), 2], [4, 2, 3]]])
    assert {path.name.split(".")[0] for path in out.iterdir()} == {"train"}


def test_byte_offsets_pass_four_gigabytes():
    offsets, dialogues = np.array([0, 2**30, 2**31]), np.array([0, 2])
    index = io.BytesIO()
    write_index(index, "<i4", [offsets] * 2, [dialogues] * 2)
    assert read_index(index.getvalue()) == (
        4,
        (2**30,) * 4,
        (0, 2**32, 2**33, 3 * 2**32),
        (0, 2, 4),
    )


def test_by_default_a_dialogue_is_one_sequence(run, example, out):
    run("export", example, "--to", "megatron", "-o", out)
    expected = [[dialogue["noun"].tolist()] for dialogue in Dataset(example)]
    assert read_documents(out / "train.noun") == (8, expected)


@pytest.mark.parametrize("sequence", ["utterance", "dialogue"])
def test_megatrons_own_reader_gets_the_dialogues(example, out, sequence):
    megatron = pytest.importorskip("megatron.core.datasets.indexed_dataset")
    export(example, out, to="megatron", sequence=sequence)
    indexed, dataset = megatron.IndexedDataset(str(out / "train.words")), Dataset(example)
    documents = [indexed[first:end] for first, end in pairwise(indexed.document_indices.tolist())]
    np.testing.assert_equal(list(map(np.concatenate, documents)), [d["words"] for d in dataset])
    assert (len(indexed) == len(dataset)) == (sequence == "dialogue")
