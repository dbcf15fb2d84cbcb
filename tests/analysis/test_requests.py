"""What dialogues were opened for, who answered them, and the same for each group."""

import json
import shutil
from pathlib import Path

import pytest

import coarsen
from coarsen import CoarsenError
from coarsen.analysis.requests import Rise, _find_rises
from coarsen.analysis.summary import spell_duration

TWEETS = """\
tweet_id,author_id,inbound,created_at,text,in_response_to_tweet_id,start,turns
1,ann,True,Wed Nov 01 08:00:00 +0000 2017,@Shop hello,,,7
2,ann,True,Wed Nov 01 08:01:00 +0000 2017,where is my parcel,1,<b>,
3,Shop,False,Wed Nov 01 08:10:00 +0000 2017,the courier has it ^AB,2,x,
4,bob,True,Wed Nov 01 08:02:00 +0000 2017,mine too,2,,
5,cy,True,Thu Nov 02 09:00:00 +0000 2017,@shop my parcel is late,,,
6,cy,True,Thu Nov 02 10:00:00 +0000 2017,anyone,5,,
7,Apps,False,Fri Nov 03 09:00:00 +0000 2017,a new release is out,,,
8,dee,True,Fri Nov 03 10:00:00 +0000 2017,the app crashes,7,,
9,Apps,False,Fri Nov 03 10:00:30 +0000 2017,reinstall the app,8,,
10,eve,True,Fri Nov 03 11:00:00 +0000 2017,@Apps help,,,
"""
RELEASED = Path(__file__).parents[1] / "released"
FIELDS = ["dialogue=ticket", "speaker=author", "role=role", "time=time", "text=text"]


@pytest.fixture(scope="module")
def home(examples, tmp_path_factory):
    home = tmp_path_factory.mktemp("requests")
    options = {"split": "100/0/0", "scheme": "noun", "workers": 1, "topics": home / "topics"}
    shutil.copytree(RELEASED / "topics-1", home / "topics")
    (home / "topics/topics.txt").write_text("1: parcel\n2: crash\n")
    support = examples / "support.csv"
    coarsen.build(support, output=home / "support", field=FIELDS, keep="brand", **options)
    (home / "tweets.csv").write_text(TWEETS)
    coarsen.build(home / "tweets.csv", output=home / "tweets", keep=["start", "turns"], **options)
    return home


def select(folder, query):
    with coarsen.connect(folder) as connection:
        return connection.sql(query).fetchall()


def test_the_dialogues_view(home):
    columns = "topic, day(dialogue_start), answered_by, seconds_to_answer, answered"
    assert sorted(select(home / "tweets", f"SELECT {columns} FROM dialogues"), key=str) == [
        ("crash_topic", 3, "Apps", 30, True),  # From the user's message, not the brand's.
        ("parcel_topic", 1, "Shop", 600, True),  # A greeting is passed over.
        ("parcel_topic", 1, None, None, False),  # Another customer is no answer.
        ("parcel_topic", 2, None, None, False),
    ]


def test_a_name_stays_with_the_column_that_had_it_first(home):
    query = "SELECT start, turns, kept_turns FROM dialogues WHERE answered_by = 'Shop'"
    assert select(home / "tweets", query) == [("<b>", 2, "7")]
    released = RELEASED / "format-2"
    query = "SELECT count(channel) > 0, count(message_channel) FROM dialogues"
    assert select(released, query) == [(True, 0)]
    assert all(group.value for group in coarsen.stats(released, by="channel").groups.largest)


def test_chains_that_share_an_opening_are_one_request(home):
    figures = coarsen.stats(home / "tweets", by="brand")
    answers = figures.answers
    assert (answers.requests, answers.unanswered, answers.median_seconds) == (3, 1, 315)
    assert (answers.within[60], answers.within[900]) == (1, 2)
    assert [(t.topic, t.requests, t.answers.unanswered) for t in figures.topics] == [
        ("parcel_topic", 2, 1),
        ("crash_topic", 1, 0),
    ]
    assert set(figures.topics[0].examples) <= {"where is my parcel", "@shop my parcel is late"}
    assert [
        (group.value, group.answers.requests, group.answers.unanswered, group.topics[0].topic)
        for group in figures.groups.largest
    ] == [("Shop", 2, 1, "parcel_topic"), ("Apps", 1, 0, "crash_topic")]


def test_users_and_agents_are_ranked_apart(home):
    figures = coarsen.stats(home / "tweets", by="ROLE")
    nouns = {role: {e.token for e in top["nouns"]} for role, top in figures.top_by_role.items()}
    assert "parcel" in nouns["user"] - nouns["assistant"]
    assert "courier" in nouns["assistant"] - nouns["user"] and "ab" not in nouns["assistant"]
    assert [(g.value, g.utterances, [*g.words]) for g in figures.groups.largest] == [
        ("user", 6, ["user"]),
        ("assistant", 3, ["assistant"]),
    ]


def test_the_summary_owns_up_to_lone_messages(run, home):
    output = run("stats", home / "tweets", "--by", "start", "--top", 1).stdout
    assert "By start: the 1 largest of 2" in output and "(none)" in output
    assert "left out 1 more" in output and "50.0% went unanswered" in output


def test_an_unknown_column_is_refused_with_the_choices(home):
    with pytest.raises(CoarsenError, match=r"--keep FIELD.*author, brand, channel"):
        coarsen.stats(home / "tweets", by='x"; --')


def test_the_page_opens_with_the_topics_and_what_is_rising(run, home, tmp_path):
    arguments = ["--by", "brand", "--html", tmp_path / "page.html", "--json"]
    figures = json.loads(run("stats", home / "support", *arguments).stdout)
    assert [topic["topic"] for topic in figures["topics"] if topic["rise"]] == ["crash_topic"]
    courses = [
        sum(period) for period in zip(*(t["course"] for t in figures["topics"]), strict=True)
    ]
    assert courses == list(figures["topic_periods"]["dialogues"].values())
    page = (tmp_path / "page.html").read_text("utf-8")
    order = ["<h2>Topics", "<b>crash</b>: ", "<h2>Answers", "Topics of Lumo", "nouns of agents"]
    assert sorted(order, key=page.index) == order
    samples = page.split("<h3>Dialogue ")[1:]
    assert len({sample.split('<div class="utterance reply">')[1][:400] for sample in samples}) == 3


def test_a_rise_needs_more_than_chance_would_give():
    weeks = ["1", "2", "3", "4"]

    def find(**courses):
        return _find_rises({t: dict(zip(weeks, c, strict=True)) for t, c in courses.items()}, weeks)

    assert find(a=[10, 10, 10, 50], b=[90, 90, 90, 50]) == {"a": Rise("4", 0.5, 0.1)}
    assert find(a=[10, 10, 10, 16], b=[90, 90, 90, 84]) == {}
    assert find(a=[10, 10, 10, 100], b=[90, 90, 90, 900]) == {}


def test_durations():
    seconds = [None, 0, 45, 600, 5400, 7200, 3 * 86400]
    assert list(map(spell_duration, seconds)) == [
        *("-", "<1 min", "45 s", "10 min", "1.5 h", "2 h", "3 days")
    ]


def test_the_example_query(examples, home):
    found = select(home / "support", (examples / "queries/topics_by_month.sql").read_text("utf-8"))
    assert [row[:4] for row in found if row[1] == "crash_topic"] == [
        ("2025-04", "crash_topic", 14, 7)
    ]
