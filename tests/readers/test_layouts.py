"""The layouts that need no flag, and the details that each format gives."""

import json
import zipfile
from operator import attrgetter

import pytest

import coarsen
from coarsen.readers.inputs import Inputs
from tests.readers.helpers import as_csv, as_jsonl, as_parquet, column, read, refusal, texts

WHEN, MICROSECONDS = "Tue Oct 31 22:10:47 +0000 2017", 1_509_487_847_000_000
SUPPORT = [
    ("tweet_id", "author_id", "inbound", "created_at", "text", "in_response_to_tweet_id"),
    (1, "115.0", True, WHEN, "my parcel is late", ""),
    (2, "Shop", False, WHEN, "which order?", 1),
    (3, "Shop", "FALSE", WHEN, "sorry for the delay", 1),
]


@pytest.mark.parametrize(
    ("name", "format", "corpus", "expected", "authors"),
    [
        ("convokit-utterances.jsonl", "convokit", "chat", "which card?", ["ann", "bob"]),
        ("snscrape.jsonl", "snscrape", "twitter", "which order?", ["ann", "shop"]),
        ("twarc.csv", "twarc", "twitter", "sorry\nwhich order?", ["5", "6"]),
        ("tweets.js", "twitter-archive", "twitter", "it came today", [None, None]),
    ],
)
def test_a_chain_of_two(faults, name, format, corpus, expected, authors):
    inputs, (dialogues, report) = Inputs(faults / name), read(faults / name)
    assert (inputs.files[0].format, inputs.corpus.name) == (format, corpus)
    assert [each.texts[1:] for each in dialogues] == [[expected]]
    assert column(dialogues, "author") == [authors]
    assert column(dialogues, "reply_to") == [[None, dialogues[0].root]]
    assert not report.lines()


def test_an_archive_of_tweets_gives_only_its_tweets(faults, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "twitter.zip", "w") as zipped:
        zipped.write(faults / "tweets.js", "data/tweets.js")
        zipped.writestr("data/tweets-part1.js", "window.YTD.tweets.part1 = []")
        for name in ("data/like.js", "assets/x.json", "data/tweets_media/1.jpg", "index.html"):
            zipped.writestr(name, "{}")
    (dialogue,), report = read(path)
    assert (dialogue.speakers, report.left_out["files that are not data"]) == ([0, 0], 4)


def test_sharegpt(write):
    turns = [("human", "a"), ("gpt", "b"), ("gpt", "c"), ("observation", "d"), ("critic", "e")]
    record = {"system": "Be brief.", "conversations": [{"from": f, "value": v} for f, v in turns]}
    dialogues, report = read(path := write("a.json", json.dumps([record])))
    assert dialogues[0].texts == ["Be brief.", *"abcde"]
    assert column(dialogues, "role") == [["system", "user", "assistant", "assistant", "tool", None]]
    assert report.left_out == {"roles other than user, assistant, system and tool": 1}
    assert Inputs(path).corpus.name == "chat"


def test_the_system_of_schema_guided_dialogue_is_the_assistant(write, tmp_path):
    turns = [{"speaker": "USER", "utterance": "a"}, {"speaker": "SYSTEM", "utterance": "b"}]
    write("woz/dialogues_001.json", json.dumps([{"dialogue_id": "1", "turns": turns}]))
    write("woz/schema.json", '[{"service_name": "taxi"}]')
    as_lists = {"dialogue_id": "1", "turns": {"speaker": [0, 1], "utterance": ["a", "b"]}}
    for path in (tmp_path / "woz", write("a.parquet", as_parquet(as_lists))):
        assert column(read(path)[0], "role") == [["user", "assistant"]]


def test_a_convokit_folder(faults, write, tmp_path):
    write("in/utterances.jsonl", (faults / "convokit-utterances.jsonl").read_bytes())
    for name in ("speakers", "conversations", "corpus", "index"):
        write(f"in/{name}.json", '{"a": {}}')
    assert texts(tmp_path / "in") == [["my wifi is down", "which card?"]]


def test_parquet_with_lists_of_json(faults):
    assert texts(faults / "mixed-keys.parquet") == texts(faults / "mixed-keys.jsonl")
    assert column(read(faults / "mixed-keys.parquet")[0], "author")[0] == [None, "bot"]


def test_a_table_counts_what_only_a_chat_carries(write):
    said = {"ticket": 1, "text": "see this", "attachments": ["a.png", "b.png"], "reasoning": "hm"}
    _, report = read(write("a.jsonl", as_jsonl(said)), field="dialogue=ticket")
    assert report.left_out == {"attachments, such as images": 2, "reasoning beside a message": 1}


