"""Learning topics, editing their folder, and building with it."""

import csv
import json
import re
import shutil
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import coarsen
from coarsen import CoarsenError
from coarsen.annotation.topics.folder import load_topics
from coarsen.mining import topics as learning

FIELDS = ["dialogue=ticket", "speaker=author", "role=role", "time=time", "text=text"]
OPTIONS = {"field": FIELDS, "scheme": "noun", "split": "100/0/0", "workers": 1}
PARCEL, CRASH = "where has my delivery got to?", "the app freezes when I start it"


@pytest.fixture(scope="module")
def home(examples, tmp_path_factory):
    home = tmp_path_factory.mktemp("topics")
    coarsen.build(examples / "support.csv", output=home / "data", **OPTIONS)
    return home


@pytest.fixture(scope="module")
def found(home):
    return coarsen.topics(home / "data", home / "topics")


@pytest.fixture
def folder(home, found, tmp_path):
    return shutil.copytree(home / "topics", tmp_path / "topics")


def label(folder, *texts, **options):
    found = coarsen.annotate(texts, corpus="chat", scheme="topic", topics=folder, **options)
    return [token for utterance in found for token in utterance.coarse["topic"]]


def say(*texts):
    return [{"role": "user", "content": text} for text in texts]


def edit(folder, pattern, replacement):
    path = folder / "topics.txt"
    path.write_text(re.sub(pattern, replacement, path.read_text("utf-8"), flags=re.M), "utf-8")


