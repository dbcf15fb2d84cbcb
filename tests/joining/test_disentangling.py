"""Conversations from a stream of messages."""

import re
from random import Random

import pytest

from coarsen.core.messages import Messages
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.joining.channels import channel_tasks
from coarsen.joining.disentangling import stretches
from coarsen.joining.disentangling.model import WEIGHTS, load_built_in
from coarsen.joining.disentangling.participants import Participants
from coarsen.joining.disentangling.stretches import ALONE, Opening
from tests.dialogues import unpack


def message(number, author, text, parent=None):
    reply_to = None if parent is None else str(parent)
    said = {"text": text, "sender": author, "author": author, "time": number * 20_000_000}
    return said | {
        "message_id": str(number),
        "reply_to": reply_to,
        "record": number + 1,
        "source": "chat.csv",
    }


def disentangle(messages):
    report = Report()
    tasks = channel_tasks([Messages.from_rows(list(messages))], Settings(), report, Opening())
    return unpack(batch for task in tasks for batch in task.read(report)), report


def ids(dialogues):
    return [[int(each.message_id) for each in dialogue.details] for dialogue in dialogues]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(stretches, "BLOCK_MESSAGES", 10)
    monkeypatch.setattr(stretches, "STRETCH_BLOCKS", 3)


def test_two_conversations_on_another_subject_are_told_apart():
    lines = [
        ("ann", "why does my sourdough never rise?"),
        ("cyd", "can anyone tell me how long to roast a chicken?"),
        ("bob", "ann: how old is your starter?"),
        ("dee", "cyd: about ninety minutes"),
        ("ann", "the starter is three days old"),
        ("cyd", "dee: thanks"),
        ("bob", "ann: give it another week"),
        ("eve", "hello everyone"),
    ]
    dialogues, report = disentangle(message(n, *line) for n, line in enumerate(lines))
    assert ids(dialogues) == [[0, 2, 4, 6], [1, 3, 5]]
    bread = dialogues[0]
    assert [each.reply_to for each in bread.details] == [None, "0", "2", "4"]
    assert (bread.texts[1], bread.details[1].addressee) == (lines[2][1], "ann")
    assert (bread.speakers, bread.record) == ([0, 1, 0, 1], 1)
    assert report.drops == [("chat.csv", 8, ALONE)]


def test_the_links_depend_on_no_nick_and_no_bot(example):
    nicks = sorted({row["author"] for row in example})
    new = {nick: f"{number:03}x" for number, nick in enumerate(nicks)}
    pattern = re.compile(rf"\b({'|'.join(nicks)})\b")
    renamed = []
    for row in example:
        text = pattern.sub(lambda found: new[found[0]], row["text"])
        renamed.append(row | {"text": text, "author": new[row["author"]]})
    model = load_built_in()
    assert model.link(renamed, {}).tolist() == model.link(example, {}).tolist()
    assert not {"ubotu", "ubottu", "floodbot1"} & model.vocabulary.keys()


def test_the_model_is_small_and_its_arithmetic_exact():
    model = load_built_in()
    assert WEIGHTS.stat().st_size < 5_000_000
    for network in (model.first, model.second):
        assert network.bound_sums() < 2**24
        assert all((array == array.round()).all() for array in vars(network).values())


@pytest.mark.parametrize("texts", [["hi"], ["'"], ["@", "?"], ["x" * 100_000, "a\nb"]])
def test_a_tiny_or_odd_channel_is_accounted_for(texts):
    dialogues, report = disentangle(message(n, "ann", text) for n, text in enumerate(texts))
    assert sum(len(each.texts) for each in dialogues) + len(report.drops) == len(texts)


def test_a_given_parent_is_kept_however_unlikely():
    messages = [message(n, f"user{n}", f"does anyone know about item{n}?") for n in range(400)]
    messages.append(message(400, "ann", "user399: hello", parent=0))
    dialogues, _ = disentangle(messages)
    assert ids(dialogues)[0] == [0, 400]
    assert dialogues[0].details[1].reply_to == "0"


def test_an_absent_parent_is_kept_and_counted():
    dialogues, report = disentangle([message(0, "ann", "yes", 77), message(1, "bob", "no", 0)])
    assert [each.reply_to for each in dialogues[0].details] == ["77", "0"]
    assert report.left_out == {"links to a parent that is absent or too far back": 1}


@pytest.mark.usefixtures("small_blocks")
def test_a_conversation_crosses_into_the_next_task_and_an_endless_one_is_cut():
    dialogues, report = disentangle(message(n, "ann", "more", max(n - 1, 0)) for n in range(75))
    assert ids(dialogues) == [list(range(40)), list(range(40, 70)), list(range(70, 75))]
    assert "was cut" in report.notes[0]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(5))
def test_each_message_is_in_one_dialogue_or_counted(seed):
    random = Random(seed)
    steps = [None, None, None, -1, -4, -25, -70, 0, 1, 2]  # Also later parents, and circles.
    messages = []
    for n, step in enumerate(random.choices(steps, k=130)):
        author, text = random.choice("abcde") * 3, random.choice(["aaa: ok", "why?", "no"])
        messages.append(message(n, author, text, None if step is None else n + step))
    dialogues, report = disentangle(messages)
    kept = [number for each in ids(dialogues) for number in each]
    assert sorted(kept + [drop.record - 1 for drop in report.drops]) == list(range(130))
    assert all(each == sorted(each) for each in ids(dialogues))


@pytest.mark.parametrize(
    ("text", "addressee"),
    [
        ("ann: try this", "ann"),
        ("ANN, try this", "ANN"),
        ("ann : try this", "ann"),
        ("ann:try this", "ann"),
        ("@ann try this", "ann"),
        ("@Bo Lee try this", "Bo Lee"),
        ("Bo Lee: try this", "Bo Lee"),
        ("cyd: try this", "cyd"),
        ("@cyd:example.org try this", "cyd:example.org"),
        ("<@123> try this", "<@123>"),
        ("error: no such file", None),
        ("well, try this", None),
        ("annie: try this", None),
        ("ann is right", None),
        ("ann :) good", None),
        ("ann:", None),
    ],
)
def test_only_a_participant_is_an_addressee(text, addressee):
    authors = ["ann", "Bo Lee", "@cyd:example.org", "123", "well"]
    channel = [message(0, author, "hi") for author in authors]
    assert Participants(channel, {"well"}).find_addressee(text, channel[:1]) == addressee


def test_a_common_word_is_an_addressee_in_its_bearers_conversation():
    channel = [message(0, "well", "hi")]
    assert Participants(channel, {"well"}).find_addressee("well: hello", channel) == "well"
