"""A plain reading of the format on disk, which shares no code with the builder."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import pyarrow.parquet as pq

SPLITS = ("train", "validation", "test")
SPEAKERS = ["<first_speaker>", "<second_speaker>", "<third_speaker>", "<minor_speaker>"]
RESERVED = {
    "ubuntu": ["<pad>", "<unk>", "__eou__", "__eot__"],
    "chat": ["<pad>", "<unk>", "__eou__", "__eot__"],
    "twitter": ["<pad>", "<unk>", *SPEAKERS, "</s>", "</d>"],
}
COLUMNS = {"words": "tokens"}
KILL_AT_RENAME = """
import os, sys
passes = []
def kill(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith({ending!r}):
        passes.pop() if passes else os.kill(os.getpid(), 9)
sys.addaudithook(kill)
"""


def kill_at_rename(ending, passing=0):
    """Code that kills its process at such a rename, after it has let `passing` of them go by."""
    return KILL_AT_RENAME.format(ending=ending) + f"passes += range({passing})"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def rows_of(folder, split="*"):
    paths = sorted(folder.glob(f"parquet/{split}/*.parquet"))
    return [row for path in paths for row in pq.ParquetFile(path).read().to_pylist()]


def dialogues_of(rows):
    return [list(run) for _, run in groupby(rows, lambda row: row["dialogue_id"])]


def vocabulary_of(folder, stream="words"):
    return pq.ParquetFile(folder / "vocab" / f"{stream}.parquet").read().to_pydict()


def slices_of(folder, stream="words", part="train/part-00000"):
    """Each utterance's ids, spelled out."""
    tokens = vocabulary_of(folder, stream)["token"]
    ids = np.load(folder / "arrays" / part / f"{stream}.tokens.npy").tolist()
    offsets = np.load(folder / "arrays" / part / f"{stream}.offsets.npy")
    return [[tokens[id_] for id_ in ids[start:stop]] for start, stop in pairwise(offsets)]


def with_markers(dialogue, column, known, corpus):
    for row, after in zip(dialogue, [*dialogue[1:], None], strict=True):
        body = [token if token in known else "<unk>" for token in row[column]]
        if corpus == "twitter":
            yield [SPEAKERS[min(row["speaker"], 3)], *body, "</s>", *([] if after else ["</d>"])]
        else:
            yield [
                *body,
                "__eou__",
                *([] if after and after["turn"] == row["turn"] else ["__eot__"]),
            ]


def known_in(folder, path, stream):
    """The tokens that had an id when the part with this Parquet file was written."""
    manifest = manifest_of(folder)
    part = manifest["splits"][path.parent.name][int(path.stem.removeprefix("part-"))]
    tokens = vocabulary_of(folder, stream)["token"][: part.get("vocabularies", {}).get(stream)]
    return set(tokens) - set(RESERVED[manifest["settings"]["corpus"]])


def assert_decodes_to_its_rows(folder):
    manifest = manifest_of(folder)
    corpus = manifest["settings"]["corpus"]
    paths = sorted(folder.glob("parquet/*/*.parquet"))
    assert paths
    for path in paths:
        part = f"{path.parent.name}/{path.stem}"
        rows = pq.ParquetFile(path).read().to_pylist()
        dialogues = dialogues_of(rows)
        offsets = np.load(folder / "arrays" / part / "dialogues.offsets.npy")
        assert offsets.tolist() == [0, *np.cumsum(list(map(len, dialogues)))]
        speakers = np.load(folder / "arrays" / part / "speakers.npy")
        assert speakers.tolist() == [row["speaker"] for row in rows]
        for stream in manifest["vocabularies"]:
            known = known_in(folder, path, stream)
            expected = [
                with_markers(d, COLUMNS.get(stream, stream), known, corpus) for d in dialogues
            ]
            assert slices_of(folder, stream, part) == [u for d in expected for u in d]


def assert_counts_are_of_train(folder):
    manifest = manifest_of(folder)
    corpus, dialogues = (
        manifest["settings"]["corpus"],
        [
            (path, dialogue)
            for path in folder.glob("parquet/train/*")
            for dialogue in dialogues_of(pq.ParquetFile(path).read().to_pylist())
        ],
    )
    for stream in manifest["vocabularies"]:
        vocabulary = vocabulary_of(folder, stream)
        known = {path: known_in(folder, path, stream) for path in dict(dialogues)}
        occurrences, in_dialogues = Counter(), Counter()
        for path, dialogue in dialogues:
            tokens = [
                t
                for u in with_markers(dialogue, COLUMNS.get(stream, stream), known[path], corpus)
                for t in u
            ]
            occurrences.update(tokens)
            in_dialogues.update(set(tokens))
        assert vocabulary["count"] == [occurrences[token] for token in vocabulary["token"]]
        assert vocabulary["dialogues"] == [in_dialogues[token] for token in vocabulary["token"]]


def assert_grew_from(old, new, added):
    """The old dialogues have their ids, splits and columns, and the old tokens their ids."""
    annotation = ("tokens", "tags", "noun", "activity_entity", "keywords", "tense", "has_command")
    for split in SPLITS:
        for before, after in zip(rows_of(old, split), rows_of(new, split), strict=False):
            assert all(after[k] == before[k] for k in before if not k.startswith(annotation))
    assert len(dialogues_of(rows_of(new))) == len(dialogues_of(rows_of(old))) + added
    for stream in manifest_of(old)["vocabularies"]:
        tokens = vocabulary_of(old, stream)["token"]
        assert vocabulary_of(new, stream)["token"][: len(tokens)] == tokens
    assert len({str(pq.read_schema(path)) for path in new.glob("parquet/*/*")}) == 1
    assert manifest_of(new)["format_version"] == 3
    assert_decodes_to_its_rows(new)
    assert_counts_are_of_train(new)


def start_coarsen(*arguments, before="", **environment):
    """The command in a process of its own, cutting small pieces. `before` runs there first."""
    program = (
        "import coarsen.cli, coarsen.pipeline.building.build\n"
        "coarsen.pipeline.building.steps.TASK_CHARACTERS = 2000\n"
        f"{before}\n"
        "coarsen.cli.main()"
    )
    return subprocess.Popen(
        [sys.executable, "-c", program, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)
    return result
