import json

from tests.readers.formats.helpers import as_zip
from tests.readers.helpers import column, read, texts


def said(second, name, content=None, **more):
    message = {
        "sender_name": name.encode().decode("latin-1"),
        "timestamp_ms": 1709287500000 + second,
    }
    return message | ({"content": content.encode().decode("latin-1")} if content else {}) | more


def part(title, *messages):
    content = {"participants": [{"name": title}], "messages": messages[::-1], "title": title}
    return json.dumps(content | {"thread_path": f"inbox/{title}"}, indent=2)


def test_oldest_first_and_decoded(faults):
    assert texts(faults / "messenger.json") == [
        ["I don’t know where you are", "I’ll be at the café 😀"]
    ]


def test_a_whole_export(write):
    box = "your_facebook_activity/messages/inbox"
    files = {
        f"{box}/dev_1/message_1.json": part("dev", said(3, "Zoë", "c")),
        f"{box}/dev_1/message_2.json": part("dev", said(1, "Zoë", "a"), said(1, "Bo", "b")),
        f"{box}/dev_1/files/notes.csv": "a,b",
        f"{box}/test_2/message_1.json": part("test", said(2, "Bo", "other")),
        "your_facebook_activity/messages/autofill_information.json": '{"a": 1}',
        "connections/friends/your_friends.json": '{"friends_v2": []}',
    }
    dialogues, _ = read(write("facebook.zip", as_zip(files)))
    assert [each.texts for each in dialogues] == [["a", "b", "c"], ["other"]]
    assert column(dialogues, "author")[0] == ["Zoë", "Bo", "Zoë"]
    assert column(dialogues, "channel")[1] == ["test"]


def test_notices_go_and_their_words_in_a_message_stay(write):
    content = part(
        "a",
        said(1, "Ann Lee", "Ann sent an attachment."),
        said(2, "Ann Lee", photos=[{"uri": "a.jpg"}]),
        said(3, "Ann Lee", "You called Bo.", call_duration=3),
        said(4, "Ann Lee", "Reacted 👍 to your message "),
        said(5, "Ann Lee", is_unsent=True),
        said(6, "Ann Lee", "Ann added Cy to the group."),
        said(7, "Ann Lee", "Bo left the group."),
        said(8, "Ann Lee", "You created the group, so you decide. (edited)"),
        said(9, "Ann Lee", "The video call ended."),
        said(10, "Ann Lee", "Du hast einen Anhang gesendet.", share={"link": "https://a.org"}),
    )
    assert texts(write("message_1.json", content)) == [
        ["Bo left the group.", "You created the group, so you decide."]
    ]


def test_an_encrypted_chats_download(write):
    message = {"isUnsent": False, "media": [], "senderName": "Zoë", "type": "text"}
    messages = [message | {"text": text, "timestamp": 1709287500000} for text in ("é", "b")]
    content = {"participants": ["Zoë", "Bo"], "threadName": "Zoë_3", "messages": messages}
    assert texts(write("Zoë_3.json", json.dumps(content))) == [["é", "b"]]


def test_a_download_from_before_2018_counts_seconds(write):
    messages = [
        {"sender_name": name, "timestamp": second, "content": name, "type": "Generic"}
        for name, second in (("Ann", 1500000000), ("Bo", 1500000060))
    ]
    [dialogue], _ = read(write("message.json", part("a", *messages)))
    assert (dialogue.texts, dialogue.details[0].time) == (["Ann", "Bo"], 1500000000 * 10**6)
