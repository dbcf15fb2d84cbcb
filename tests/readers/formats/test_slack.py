import json

import pytest

from coarsen.core.settings import Settings
from coarsen.readers.inputs import Inputs
from tests.readers.formats.helpers import as_zip, crowd
from tests.readers.helpers import column, read, refusal, texts

USERS = [
    {"id": "U1", "name": "ann.lee", "profile": {"display_name": "", "real_name": "Ann Lee"}},
    {"id": "U2", "name": "bob", "profile": {"display_name": "Bobby"}},
    {"id": "U3", "name": "ci", "is_bot": True},
]


def said(second, user, text, **more):
    return {"type": "message", "user": user, "text": text, "ts": stamp(second)} | more


def stamp(second):
    return f"{1767261600 + second}.000100"


def export(**days):
    files = {f"{key.replace('_', '/2026-01-0')}.json": each for key, each in days.items()}
    files |= {"users.json": USERS, "channels.json": [{"id": "C9", "name": "dev"}]}
    files |= {"integration_logs.json": [{"change_type": "added"}], "__uploads/F1/a.csv": "a,b"}
    return {name: json.dumps(content, indent=1) for name, content in files.items()}


TWO_CHANNELS = export(
    dev_1=[said(30, "U1", "the build is broken"), said(90, "U2", "looking")],
    dev_2=[],
    test_1=[said(0, "U1", "friday off?"), said(120, "U2", "yes")],
)


@pytest.mark.parametrize("given", ["a.zip", "top.zip", "in", "in/*/*.json"])
def test_channels_never_mix_and_name_no_split(write, tmp_path, given):
    write("a.zip", as_zip(TWO_CHANNELS))
    write("top.zip", as_zip({f"Export/{name}": text for name, text in TWO_CHANNELS.items()}))
    for name, text in TWO_CHANNELS.items():
        write(f"in/{name}", text)
    dialogues, _ = read(tmp_path / given)
    assert [each.texts for each in dialogues] == [
        ["the build is broken", "looking"],
        ["friday off?", "yes"],
    ]
    assert column(dialogues, "channel") == [["dev"] * 2, ["test"] * 2]
    assert column(dialogues, "author") == [["Ann Lee", "Bobby"]] * 2
    assert set(Inputs(tmp_path / given).named_splits) == {None}


def test_one_channels_folder_finds_the_names_above_it(write, tmp_path):
    for name, text in TWO_CHANNELS.items():
        write(f"in/{name}", text)
    assert column(read(tmp_path / "in/dev")[0], "author") == [["Ann Lee", "Bobby"]]
    assert "one file of a slack export. Give the whole folder" in refusal(tmp_path / "in/u*")
    assert "users.json" in [file.name for file in Inputs(tmp_path / "in/dev", Settings()).files]


def test_two_workspaces_never_mix(write, tmp_path):
    for top, text in (("a", "ours"), ("b", "theirs")):
        write(f"in/{top}/general/2026-01-01.json", json.dumps([said(0, "U1", text)]))
    assert texts(tmp_path / "in") == [["ours"], ["theirs"]]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("<@U1>, see <#C9> and <#C8|hr> <!here>", "@Ann Lee, see #dev and #hr @here"),
        ("<!subteam^S1|@ops> <!date^1392734382^{date}|Feb 18>", "@ops Feb 18"),
        ("<https://a.org/?b=1&amp;c=2> <http://a.org|a.org>", "https://a.org/?b=1&c=2 a.org"),
        ("<https://a.org|the docs> <mailto:a@b.org|a@b.org>", "the docs (https://a.org) a@b.org"),
        ("&lt;@U1&gt; &amp;lt; <tel:5550100|555 0100>", "<@U1> &lt; 555 0100"),
    ],
)
def test_markup_is_spelled_as_slack_shows_it(write, written, shown):
    assert texts(write("a.zip", as_zip(export(dev_1=[said(0, "U2", written)])))) == [[shown]]


def test_a_thread_is_one_dialogue_over_any_number_of_days(write):
    thread = {"thread_ts": stamp(0)}
    files = export(
        dev_1=[said(0, "U1", "q", **thread), said(5, "U2", "lunch?"), said(9, "U2", "a", **thread)],
        dev_9=[said(700_000, "U1", "thanks", subtype="thread_broadcast", **thread)],
    )
    dialogues, report = read(write("a.zip", as_zip(files)))
    assert [each.texts for each in dialogues] == [["q", "a", "thanks"], ["lunch?"]]
    assert column(dialogues, "reply_to")[0] == [None, stamp(0), stamp(0)]
    assert report.notes == []


def test_what_nobody_said_is_counted_and_bots_are_marked(write):
    day = [
        said(0, "U1", "<@U1> has joined the channel", subtype="channel_join"),
        said(1, "U1", "set the topic", subtype="channel_topic"),
        said(2, "U1", "", files=[{"id": "F1"}]),
        said(3, "U1", "<@U1> uploaded a file", subtype="file_share", file={"id": "F2"}),
        said(4, "U1", "", subtype="huddle_thread"),
        said(5, "U1", "look", subtype="file_share", files=[{"id": "F3"}]),
        said(6, "U3", "passed"),
        {"subtype": "bot_message", "bot_id": "B1", "username": "jira", "text": "x", "ts": stamp(7)},
    ]
    dialogues, report = read(write("a.zip", as_zip(export(dev_1=day))))
    assert column(dialogues, "author") == [["Ann Lee", "ci", "jira"]]
    assert column(dialogues, "is_bot") == [[False, True, True]]
    assert [drop.record for drop in report.drops] == [1, 2, 3, 4, 5]


def test_a_busy_channel_is_disentangled(write):
    day = [said(10 * n, user, text) for n, (user, text) in enumerate(crowd(6))]
    found = texts(write("a.zip", as_zip(export(dev_1=day[:2], dev_2=day[2:]))))
    assert found == [[day[n]["text"], day[n + 3]["text"]] for n in range(3)]


def test_a_bad_message_is_named(write):
    path = write("a.zip", as_zip(export(dev_1=[said(0, "U1", "hi"), {"text": "yo"}])))
    assert "2026-01-01.json, record 2: the message has no 'ts'" in refusal(path)
    assert texts(path, skip_bad=True) == [["hi"]]
