"""Authors, roles, times, shared tweets and the account, in every way of looking."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

import coarsen
from coarsen.analysis.rankings import define_messages
from coarsen.analysis.requests import Timeline
from coarsen.store.snapshot import open_data_set

TWEETS = """\
tweet_id,author_id,inbound,created_at,text,in_response_to_tweet_id
1,<i>Shop,False,Tue Oct 31 23:30:00 +0000 2017,try our pie,
2,ann,True,Wed Nov 01 08:00:00 +0000 2017,my phone broke,1
3,bob,True,Wed Nov 01 09:00:00 +0000 2017,my phone broke,1
4,cy,True,Wed Nov 01 10:00:00 +0000 2017,write to cy@example.org,1
5,dee,True,Sun Nov 12 10:00:00 +0000 2017,where is the parcel,
6,<i>Shop,False,Sun Nov 12 11:00:00 +0000 2017,on its way,5
7,eve,True,Mon Nov 13 11:00:00 +0000 2017,hello,
8,eve,True,Mon Nov 13 12:00:00 +0000 2017,anyone,7
"""


@pytest.fixture(scope="module")
def tweets(tmp_path_factory):
    home = tmp_path_factory.mktemp("tweets")
    (home / "tweets.csv").write_text(TWEETS)
    options = {"min_turns": 2, "mask": "emails", "workers": 1}
    coarsen.build(train=home / "tweets.csv", output=home / "data", **options)
    return home / "data"


@pytest.fixture(scope="module")
def figures(tweets):
    return coarsen.stats(tweets)


def test_a_tweet_counts_once_however_many_chains_share_it(figures):
    nouns = {entry.token: entry.utterances for entry in figures.top["nouns"]}
    assert (figures.total.utterances, figures.distinct_utterances) == (8, 6)
    assert (nouns["pie"], nouns["phone"]) == (1, 2)
    assert sum(entry.share for entry in figures.tenses) == pytest.approx(1)
    assert (figures.authors[0].token, figures.authors[0].utterances) == ("<i>Shop", 2)


def test_format_1_counts_a_shared_tweet_once_too(data, tmp_path):
    """Its rule needs no ids, so today's rows can stand in for its own."""
    coarsen.build(data / "formats/twcs-sample.csv", output=tmp_path / "data", workers=1)
    manifest = open_data_set(tmp_path / "data").manifest
    with coarsen.connect(tmp_path / "data") as connection:
        counts = "SELECT count(DISTINCT message_id), count(*) FROM utterances"
        [(distinct, stored)] = connection.sql(counts).fetchall()
        as_format_1 = SimpleNamespace(
            format_version=1, inputs=manifest.inputs, total=manifest.total
        )
        assert define_messages(connection, as_format_1) == distinct < stored


def test_ids_that_start_afresh_in_each_dialogue_are_no_repeats(tmp_path):
    chat = [{"id": "0", "role": "user", "content": "hi"}]
    coarsen.build([chat, chat], output=tmp_path / "data", split="100/0/0", workers=1)
    assert coarsen.stats(tmp_path / "data").distinct_utterances == 2


def test_dialogues_over_time(figures, small):
    days = {"2017-10-31": 3, **{f"2017-11-{day:02}": 0 for day in range(1, 12)}, "2017-11-12": 1}
    assert figures.timeline == Timeline("day", days, earlier=0, later=0, undated=0)
    assert coarsen.stats(small).timeline is None


def test_show_gives_authors_roles_and_times(run, tweets):
    heading = "Turn 1, speaker 1 (ann, user, 2017-11-01 08:00:00): my phone broke"
    assert heading in run("show", tweets, 0).stdout.splitlines()


def test_times_are_in_utc_whatever_the_machines_zone(tweets):
    query = "SELECT time, [time] AS times, day(time) AS day FROM utterances LIMIT 1"
    command = [sys.executable, "-m", "coarsen", "sql", tweets, query, "--json"]
    printed = subprocess.check_output(command, env=os.environ | {"TZ": "Asia/Tokyo"})
    time = "2017-10-31T23:30:00Z"
    assert json.loads(printed) == [{"time": time, "times": [time], "day": 31}]


def test_the_dropped_view(run, tweets):
    assert run("sql", tweets, "FROM dropped", "--csv").stdout.splitlines() == [
        "source,record,reason,duplicate_of,item",
        "tweets.csv,8,dialogues with too few turns,,",
    ]


def test_the_summary_and_the_report_give_the_account(run, tweets, tmp_path):
    lines = {" ".join(line.split()) for line in run("stats", tweets).stdout.splitlines()}
    assert {"read 5", "dialogues with too few turns 1", "written 4", "<i>Shop 2 33.3%"} <= lines
    run("stats", tweets, "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    for text in ("too few turns</td><td>1<", "emails</td><td>1<", "Top authors", "2017-10-31: 3"):
        assert text in page
    assert "<i>" not in page


def test_near_copies_across_splits(build_lines):
    words = " ".join(f"Word{number}" for number in range(100))
    test = [f"{words.lower()} __eou__ __eot__ thanks __eou__", "something else"]
    figures = coarsen.stats(build_lines(train=[f"{words} __eou__"], test=test))
    assert (figures.exact_copies["test"], figures.near_copies["test"]) == (0, 1)
