import json

import pytest

from tests.readers.formats.helpers import as_zip
from tests.readers.helpers import column, read, texts


def said(number, name, text, hour=10, **more):
    message = {"id": number, "type": "message", "date": f"2026-01-01T{hour}:{number:02}:00"}
    return message | {"from": name, "from_id": f"user{len(name)}", "text": text} | more


def chat(name, *messages, kind="personal_chat", key=3):
    return {"name": name, "type": kind, "id": key, "messages": messages}


@pytest.mark.parametrize("sort_keys", [False, True])
def test_one_chat(write, sort_keys):
    parts = ["do ", {"type": "bold", "text": "not"}, " ", {"text": "go", "href": "http://a.org"}]
    content = chat(
        "Bob",
        {"id": 1, "type": "service", "action": "phone_call", "text": ""},
        said(2, "Anna", parts, date_unixtime="1767258000"),
        said(3, "Bob", "", photo="a.jpg"),
        said(4, "Bob", "ok \ud83d", reply_to_message_id=2),
        said(5, "Bob", "evening", hour=20),
    )
    dialogues, report = read(write("result.json", json.dumps(content, sort_keys=sort_keys)))
    assert [each.texts for each in dialogues] == [
        ["do not go (http://a.org)", "ok \ufffd"],
        ["evening"],
    ]
    assert column(dialogues, "reply_to")[0] == [None, "2"]
    assert (dialogues[0].details[0].time, dialogues[0].details[0].channel) == (
        1767258000 * 10**6,
        "Bob",
    )
    assert sum(report.left_out.values()) == 2


def test_seconds_that_look_like_a_date_are_seconds(write):
    content = chat("Bob", said(1, "Bob", "hi", date_unixtime="1900070400"))
    assert column(read(write("a.json", json.dumps(content)))[0], "time") == [[1900070400 * 10**6]]


def test_a_first_line_that_ends_in_a_bracket(faults):
    assert texts(faults / "telegram.json") == [["do not run rm -rf today", "ok"]]


def test_an_account(write):
    chats = [
        chat("Bob", said(1, "Anna", "hi"), said(4, "Bob", "yo")),
        chat(
            "Helper", said(2, "Anna", "/start"), said(3, "Helper", "hello"), kind="bot_chat", key=6
        ),
        chat(
            "Telegram", said(5, "Telegram", "Login code: 12345", from_id="user777000"), key=777000
        ),
        chat("News", said(6, "News", "a post"), kind="public_channel", key=8),
    ]
    account = {
        "about": "Here is the data you requested. Remember: Telegram is ad free",
        "contacts": {"list": [{"first_name": "x" * 100}] * 1000},
        "chats": {"about": "", "list": chats},
        "left_chats": {"list": [chat("Old", said(7, "Anna", "bye"), kind="private_group", key=9)]},
    }
    files = {"result.json": json.dumps(account, indent=1), "chats/chat_01/files/a.csv": "a,b"}
    dialogues, report = read(write("a.zip", as_zip(files)))
    assert [each.texts for each in dialogues] == [["hi", "yo"], ["/start", "hello"], ["bye"]]
    assert column(dialogues, "is_bot")[1] == [False, True]
    assert report.left_out["messages in no chain of two or more"] == 1


def test_two_peoples_chats_with_a_third_never_mix(write):
    paths = [
        write(f"{n}/result.json", json.dumps(chat("Bob", said(1, n, n)))) for n in ("Al", "Cy")
    ]
    assert texts(paths) == [["Al"], ["Cy"]]


def test_each_topic_is_a_channel(write):
    opened = {"type": "service", "action": "topic_created", "text": ""}
    content = chat(
        "Club",
        *(opened | {"id": number, "title": title} for number, title in ((1, "Cars"), (2, "Cats"))),
        said(3, "Anna", "wheels", reply_to_message_id=1),
        said(4, "Bob", "paws", reply_to_message_id=2),
        said(5, "Bob", "four", reply_to_message_id=3),
        kind="private_supergroup",
    )
    dialogues, _ = read(write("a.json", json.dumps(content)))
    assert column(dialogues, "channel") == [["Club / Cars"] * 2, ["Club / Cats"]]
    assert column(dialogues, "reply_to") == [[None, "3"], [None]]
