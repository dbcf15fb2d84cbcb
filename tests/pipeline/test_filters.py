import gzip
import json
import re

import pytest

import coarsen

FILTERS = [["tokenize"], ["tag"], ["extract", "--scheme", "noun"]]


def markers(line):
    return re.findall(r"(?<!\S)(?:__eo[ut]__|</[sd]>|<\w+_speaker>)(?!\S)", line)


def test_the_main_job(run):
    text = "how do I install firefox? __eou__ __eot__ thanks, that worked __eou__ __eot__\n"
    assert run("extract", "--scheme", "activity-entity", "-", stdin=text).stdout == (
        "present_tenses install_activity firefox_entity no_cmd __eou__ __eot__ "
        "past_tenses work_activity no_cmd __eou__ __eot__\n"
    )


def test_tag_leaves_the_markers_untagged(run):
    text = "<first_speaker> It works! </s> </d>\n"
    assert run("tag", "-", stdin=text).stdout == "<first_speaker> it/PRP works/VBZ !/. </s> </d>\n"


@pytest.mark.parametrize("command", FILTERS, ids=lambda command: command[0])
def test_lines_and_markers_stay_in_step(run, command):
    lines = ["a __eou__ __eou__ __eot__", "", "__eot__ b __eou__", "\x02 __eou__", "no marker"]
    output = run(*command, "-", stdin="\n".join(lines)).stdout.split("\n")
    assert list(map(markers, output)) == [*map(markers, lines[:-1]), ["__eou__"], []]


def test_an_empty_utterance_still_has_a_coarse_sequence(run):
    output = run("extract", "--scheme", "noun", "-", stdin="__eou__ kernel __eou__").stdout
    assert output == "no_tenses no_nouns __eou__ no_tenses kernel __eou__\n"


@pytest.mark.parametrize("tokenizer", ["chat", "none"])
def test_a_token_that_spells_a_marker_is_escaped(run, tmp_path, tokenizer):
    path = tmp_path / "chat.jsonl"
    path.write_text(json.dumps({"messages": [{"role": "user", "content": "a __eou__ b"}]}))
    output = run("tokenize", "--tokenizer", tokenizer, path).stdout
    assert output == "a \\__eou__ b __eou__ __eot__\n"
    assert run("tokenize", "--tokenizer", tokenizer, "-", stdin=output).stdout == output


@pytest.mark.parametrize("scheme", ["noun", "activity-entity"])
def test_real_dialogues_keep_their_markers(data, scheme):
    path = data / "ubuntu/dialogues.txt"
    output = list(coarsen.extract(path, scheme=scheme))
    assert len(output) == 4123
    assert list(map(markers, output)) == list(
        map(markers, path.read_text("utf-8").split("\n")[:-1])
    )


@pytest.mark.slow
def test_output_does_not_depend_on_batches_or_workers(examples, monkeypatch):
    expected = list(coarsen.tag(examples / "ubuntu.txt"))
    monkeypatch.setattr("coarsen.pipeline.driver.TASK_CHARACTERS", 500)
    assert list(coarsen.tag(examples / "ubuntu.txt", workers=2)) == expected


def test_python_objects_are_in_step_with_the_lines(examples):
    lines = coarsen.extract(examples / "twitter.txt", scheme="noun")
    dialogues = coarsen.annotate_dialogues(examples / "twitter.txt")
    for line, dialogue in zip(lines, dialogues, strict=True):
        expected = [token for utterance in dialogue for token in utterance.coarse["noun"]]
        assert [token for token in line.split() if not markers(token)] == expected


def test_a_misspelt_option_is_refused(examples):
    with pytest.raises(TypeError, match="tokeniser"):
        list(coarsen.tokenize(examples / "ubuntu.txt", tokeniser="none"))


def test_activity_entity_on_twitter_needs_a_lexicon(run, examples, tmp_path):
    command = "extract", "--scheme", "activity-entity", examples / "twitter.txt"
    assert "needs a --lexicon for that domain" in run(*command, exit_code=1).stderr
    (tmp_path / "entities.txt").write_text("bread\n")
    assert "bread_entity" in run(*command, "--lexicon", tmp_path).stdout
    (tmp_path / "entities.txt").write_text("loaf\n")
    assert "loaf_entity" in run(*command, "--lexicon", tmp_path).stdout


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.txt", None, "does not exist"),
        ("latin.txt", b"ok __eou__\ncaf\xe9 __eou__\n", "--encoding"),
        ("cut.txt.gz", gzip.compress(b"hello there __eou__\n" * 999)[:-30], "again"),
    ],
    ids=["missing", "encoding", "truncated"],
)
def test_a_failure_is_one_line_and_keeps_the_old_output(run, tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    output = tmp_path / "out" / "tokens.txt"
    output.parent.mkdir()
    output.write_text("old")
    [message] = run("tokenize", tmp_path / name, "-o", output, exit_code=1).stderr.splitlines()
    assert name in message
    assert cause in message
    assert [path.read_text() for path in output.parent.iterdir()] == ["old"]


def test_skipped_lines_are_reported_and_keep_their_place(run):
    result = run("tokenize", "--skip-bad", "-", stdin=b"a\n\xff\nc\n")
    assert result.stdout == "a __eou__\n\nc __eou__\n"
    assert "bad records: 1" in result.stderr
