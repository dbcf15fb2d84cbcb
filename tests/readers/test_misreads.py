"""Inputs that once gave a wrong result, or a wrong cause, without a word."""

import subprocess
import sys

import pyarrow
import pyarrow.parquet
import pytest

from coarsen.core.corpora import TWITTER
from coarsen.readers.inputs import Inputs
from tests.readers.helpers import (
    as_jsonl,
    as_parquet,
    as_twcs,
    chat,
    read,
    refusal,
    text_form,
    texts,
)


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("</s> <first_speaker> a </s> <second_speaker> b </s> </d> </s>", None),
        ("</s> a </s> b </s>", None),
        ("a </s> b </s>", None),
        ("a </s> b", "a </s> b </s>"),
        ("<first_speaker> a </s> b </s> </d>\0\0", "<first_speaker> a </s> b </s> </d>"),
    ],
)
def test_twitter_lines_with_few_or_leading_markers(write, line, written):
    path = write("a.txt", f"{line}\n")
    assert Inputs(path).corpus is TWITTER
    assert (texts(path), text_form(path)) == ([["a", "b"]], [written or line])


def test_a_line_of_only_an_end_marker(write):
    assert text_form(write("a.txt", "</s>\n</s> a </s>\n")) == ["</s>", "</s> a </s>"]


def test_one_stray_end_marker_does_not_make_a_file_twitters(write):
    assert "line 3: it has the markers" in refusal(write("a.txt", "Hi\nYo\nclose it with </s>\n"))


def test_nuls_do_not_hide_the_last_marker(write):
    assert texts(write("a.txt", "hi __eou__\0\nyo __eou__ __eot__\n" + "\0" * 99)) == [
        ["hi"],
        ["yo"],
        [],
    ]


def test_a_table_that_starts_with_times_is_not_the_ubuntu_archive(write):
    path = write("a.tsv", "time\troom\tuser\tmessage\n2024-01-01 10:00\tx\tann\thi\n")
    assert "no known layout: time, room, user, message" in refusal(path)


def test_a_cut_retweet_gets_its_whole_text(faults, write):
    assert (
        texts(faults / "retweet.jsonl")[0][0] == "RT @cy: the parcel was left in the rain all night"
    )
    original = {"id": "9", "text": "cut…", "note_tweet": {"text": "the whole"}}
    reply = {"id": "2", "text": "yo", "referenced_tweets": [{"type": "replied_to", "id": "1"}]}
    for known, includes in (({"id": "9"}, {"tweets": [original]}), (original, {})):
        cut = {
            "id": "1",
            "text": "RT @cy: the…",
            "referenced_tweets": [{"type": "retweeted", **known}],
        }
        path = write("a.jsonl", as_jsonl({"data": [cut, reply], "includes": includes}))
        assert texts(path) == [["RT @cy: the whole", "yo"]]


def test_a_stream_goes_on_after_its_notices(faults, write):
    notices = as_jsonl({"disconnect": {"code": 7}}, {"friends": [1]}, *[{"delete": {}}] * 30)
    dialogues, report = read(write("a.jsonl", notices + (faults / "retweet.jsonl").read_text()))
    assert (len(dialogues), report.left_out) == (1, {"notices of the streaming API": 32})


def test_rounded_parent_ids_get_a_note(faults, write):
    assert "1400000000000000000 look rounded" in read(faults / "rounded-parent.csv")[1].notes[0]
    exact = 1412345678901234567
    for parent in (int(float(exact)), 1412345678901234700):
        path = write("a.csv", as_twcs((exact, "", "a", "hi"), (exact + 10**9, parent, "b", "yo")))
        assert "look rounded" in refusal(path)
    assert "look rounded" not in refusal(write("a.csv", as_twcs((exact, exact - 10**9, "a", "hi"))))


def test_parquet_that_expands_is_refused_in_little_memory(faults, tmp_path):
    texts = pyarrow.DictionaryArray.from_arrays([0] + [1] * 60, ["hi", "x" * 17_000_000])
    options = {"store_schema": False, "dictionary_pagesize_limit": 10**8, "write_statistics": False}
    pyarrow.parquet.write_table(pyarrow.table({"a": texts}), tmp_path / "a.parquet", **options)
    script = """
import sys, pyarrow
from coarsen.joining.planning import read_dialogues
from coarsen.core.errors import CoarsenError
from coarsen.core.settings import Settings
from coarsen.readers.inputs import Inputs
for path, fields in (sys.argv[1], ()), (sys.argv[2], "text=a"):
    try:
        list(read_dialogues(Inputs(path, Settings(field=fields))))
    except CoarsenError as error:
        print(error)
print(pyarrow.default_memory_pool().max_memory())
"""
    command = [sys.executable, "-c", script, faults / "expands.parquet", tmp_path / "a.parquet"]
    *messages, peak = subprocess.check_output(command, text=True).splitlines()
    assert ["row 2: the record is over the limit" in each for each in messages] == [True, True]
    assert int(peak) < 500_000_000


def test_every_record_left_out_has_its_place(write):
    tweets = [(1, "", "a", "hi"), (2, 1, "b", "yo"), (2, 1, "b", "y"), (3, 1, "c", " ")]
    tweets += [(4, "", "d", "alone"), ("", 1, "e", "no id"), (5, 1, "f", "shorter")]
    paths = [write("a.csv", as_twcs(*tweets)), write("b.parquet", as_parquet(chat("a"), chat("")))]
    assert sorted(read(paths, skip_bad=True, chains="longest")[1].drops) == [
        ("a.csv", 4, "repeats of a tweet"),
        ("a.csv", 5, "empty messages"),
        ("a.csv", 6, "tweets in no chain of two or more"),
        ("a.csv", 7, "bad records"),
        ("a.csv", 8, "tweets off the longest chain"),
        ("b.parquet", 2, "conversations with no message"),
        ("b.parquet", 2, "empty messages"),
    ]
