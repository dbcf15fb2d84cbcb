import gzip
import json
from math import log2
from pathlib import Path

import pytest
from pytest import approx

from coarsen.version import __version__

REFERENCES = "the kettle and the toaster __eou__\nmy oven __eou__ the kettle __eou__\nhello\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kitchen").mkdir()
    Path("kitchen/entities.txt").write_text("kettle\ntoaster\noven\n")
    Path("references.txt").write_text(REFERENCES)
    Path("responses.txt").write_text("a kettle\n\nhello __eou__ __eot__\n")


@pytest.fixture
def evaluate(run):
    def evaluate(*arguments, **options):
        return run("evaluate", "--lexicon", "kitchen", *arguments, **options)

    return evaluate


@pytest.fixture
def scores(evaluate):
    """The values of the first file of responses."""

    def scores(*arguments, **options):
        found = json.loads(evaluate(*arguments, "--json", **options).stdout)
        return {name: each["value"] for name, each in found["responses"][0]["metrics"].items()}

    return scores


def test_an_empty_response_scores_zero_and_keeps_its_place(scores, evaluate):
    found = scores("references.txt", "responses.txt")
    assert (found["entity_precision"], found["entity_recall"], found["length"]) == (50, 25, 1)
    assert found["tense_accuracy"] == found["command_accuracy"] == approx(200 / 3)
    assert found["activity_f1"] is None
    assert "score zero: 1" in evaluate("references.txt", "responses.txt").stderr


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfa kettle\r\n \r\nhello",
        b"a kettle __eou__\n__eou__ __eot__\nhello\n",
        b"is it the oven __eou__ __eot__ a kettle __eou__ __eot__\n\nhello\n",
        gzip.compress(b"a kettle\n\nhello\n"),
    ],
)
def test_other_spellings_of_the_same_responses(scores, content):
    assert scores("references.txt", "-", stdin=content) == scores("references.txt", "responses.txt")


def test_the_paper_scores_the_first_candidate_as_one_turn(scores, evaluate):
    Path("coarse.txt").write_text("no_tenses use_activity kettle_entity oven_entity no_cmd __eou__")
    Path("beam.txt").write_text("kettle __eou__ __eot__ oven __eou__\ttoaster __eou__\n")
    arguments = ("coarse.txt", "beam.txt", "--coarse-references")
    assert scores(*arguments, "--protocol", "paper")["entity_f1"] == 100
    assert scores(*arguments)["entity_f1"] == 50
    assert "with a tab" in evaluate(*arguments).stderr


def test_extracted_references_score_as_their_words_do(run, scores):
    extract = ("extract", "--scheme", "activity-entity", "--lexicon", "kitchen", "--workers", 1)
    run(*extract, "references.txt", "-o", "coarse.txt")
    expected = scores("references.txt", "responses.txt")
    assert scores("coarse.txt", "responses.txt", "--coarse-references") == expected


def test_several_files_give_one_table_that_ends_with_the_signature(evaluate):
    lines = evaluate("references.txt", "responses.txt", "references.txt").stdout.splitlines()
    assert lines[0].split()[:4] == ["metric", "pairs", "responses.txt", "references.txt"]
    (recall,) = (" ".join(line.split()) for line in lines if line.startswith("entity recall"))
    assert recall == "entity recall % 2 25.00 ± 34.65 100.00 ± 0.00 p=0.001"
    signature = dict(field.split(":", 1) for field in lines[-1].split("|"))
    assert list(signature)[:5] == ["coarsen", "lexicon", "tokenizer", "tagger", "protocol"]
    assert (signature["coarsen"], signature["seed"]) == (__version__, "0")


def test_json_holds_the_comparison_and_ends_with_the_signature(evaluate):
    found = json.loads(
        evaluate("references.txt", "responses.txt", "references.txt", "--json").stdout
    )
    assert found["responses"][1]["against_first"]["entity_recall"]["difference"] == 75
    assert found["references"]["metrics"]["length"]["value"] == approx(10 / 3)
    assert list(found)[-1] == "signature"


def test_a_corpus_and_its_data_set_give_the_same_bits(run, scores):
    run(
        "build",
        "references.txt",
        "-o",
        "data",
        "--split",
        "100/0/0",
        "--max-words",
        1,
        "--workers",
        1,
    )
    found = scores("references.txt", "responses.txt", "--train", "references.txt")
    # Of 10 training words, `kettle` is two, `hello` one, and `a` none.
    assert found["bits_per_word"] == approx((log2(5) + 2 * log2(10)) / 3)
    assert scores("references.txt", "responses.txt", "--train", "data") == found


def test_embeddings(scores):
    Path("glove.txt").write_text("kettle 1 0\ntoaster 0 1\n")
    found = scores("references.txt", "responses.txt", "--embeddings", "glove.txt")
    assert (found["embedding_average"], found["embedding_greedy"]) == approx((0.5**1.5, 0.375))


def test_twitter_has_no_activities_without_a_lexicon(run):
    Path("tweets.txt").write_text("<first_speaker> hi </s> <second_speaker> @otter HELLO </s> </d>")
    found = json.loads(run("evaluate", "tweets.txt", "-", "--json", stdin="hello").stdout)
    assert list(found["responses"][0]["metrics"]) == ["tense_accuracy", "length"]
    assert found["references"]["metrics"]["length"]["value"] == 2


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ("references.txt -", "one\ntwo\n", "3 lines in references.txt, 2 in standard input"),
        ("references.txt absent.txt", "", "absent.txt"),
        ("references.txt -", b"a\n\xe9\nc\n", "line 2: not utf-8"),
        ("references.txt -", "a\n<first_speaker> b </s>\nc", "line 2: these are not the markers"),
        ("- responses.txt", "\n\n\n", "is empty"),
        ("- -", "", "only once"),
        ("- responses.txt", "no_tenses none_activity cmd\n" * 3, "sequences, not words"),
        ("references.txt responses.txt --coarse-references", "", "line 1: this is not an activity"),
        ("- responses.txt --coarse-references --embeddings e", "", "compares words"),
        ("references.txt responses.txt --train -", "__eou__", "no training words"),
        ("references.txt responses.txt --seed -1", "", "seed"),
    ],
)
def test_bad_input_is_explained(evaluate, arguments, stdin, message):
    result = evaluate(*arguments.split(), stdin=stdin, exit_code=1)
    assert message in result.stderr
    assert not result.stdout