def test_the_details_of_the_support_tweets(write):
    dialogues, _ = read(write("a.csv", as_csv(SUPPORT)), keep="inbound")
    assert [
        attrgetter("author", "role", "time", "message_id", "reply_to")(each)
        for each in dialogues[0].details
    ] == [
        ("115", "user", MICROSECONDS, "1", None),
        ("Shop", "assistant", MICROSECONDS, "2", "1"),
    ]
    assert column(dialogues, "kept")[1] == [("True",), ("FALSE",)]


def test_the_details_of_twitters_own_json(write):
    old = {"id": 1, "text": "a", "created_at": WHEN, "user": {"id": 5, "screen_name": "Ann"}}
    new = {"id": "2", "text": "b", "author_id": "6", "created_at": "2017-10-31T22:10:47.000Z"}
    new |= {"lang": "en", "referenced_tweets": [{"type": "replied_to", "id": "1"}]}
    page = {"data": [new], "includes": {"users": [{"id": "6", "username": "Shop"}]}}
    paths = [write("1.json", json.dumps([old])), write("2.jsonl", as_jsonl(page))]
    (dialogue,), _ = read(paths, keep="lang")
    assert [(each.author, each.time, each.kept) for each in dialogue.details] == [
        ("Ann", MICROSECONDS, (None,)),
        ("Shop", MICROSECONDS, ("en",)),
    ]


def test_the_details_of_the_ubuntu_archive_and_of_kaggles_copy(write):
    raw = write("1.tsv", "2017-10-31T22:10:47.000Z\tAnn\tbob\tbob hi\n")
    kaggle = write(
        "a.csv", "folder,dialogueID,date,from,to,text\n3,1,2017-10-31T22:10:47Z,Ann,,hi\n"
    )
    for dialogue in read([raw, kaggle])[0]:
        assert attrgetter("author", "role", "time")(dialogue.details[0]) == (
            "Ann",
            None,
            MICROSECONDS,
        )
        assert dialogue.details[0].addressee is None


def test_a_field_changes_a_known_layout(write):
    path = write("a.csv", as_csv(SUPPORT))
    assert texts(path, field="dialogue=author_id")[1] == ["which order?", "sorry for the delay"]


def test_the_brand_query_counts_a_tweet_once(write, tmp_path, examples):
    coarsen.build(write("a.csv", as_csv(SUPPORT)), output=tmp_path / "out", workers=1)
    query = (examples / "queries/brand_nouns_by_month.sql").read_text()
    with coarsen.connect(tmp_path / "out") as connection:
        assert connection.execute(query).fetchall() == [("Shop", "2017-10", "parcel", 1)]


@pytest.mark.parametrize(
    ("name", "format", "dialogues", "utterances"),
    [
        ("sharegpt.json.gz", "sharegpt", 500, 2_000),
        ("schema-guided.json.gz", "schema-guided", 128, 1_650),
        ("oasst-messages.jsonl.gz", "oasst", 309, 1_083),
    ],
)
def test_real_chats(data, name, format, dialogues, utterances):
    found, report = read(path := data / "formats" / name)
    roles = column(found, "role")
    assert (Inputs(path).files[0].format, len(roles)) == (format, dialogues)
    assert sum(map(len, roles)) == utterances and not report.left_out
    assert all(set(each[::2]) == {"user"} and set(each[1::2]) == {"assistant"} for each in roles)


def test_tabs_with_labels(write):
    path = write("a.txt", "1\ta\tb\tc\n\n0\ta __eou__ b __eou__ __eot__\tc\twrong\t\t\r\n")
    (first, blank, second), report = read(path, format="tabs")
    assert (first[:2], blank.texts) == ((["a", "b", "c"], [0, 1, 0]), [])
    assert second[:2] == (["a", "b", "c"], [0, 0, 1])
    assert report.drops == [("a.txt", 3, "responses with label 0")]


def test_tabs_have_labels_only_if_every_line_does(write, pipe_in):
    dialogues, report = read(pipe_in(b"0\ta\tb\n" * 30 + b"hi\tyo\n"), format="tabs")
    assert (dialogues[0].texts, dialogues[-1].texts) == (["0", "a", "b"], ["hi", "yo"])
    assert "line 31: it does not open with 0 or 1" in report.notes[0]
    assert "line 1: it does not" in read(pipe_in(b"My title\n1\ta\tb\n"), format="tabs")[1].notes[0]
    assert "holds no tab" in read(pipe_in(b"1,a,b\n"), format="tabs")[1].notes[0]
    assert "--format tabs" in refusal(write("a.tsv", "1\ta\tb\n"))
