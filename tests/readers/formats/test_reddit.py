import pytest

from coarsen.files.streams import zstd
from tests.readers.helpers import as_csv, as_jsonl, as_parquet, column, read, texts


def comment(own, parent, body, author="ann"):
    ids = {"id": own, "parent_id": parent, "link_id": "t3_a"}
    return ids | {"body": body, "author": author, "subreddit": "cats", "created_utc": 1520550110}


POST = {"id": "a", "title": "Why?", "selftext": "a &amp; b", "author": "op", "subreddit": "cats"}
COMMENTS = [
    comment("b", "t1_a", "&gt; so\n\n&amp;#x200B;\n\nno", "bob"),
    comment("a", "t3_a", "so"),
]


def test_dumps_of_comments_and_submissions_in_a_folder(write, tmp_path):
    write("in/RC_2018-03.zst", zstd.compress(as_jsonl(*COMMENTS).encode()))
    write("in/cats_submissions", as_jsonl(POST))
    dialogues, _ = read(tmp_path / "in")
    assert [each.texts for each in dialogues] == [["Why?\n\na & b", "so", "> so\n\n\n\nno"]]
    assert column(dialogues, "message_id") == [["t3_a", "t1_a", "t1_b"]]
    assert column(dialogues, "channel") == [["cats"] * 3]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_tables(write, name):
    table = as_csv([COMMENTS[0].keys(), *(each.values() for each in COMMENTS)])
    path = write(name, table if name == "a.csv" else as_parquet(*COMMENTS))
    assert texts(path) == [["so", "> so\n\n\n\nno"]]


def test_a_reply_to_a_deleted_comment_is_not_given_to_the_one_above(write):
    records = [
        comment("a", "t3_a", "top"),
        comment("b", "t1_a", "[ Removed by moderator ]", "[deleted]"),
        comment("c", "t1_b", "one", "[deleted]"),
        comment("d", 12, "two", "[deleted]"),
    ]
    dialogues, report = read(write("a.jsonl", as_jsonl(*records)))
    assert [(each.texts, each.speakers) for each in dialogues] == [(["one", "two"], [0, 1])]
    assert (column(dialogues, "author"), report.left_out["deleted messages"]) == ([[None] * 2], 1)


def test_a_picture_is_no_text(write):
    said = ("a", "t3_a", "so"), ("b", "t1_a", "![gif](giphy|x1) ha"), ("c", "t1_a", "![img](y2)")
    assert texts(write("a.jsonl", as_jsonl(*(comment(*each) for each in said)))) == [["so", "ha"]]
