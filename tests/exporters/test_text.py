import csv
import io
import json

import pytest

from coarsen.exporters.export import export
from coarsen.loaders.dataset import Dataset


def lines(path):
    return path.read_bytes().decode().splitlines()


def test_train_spells_out_the_arrays_in_every_stream(example, out):
    export(example, out, to="text")
    dataset = Dataset(example)
    for stream in dataset.streams:
        decoded = [" ".join(dataset.decode(dialogue[stream], stream)) for dialogue in dataset]
        assert lines(out / f"train.{stream}.txt") == decoded


def test_the_splits_together_are_what_the_filters_write(run, example, examples, out):
    export(example, out, to="text")
    source = examples / f"{Dataset(example).corpus}.txt"
    for stream, command in {"words": ["tokenize"], "noun": ["extract", "--scheme", "noun"]}.items():
        exported = [line for path in out.glob(f"*.{stream}.txt") for line in lines(path)]
        filtered = run(*command, source, "--workers", 1).stdout.splitlines()
        assert sorted(exported) == sorted(filtered)


def test_the_response_is_the_last_turn_and_single_turns_are_counted(run, build_text, out):
    folder = build_text(
        "a __eou__ __eot__ b __eou__ __eot__ c __eou__ d __eou__ __eot__\n"
        "alone __eou__ still __eou__ __eot__\n"
        "e __eou__ __eot__ f __eou__ __eot__\n"
    )
    assert run("export", folder, "--to", "text", "-o", out).stderr.splitlines() == [
        "train: 3 dialogues; 1 of one turn, left out of the context and response files",
        "validation: empty, no files",
        "test: empty, no files",
    ]
    contexts = ["a __eou__ __eot__ b __eou__ __eot__", "e __eou__ __eot__"]
    assert lines(out / "train.words.context.txt") == contexts
    assert lines(out / "train.words.response.txt") == ["c __eou__ d __eou__", "f __eou__"]
    sizes = sorted(len(lines(path)) for path in out.iterdir())
    assert sizes == [2] * 6 + [3] * 3


def test_a_twitter_response_keeps_its_speaker(build_text, out):
    first, last = "<first_speaker> a </s>", "<second_speaker> b </s> <second_speaker> c </s>"
    export(build_text(f"{first} {last} </d>\n"), out, to="text")
    assert lines(out / "train.words.context.txt") == [first]
    assert lines(out / "train.words.response.txt") == [last]


@pytest.mark.parametrize("tokenizer", ["chat", "moses", "none"])
def test_a_message_cannot_break_its_line(build_text, out, tokenizer):
    table = io.StringIO()
    csv.writer(table).writerows(
        [
            ["folder", "dialogueID", "date", "from", "to", "text"],
            [1, "1.tsv", "2010-01-01T00:00:00.000Z", "x", "", "a\nb\r\nc\td\u2028e\x85f\x1cg\x0bh"],
            [1, "1.tsv", "2010-01-01T00:01:00.000Z", "y", "x", "i __eot__ j </s> k"],
        ]
    )
    export(build_text(table.getvalue(), "input.csv", tokenizer=tokenizer), out, to="text")
    assert {len(lines(path)) for path in out.iterdir()} == {1}
    [line] = lines(out / "train.words.txt")
    assert line.split() == line.split(" ")
    assert [line.split().count(marker) for marker in ("__eou__", "__eot__", "</s>")] == [2, 2, 0]
    assert tokenizer != "none" or line.endswith(r"i \__eot__ j \</s> k __eou__ __eot__")


def test_responses_go_straight_into_evaluate(run, build_text, examples, out):
    export(build_text((examples / "ubuntu.txt").read_text(encoding="utf-8")), out, to="text")
    words, coarse = (out / f"train.{s}.response.txt" for s in ("words", "activity_entity"))
    from_words = json.loads(run("evaluate", words, words, "--json").stdout)
    from_coarse = json.loads(run("evaluate", coarse, words, "--coarse-references", "--json").stdout)
    assert from_words["pairs"] == 60
    scores = from_words["responses"][0]["metrics"]
    assert scores == from_coarse["responses"][0]["metrics"]
    assert scores["activity_f1"]["value"] == scores["entity_f1"]["value"] == 100
