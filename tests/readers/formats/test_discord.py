import json

import pytest

from tests.readers.formats.helpers import crowd
from tests.readers.helpers import as_csv, column, read, refusal, texts

HEADER = ("AuthorID", "Author", "Date", "Content", "Attachments", "Reactions")


def said(number, name, content, **more):
    author = {"id": name, "name": name, "nickname": name.title(), "isBot": name == "mee6"}
    time = f"2026-01-01T10:{number:02}:00.5+01:00"
    message = {"id": str(number), "type": "Default", "timestamp": time, "content": content}
    return message | {"author": author} | more


def export(*messages, kind="GuildTextChat", key="7", **dumping):
    channel = {"id": key, "type": kind, "name": f"room{key}"}
    return json.dumps({"guild": {"id": "1"}, "channel": channel, "messages": messages}, **dumping)


@pytest.mark.parametrize("indent", [None, 2])
def test_names_replies_and_marks(write, indent):
    ann = {"id": "5", "name": "ann", "nickname": "Ann L"}
    content = export(
        said(1, "bob", "Joined the server.", type="GuildMemberJoin"),
        said(2, "bob", "<@!5> <a:wave:12> <https://a.org:80> <t:0:R>", mentions=[ann]),
        said(3, "cy", "", attachments=[{"id": "9"}]),
        said(4, "mee6", "hi", type="Reply", reference={"messageId": "2", "channelId": "7"}),
        indent=indent,
    )
    dialogues, report = read(write("a.json", content), keep=["type"])
    assert dialogues[0].texts == ["@Ann L :wave: https://a.org:80 1970-01-01 00:00 UTC", "hi"]
    assert [
        (each.author, each.channel, each.reply_to, each.is_bot, each.kept, each.record)
        for each in dialogues[0].details
    ] == [
        ("Bob", "room7", None, False, ("Default",), 2),
        ("Mee6", "room7", "2", True, ("Reply",), 4),
    ]
    assert dialogues[0].details[0].time == 1_767_258_120_500_000
    assert sum(report.left_out.values()) == 2


def test_channels_never_mix_and_parts_run_on(write, tmp_path):
    write("in/S - dev [7].json", export(said(1, "ann", "a")))
    write("in/S - dev [7] [part 2].json", export(said(3, "bob", "c")))
    write("in/S - dev [7].json_Files/log.txt", "hi __eou__")
    write("in/S - test [8].json", export(said(2, "bob", "b"), key="8"))
    assert texts(tmp_path / "in") == [["a", "c"], ["b"]]


def test_a_busy_channel_is_disentangled_but_a_thread_is_whole(write):
    messages = [said(number, *each) for number, each in enumerate(crowd(6))]
    messages.append(said(9, "cy", "same here", reference={"messageId": "0"}))
    found = texts(write("a.json", export(*messages)))
    assert list(map(len, found)) == [3, 2, 2] and found[0][-1] == "same here"
    assert list(map(len, texts(write("b.json", export(*messages, kind="GuildPublicThread"))))) == [
        7
    ]


def test_the_limit_is_for_a_message_and_not_for_the_file(write, monkeypatch):
    monkeypatch.setattr("coarsen.readers.source.MAX_RECORD", 200_000)
    messages = [said(number, "ann", "hi", embeds=["x" * 50_000]) for number in range(10)]
    assert texts(write("a.json", export(*messages))) == [["hi"] * 10]
    huge = said(11, "ann", "x" * 500_000)
    assert "record 11: the record is over the limit" in refusal(
        write("b.json", export(*messages, huge))
    )


def test_a_cut_file_is_refused(write):
    content = export(said(1, "ann", "hi"), said(2, "bob", "yo"), indent=1)
    assert "record 2: not JSON" in refusal(write("a.json", content[:-30]), skip_bad=True)


@pytest.mark.parametrize(
    "date", ["2026-01-25T15:04:00.0000000+00:00", "25-Jan-26 03:04 PM", "01/25/2026 3:04 PM"]
)
def test_csv(write, date):
    rows = [
        ("1", "ann#1234", date, "two\nlines", "", ""),
        ("2", "bob", date, "Pinned a message.", "", ""),
        ("2", "bob", date, "", "https://a.org/a.png", ""),
        ("2", "bob", date, "<@1> yo", "", ""),
    ]
    dialogues, report = read(write("Ours - Text - dev [7].csv", as_csv([HEADER, *rows])))
    assert [each.texts for each in dialogues] == [["two\nlines", "@ann yo"]]
    assert (column(dialogues, "author"), column(dialogues, "channel")) == (
        [["ann", "bob"]],
        [["dev"] * 2],
    )
    assert column(dialogues, "time") == [[1_769_353_440_000_000] * 2]
    assert sum(report.left_out.values()) == 2


def test_fields_still_read_the_csv_as_a_table(write):
    path = write("a.csv", as_csv([HEADER, ("1", "ann", "", "Pinned a message.", "", "")]))
    assert texts(path, field=["text=Content", "dialogue=AuthorID"]) == [["Pinned a message."]]
