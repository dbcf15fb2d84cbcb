"""A user's streams get all that a built-in one has, and nothing imports their code."""

import json

import pytest

import coarsen

SCHEMES = """
def select(utterance):
    '''Named like a keyword, empty without a capital, and with repeats.'''
    return [("loud", [i]) for i, token in enumerate(utterance.tokens) if token.isupper()]

def Token(utterance):
    return [("it's<b>", range(len(utterance.tokens))), ("plain", [])]
"""
LINES = "HELP ME now __eou__ __eot__ with what __eou__ __eot__ X __eou__ __eot__\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("schemes")
    (home / "mine.py").write_text(SCHEMES)
    (home / "input.txt").write_text(LINES)
    schemes = [f"{home / 'mine.py'}:{name}" for name in ("select", "Token")]
    coarsen.build(train=home / "input.txt", output=home / "data", scheme=schemes, workers=1)
    (home / "mine.py").unlink()
    return home / "data"


def test_batches(folder):
    dataset = coarsen.Dataset(folder)
    batch = dataset.batch([0], max_tokens=4)
    assert dataset.streams == ("words", "select", "Token")
    assert batch["select_lengths"].tolist() == [[4, 2, 3]]
    assert dataset.decode(batch["select"][0, 1], "select") == ["__eou__", "__eot__"]


def test_sql(run, folder):
    query = """SELECT select_tokens, Token_tokens, (SELECT max(count) FROM vocab_select
        WHERE token = 'loud'), (SELECT "select" FROM utterances LIMIT 1) FROM dialogues"""
    [row] = json.loads(run("sql", folder, query, "--json").stdout)
    assert list(row.values()) == [3, 6, 3, ["loud", "loud"]]


def test_show(run, folder):
    second = run("show", folder, 0).stdout.split("\n\n")[2].splitlines()
    assert second[3:] == ["  Token   it's<b>  it's<b>", "  = (select)", "  = it's<b> plain (Token)"]


def test_stats_count_a_token_once_an_utterance(folder):
    figures = coarsen.stats(folder)
    counts = {name: {e.token: e.utterances for e in top} for name, top in figures.top.items()}
    assert counts == {"select": {"loud": 2}, "Token": {"it's<b>": 3, "plain": 3}}
    assert figures.information["select"].tokens_per_dialogue == 3
    assert figures.information["Token"].unigram_bits == 1


def test_the_report(run, folder, tmp_path):
    run("stats", folder, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "Top select" in page and "Top Token" in page
    assert '<b class="mark orange">it&#39;s&lt;b&gt;</b>' in page
    assert "speaker 0 · plain" in page


def test_export(folder, tmp_path):
    for to in ("text", "megatron"):
        coarsen.export(folder, tmp_path / to, to=to)
    coarsen.export(folder, tmp_path / "jsonl", to="jsonl", plan="select")
    turns = ["loud loud __eou__ __eot__", "__eou__ __eot__", "loud __eou__ __eot__"]
    assert (tmp_path / "text/train.select.txt").read_text() == " ".join(turns) + "\n"
    assert (tmp_path / "megatron/train.select.bin").stat().st_size == 2 * 9
    [_, reply, _] = json.loads((tmp_path / "jsonl/train.jsonl").read_text())["messages"]
    assert reply["content"] == "[] with what"


def test_a_stream_named_like_a_built_in_ranking_keeps_its_own(build_lines):
    def nouns(utterance):
        return [("mine", [])]

    top = coarsen.stats(build_lines(train=["horse"], options={"scheme": ["noun", nouns]})).top
    assert {name: top[name][0].token for name in top} == {"nouns": "horse", "nouns tokens": "mine"}


def test_keywords_and_kept_fields_of_any_name(run, tmp_path):
    kept = {"token": "a", 'my "order"': "b", "start": "c"}
    chat = [{"role": "user", "content": "They cancelled my orders", **kept}]
    folder = tmp_path / "data"
    coarsen.build([chat], output=folder, keep=list(kept), split="100/0/0", workers=1)
    assert [entry.token for entry in coarsen.stats(folder).top["keywords"]] == ["cancel", "order"]
    [row] = json.loads(run("sql", folder, "FROM utterances", "--json").stdout)
    assert row.items() >= kept.items()
    assert "= past_tenses cancel order" in run("show", folder, 0).stdout
