import json

from tests.readers.formats.helpers import as_zip
from tests.readers.helpers import column, read, refusal


def node(parent, role, *parts, **more):
    content = {"content_type": "text", "parts": parts}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content} | more}


MAPPING = {
    "root": {"parent": None, "message": None},
    "hidden": node("root", "user", "me", metadata={"is_visually_hidden_from_conversation": True}),
    "q": node("hidden", "user", {"asset_pointer": "file-1"}, "  indented?", create_time=1.7e9),
    "old": node("q", "assistant", "a first try"),
    "think": node("q", "assistant", content={"thoughts": [{"content": "hmm"}]}),
    "call": node("think", "assistant", "search()", recipient="web"),
    "result": node("call", "tool", "pages"),
    "a": node(
        "result",
        "assistant",
        'In \ue200entity\ue202["city","Seoul",0]\ue201【7†source】. \ue200cite\ue202turn0\ue201'
        " \ue200url\ue202See\ue202turn1\ue201 :contentReference[oaicite:0]{index=0}",
    ),
}


def test_the_visible_messages_of_the_current_branch(write):
    files = {
        "conversations.json": json.dumps([{"title": "T", "mapping": MAPPING, "current_node": "a"}]),
        "user.json": '{"email": "a@b.org"}',
        "message_feedback.json": "[]",
        "chat.html": "<html>",
    }
    dialogues, report = read(write("export.zip", as_zip(files)), keep=["title"])
    assert [each.texts for each in dialogues] == [["  indented?", "In Seoul. See"]]
    assert column(dialogues, "role") == [["user", "assistant"]]
    assert column(dialogues, "reasoning") == [[None, "hmm"]]
    assert column(dialogues, "kept") == [[("T",)] * 2]
    assert report.left_out["messages off the current branch"] == 1
    assert report.left_out["hidden messages and uses of tools"] == 3
    assert report.left_out["attachments, such as images"] == 1


def test_a_circle_is_a_bad_record(write):
    mapping = {"a": node("b", "user", "x"), "b": node("a", "user", "y")}
    path = write("a.json", json.dumps([{"mapping": mapping, "current_node": "a"}]))
    assert "record 1: its messages answer each other in a circle" in refusal(path)