def test_the_topics_are_the_reasons_for_writing(examples, found, folder):
    """Each of the example's seven reasons has a reply of its own."""
    with (examples / "support.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    pairs = [(a, b) for a, b in pairwise(rows) if b["role"] == "assistant"]
    tokens = label(folder, *(asked["text"] for asked, _ in pairs))
    together = Counter(zip(tokens, (reply["text"] for _, reply in pairs), strict=True))
    assert len(found) == 8 and found[-1].token == "no_topic"
    assert sum(count for _, count in together.most_common(7)) >= len(pairs) - 2
    assert sum(topic.share for topic in found) == pytest.approx(1)
    assert "parcel" in found[0].token and "parcel" in found[0].examples[0]
    assert not any("^" in text for topic in found for text in topic.examples)


def test_every_machine_learns_the_same_folder(folder):
    assert load_topics(folder).digest[:16] == "cde8c97dde193677"


def test_small_talk_and_what_is_new_have_no_topic(folder):
    texts = ["Thanks so much!", "hey", "Please DM us your details ^AB", "", "😀", "谢谢", "42"]
    assert set(label(folder, *texts, "which wine goes with lamb?")) == {"no_topic"}
    assert label(folder, f"Hello there, {PARCEL} Thanks!") == label(folder, PARCEL) != ["no_topic"]


def test_a_token_depends_on_neither_the_batch_nor_the_tokenizer(examples, folder, monkeypatch):
    monkeypatch.setattr("coarsen.annotation.schemes.topic._UTTERANCES_AT_ONCE", 5)
    texts = (examples / "support.csv").read_text("utf-8").splitlines()[:12]
    together = label(folder, *texts)
    assert together == [label(folder, text)[0] for text in texts] and len(set(together)) > 2
    assert together == label(folder, *texts, tokenizer="none")


def test_the_command_prints_shares_names_and_examples(run, home, tmp_path):
    lines = run("topics", home / "data", "-o", tmp_path / "new", "--count", 3).stdout.splitlines()
    assert [bool(re.fullmatch(r" ?\d+\.\d%  \w+_topic", line)) for line in lines[:9]] == [
        *[True, False, False] * 3
    ]
    assert lines[9].endswith("%  no_topic")


def test_a_sample_is_seeded_and_bounded(home, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "SAMPLE", 20)
    runs = [coarsen.topics(home / "data", tmp_path / str(n), seed=n // 2) for n in range(3)]
    assert runs[0] == runs[1] != runs[2]
    assert all(round(20 * topic.share, 9).is_integer() for topic in runs[0])
    assert len({(tmp_path / f"{n}/centres.npz").read_bytes() for n in range(2)}) == 1


def test_a_canned_opening_and_the_test_split_make_no_topic(tmp_path):
    pets = ["my cat is sick", "the dog needs a vet", "my puppy won't eat", "a kitten with fleas"]
    cars = ["my car won't start", "the engine stalls", "a flat tyre on my van", "brakes squeal"]
    canned = "Chat started from the website"
    train, test = [say(canned, text) for text in (pets + cars) * 2], [say("oboe")] * 9
    coarsen.build(train=train, test=test, output=tmp_path / "data", scheme="noun", workers=1)
    found = coarsen.topics(tmp_path / "data", tmp_path / "topics", count=2)
    assert sorted(len(set(topic.examples) & set(pets)) for topic in found[:-1]) == [0, 3]
    assert label(tmp_path / "topics", canned, "oboe") == ["no_topic"] * 2


def test_what_cannot_be_learned_is_refused(home, folder, tmp_path):
    coarsen.build(train=[say("hi", "thanks"), say("привет")], output=tmp_path / "data", workers=1)
    for data, output, count, message in [
        (tmp_path / "data", tmp_path / "new", None, "0 distinct English messages"),
        (home / "data", tmp_path / "new", 500, "a lower --count"),
        (home / "data", tmp_path / "new", 1, "2 or more"),
        (home / "data", folder, None, "is left as it is"),
        (home / "data", home / "data/parquet/new", None, "would spoil"),
    ]:
        with pytest.raises(CoarsenError, match=message):
            coarsen.topics(data, output, count=count)
    assert not (tmp_path / "new").exists()


def test_renaming_merging_and_dropping(folder):
    [crash] = label(folder, CRASH)
    edit(folder, "^1: .*", "1: Late Parcel  # renamed")
    assert label(folder, PARCEL, CRASH) == ["late_parcel_topic", crash]
    edit(folder, r"^(\d+): app.*", r"\1 late_parcel_topic")
    assert label(folder, PARCEL, CRASH) == ["late_parcel_topic"] * 2
    edit(folder, "^1: .*", "")
    assert label(folder, PARCEL, CRASH) == ["no_topic", "late_parcel_topic"]


def test_comments_and_the_way_of_saving_change_nothing(folder):
    digest = load_topics(folder).digest
    edit(folder, "#.*", "")
    path = folder / "topics.txt"
    path.write_bytes("\r\n".join(path.read_text().splitlines()[::-1]).encode("utf-8-sig"))
    assert load_topics(folder).digest == digest


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("parcels", "is not a number and a name"),
        ("1:", "is not a number and a name"),
        ("1: </plan>", "cannot be a name"),
        ("1, 1: a", "topic 1 is named twice"),
        ("8: a", "topic 8 is not one of 1 to 7"),
    ],
)
def test_a_bad_line_is_named(folder, line, message):
    edit(folder, "^1: .*", line)
    with pytest.raises(CoarsenError, match=f"topics.txt:6: .*{message}"):
        load_topics(folder)


def test_other_centres_are_refused(folder):
    path = folder / "centres.npz"
    np.savez(path, **dict(np.load(path)) | {"vectors": "other"})
    with pytest.raises(CoarsenError, match="other word vectors"):
        load_topics(folder)
    for content in (path.read_bytes()[:999], b"", b"text"):
        path.write_bytes(content)
        with pytest.raises(CoarsenError, match="is damaged"):
            load_topics(folder)
    with pytest.raises(CoarsenError, match="no such folder"):
        load_topics(folder / "absent")


def test_the_stream_is_like_any_other(run, examples, folder, tmp_path):
    data, more = tmp_path / "data", tmp_path / "more.csv"
    coarsen.build(examples / "support.csv", output=data, topics=folder, **OPTIONS)
    more.write_text(f"ticket,author,role,time,text\n1,al,user,2025-05-01 10:00,{CRASH}\n")
    assert "needs --topics" in run("build", more, "-o", data, "--append", exit_code=1).stderr
    coarsen.build(more, output=data, topics=folder, append=True, workers=1)
    run("verify", data)

    [crash], dataset = label(folder, CRASH), coarsen.Dataset(data)
    assert dataset.streams == ("words", "noun", "topic")
    assert dataset.decode(dataset.batch([len(dataset) - 1])["topic"][0, 0], "topic")[0] == crash
    coarsen.export(data, tmp_path / "chats", to="jsonl", plan="topic")
    lines = (tmp_path / "chats/train.jsonl").read_text().splitlines()
    replies = [message["content"] for line in lines for message in json.loads(line)["messages"]]
    assert any(re.match(r".*crash.*We know of this crash", text, re.DOTALL) for text in replies)
    extracted = run("extract", "-", "--scheme", "topic", "--topics", folder, stdin=CRASH).stdout
    assert extracted.split()[0] == crash

    edit(folder, "^1: .*", "1: other")
    more.write_text(more.read_text().replace("1,al", "2,bo"))
    with pytest.raises(CoarsenError, match="the topics changed"):
        coarsen.build(more.rename(tmp_path / "new.csv"), output=data, topics=folder, append=True)


def test_a_users_scheme_may_be_named_topic(folder):
    def topic(utterance):
        return [("mine", [])]

    assert coarsen.annotate(["hi"], scheme=topic)[0].coarse == {"topic": ["mine"]}
    with pytest.raises(CoarsenError, match="Rename yours"):
        coarsen.annotate(["hi"], scheme=topic, topics=folder)


def test_a_folder_from_an_earlier_release_gives_the_same_tokens():
    folder = Path(__file__).parents[1] / "released/topics-1"
    assert label(folder, PARCEL, CRASH, "thanks") == [
        "delivery_tracking_parcel_topic",
        "app_crashes_freezes_topic",
        "no_topic",
    ]
