import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.helpers import as_jsonl, as_parquet, read, refusal, text_form, texts

GOOD = {"messages": [{"role": "user", "content": "hi"}]}


def test_blocks(write):
    path = write("a.txt", "\na\r\nb </s> c\r\nd\r\n \r\n\r\ne\u2028f")
    (first, second), _ = read(path, format="blocks")
    assert first[:5] == (["a", "b </s> c", "d"], [0, 1, 0], [0, 1, 2], "a.txt", 2)
    assert (second.texts, second.record) == (["e\u2028f"], 7)


def test_a_bad_line_does_not_split_its_block(write):
    assert texts(write("a.txt", b"a\n\xff\nb\n"), format="blocks", skip_bad=True) == [["a", "b"]]


def test_dailydialog_makes_each_utterance_a_turn(write):
    path = write("a.txt", "a __eou__ __eou__ b __eou__\n\nc\n")
    expected = ["a __eou__ __eot__ b __eou__ __eot__", "", "c __eou__ __eot__"]
    assert text_form(path, format="dailydialog") == expected
    assert read(path, format="dailydialog")[1].left_out == {"empty messages": 1}


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.text() | st.just("x __eou__ </s>")), max_size=6),
    st.sampled_from([("role", "content"), ("speaker", "text")]),
    st.sampled_from([as_parquet, lambda *records: as_jsonl(*records).encode()]),
)
def test_messages_stay_whole(tmp_path_factory, messages, keys, saved):
    messages = [*messages, ("a", "end")]
    path = tmp_path_factory.getbasetemp() / "messages.data"
    path.write_bytes(saved({"messages": [dict(zip(keys, each, strict=True)) for each in messages]}))
    (dialogue,), report = read(path)
    authors, kept = zip(
        *[(who, text.strip()) for who, text in messages if text.strip()], strict=True
    )
    assert dialogue.texts == list(kept)
    assert dialogue.speakers == [list(dict.fromkeys(authors)).index(who) for who in authors]
    assert report.left_out["empty messages"] == len(messages) - len(kept)


def test_parts_empty_messages_and_half_characters(write):
    parts = [{"type": "text", "text": "a"}, {"type": "text", "text": "\ud83d"}]
    record = {"messages": [{"role": "user", "content": parts}, {"role": "bot", "content": None}]}
    (dialogue,), report = read(write("a.jsonl", as_jsonl(record, {"messages": []})))
    assert dialogue.texts == ["a\n\ufffd"]
    assert report.left_out == {
        "empty messages": 1,
        "conversations with no message": 1,
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"messages": [', "not JSON"),
        ("[1]", "not a JSON object"),
        ("{}", "it has no 'messages'"),
        ('{"messages": "hi"}', "'messages' is not a list"),
        ('{"messages": [3]}', "'messages' is not a list of objects"),
        ('{"messages": [{"content": "hi"}]}', "a message has no 'role'"),
        ('{"messages": [{"role": "a", "value": "hi"}]}', "a message has no 'content'"),
        ('{"messages": [{"role": "a", "content": 3}]}', "'content' is not text"),
        (f'{{"messages": [], "a": {"[" * 100}{"]" * 100}}}', "JSON is nested over the limit"),
        ("[" * 200_000, "JSON is nested over the limit"),
        (f'{{"a": {"9" * 9_000}}}', "a number has thousands"),
    ],
    ids=range(11),
)
def test_a_bad_json_record(write, line, cause):
    path = write("a.jsonl", f"{line}\n{as_jsonl(GOOD)}")
    assert refusal(path).startswith(f"{path}, line 1: {cause}")
    assert texts(path, skip_bad=True) == [["hi"]]


def test_brackets_in_text_are_not_nesting(write):
    record = {"messages": [{"role": "user", "content": "[" * 500}]}
    assert texts(write("a.jsonl", as_jsonl(record))) == [["[" * 500]]


def test_unknown_json_is_explained(write):
    assert "no known layout: prompt." in refusal(write("a.jsonl", as_jsonl({"prompt": "hi"})))


def test_parquet_from_a_pipe_or_compressed(write, pipe_in):
    assert texts(pipe_in(as_parquet(GOOD))) == [["hi"]]
    assert texts(write("a.parquet.gz", gzip.compress(as_parquet(GOOD)))) == [["hi"]]


def test_bad_parquet(write):
    assert "no column 'messages'" in refusal(
        write("a.parquet", as_parquet({"a": 1})), format="messages"
    )
    assert "truncated" in refusal(write("a.parquet", as_parquet(GOOD)[:-9]))
    assert "row 2: it has no" in refusal(write("a.parquet", as_parquet(GOOD, {"messages": None})))
