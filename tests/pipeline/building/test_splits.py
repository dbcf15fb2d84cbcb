import json
from itertools import cycle

import pytest

from coarsen.core.settings import Settings
from coarsen.pipeline.building.build import build
from coarsen.pipeline.building.splitting import draw_splits
from coarsen.store.verify import verify
from tests.dialogues import batch_of
from tests.pipeline.building.helpers import SPLITS, manifest_of, rows_of, vocabulary_of

LINES = [f"message {number}\n" for number in range(1000)]
TWCS_HEADER = "tweet_id,author_id,inbound,created_at,text,response_tweet_id,in_response_to_tweet_id"


def texts_by_split(folder):
    return {split: {row["text"] for row in rows_of(folder, split)} for split in SPLITS}


def test_shares_follow_the_percentages_and_ids_the_input(build_text, small_pieces):
    folder = build_text("".join(LINES), split="70/20/10")
    ids = [[row["dialogue_id"] for row in rows_of(folder, split)] for split in SPLITS]
    assert list(map(len, ids)) == pytest.approx([700, 200, 100], abs=40)
    assert all(run == sorted(run) for run in ids)
    assert all(row["text"] == f"message {row['dialogue_id']}" for row in rows_of(folder))


def test_a_split_depends_on_the_text_and_the_seed_alone(build_text):
    first = texts_by_split(build_text("".join(LINES), split=None))
    twice_backwards = build_text("".join(LINES[::-1] * 2), split=None)
    assert texts_by_split(twice_backwards) == first
    assert manifest_of(twice_backwards)["duplicates"] == {"validation": 0, "test": 0}
    assert texts_by_split(build_text("".join(LINES), split=None, seed=1)) != first


def test_the_hash_never_changes(build_text):
    folder = build_text("".join(LINES[:8]), split="50/25/25")
    ids = [[row["dialogue_id"] for row in rows_of(folder, split)] for split in SPLITS]
    assert ids == [[0, 3, 5, 6], [1, 7], [2, 4]]


def test_a_thread_stays_in_one_split_and_its_duplicates_are_reported(tmp_path):
    date, rows = "Tue Oct 31 22:10:47 +0000 2017", [TWCS_HEADER]
    for root in range(10, 410, 10):
        rows.append(f"{root},u{root},True,{date},help,,")
        rows.append(f"{root + 1},shop,False,{date},sorry,,{root}")
        rows.append(f"{root + 2},shop,False,{date},first {root},,{root}")
        rows.append(f"{root + 3},shop,False,{date},second {root},,{root}")
    (tmp_path / "twcs.csv").write_text("\n".join(rows))
    folder = tmp_path / "built"
    built = build(tmp_path / "twcs.csv", output=folder, split="50/0/50", workers=1)
    test = texts_by_split(folder)["test"]
    roots = [{text.split()[1] for text in test if word in text} for word in ("first", "second")]
    assert roots[0] == roots[1] and 0 < len(roots[0]) < 40
    assert built.manifest.duplicates == {"validation": 0, "test": len(roots[0])}


def test_ready_made_splits(run, tmp_path):
    files = {"train": "a\nb\n", "validation": "a\nc\n", "test": "c\nb\nd\n"}
    options = []
    for split, text in files.items():
        (tmp_path / f"{split}.txt").write_text(text)
        options += [f"--{split}", tmp_path / f"{split}.txt"]
    folder = tmp_path / "built"
    summary = run("build", *options, "-o", folder, "--workers", 1).stderr
    ids = [[row["dialogue_id"] for row in rows_of(folder, split)] for split in SPLITS]
    assert ids == [[0, 1], [2, 3], [4, 5, 6]]
    assert vocabulary_of(folder)["token"][4:] == ["a", "b"]
    assert "1 in validation with the text of a dialogue in train" in summary
    assert "2 in test with the text of a dialogue in train or validation" in summary


@pytest.mark.parametrize(("split", "kept"), [("100/0/0", "train"), ("0/0/100", "test")])
def test_an_empty_split_has_no_files(build_text, split, kept):
    folder = build_text("".join(LINES[:50]), split=split)
    assert [path.name for path in folder.glob("[pa]*/*")] == [kept, kept]
    assert len(rows_of(folder)) == 50
    verify(folder, workers=1)


def chat(*texts, system=None):
    opening = [{"role": "system", "content": system}] if system else []
    turns = zip(cycle(["user", "assistant"]), texts, strict=False)
    return {"messages": opening + [{"role": role, "content": text} for role, text in turns]}


def drawn(*dialogues, rule=2):
    return draw_splits(batch_of(*dialogues), Settings(split="34/33/33"), rule).tolist()


def said(*texts, **columns):
    roles = cycle(["user", "assistant"])
    return [("ann", text, {"role": next(roles)} | columns) for text in texts]


def with_system(system, dialogue):
    return [(None, system, {"role": "system"}), *dialogue]


PASSAGE = "A long passage. " * 30
THREAD, STREAM = {"joining": "REPLIES"}, {"joining": "STREAM"}
KIN = {
    "answers": lambda n, m: said(f"What is {n} squared?", f"It is {m}."),
    "respaced": lambda n, m: said(f"What is{' ' * m}{n}?".upper() if m else f"what is {n}?", "x"),
    "after a greeting": lambda n, m: said("hi", f"hello {m}", f"What is {n}?", str(m)),
    "other systems": lambda n, m: with_system(f"Be {m}.", said(f"What is {n}?", "x")),
    "a passage": lambda n, m: with_system(f"{n}{PASSAGE}", said("Sum up the text.", str(m))),
    "a ticket": lambda n, m: said(*[f"message {m} here"] * (m + 1), group=str(n)),
    "a thread": lambda n, m: said(f"message {m} here", root=str(n), **THREAD),
    "ids that start anew": lambda n, m: said(f"message {m}", root="1", group=str(n), **THREAD),
    "a pair": lambda n, m: (
        [
            *said("hi", "hello", f"What is {n}?", root=f"file{m}:1"),
            ("b", str(m), {"role": "assistant", "rank": m}),
        ]
    ),
    "a pair that greets": lambda n, m: said("hi", str(m), root=str(n)),
    "a tree that greets": lambda n, m: said("hi", "hello", f"What is {m}?", root=str(n)),
    "a log": lambda n, m: said(f"hi {n}", *["more"] * m, time=m, message_id=f"{m}:1", **STREAM),
    "a private chat": lambda n, m: said("hi", *["more"] * m, group="a", time=n, joining="CHATS"),
}


@pytest.mark.parametrize("make", KIN.values(), ids=KIN)
def test_kin_share_a_split_and_strangers_do_not(make):
    first, *others = (drawn(*(make(n, m) for n in range(30))) for m in range(3))
    assert set(first) == {0, 1, 2}
    assert others == [first, first]


@pytest.mark.parametrize("greeting", ["hi", "Hello there!", "你好", "Привет", "?"])
def test_a_greeting_is_no_prompt(greeting):
    assert set(drawn(*(said(greeting, f"reply {n}") for n in range(30)))) == {0, 1, 2}


def test_the_rules_never_change():
    dialogues = [make(n, 1) for make in KIN.values() for n in range(3)]
    assert "".join(map(str, drawn(*dialogues, rule=1))) == "201202100002111000212111111212212011222"
    assert "".join(map(str, drawn(*dialogues, rule=2))) == "120112211112012212212111211212212211212"


def test_threads_whose_ids_start_anew_are_spread(tmp_path):
    rows = [f"{n},1,,help {n}\n{n},2,1,sorry {n}\n" for n in range(60)]
    (tmp_path / "t.csv").write_text("ticket,id,parent,text\n" + "".join(rows))
    field = ["dialogue=ticket", "id=id", "parent=parent"]
    built = build(tmp_path / "t.csv", output=tmp_path / "o", field=field, split="34/33/33")
    assert all(built.manifest.total(split).dialogues > 10 for split in SPLITS)


def test_a_log_keeps_its_splits_under_another_name(tmp_path):
    lines = [
        f"[{n:02}:00] <ann{n}> how do I mount disk {n}?\n[{n:02}:01] <bob> ann{n}: use mount\n"
        for n in range(1, 20)
    ]
    found = []
    for name in ("chan.log", "2024-03-01.log"):
        (tmp_path / name).write_text("".join(lines))
        build(tmp_path / name, output=tmp_path / name[:4], split="34/33/33", workers=1)
        found.append(texts_by_split(tmp_path / name[:4]))
    assert found[0] == found[1] and all(found[0].values())


def test_prompts_and_respaced_copies_that_cross_are_counted(run, tmp_path):
    files = {
        "train": [chat("What is a tree?", "A plant."), chat("hi", "hello")],
        "test": [chat("what is a  tree ?", "A\nplant."), chat("What is a tree?", "A graph.")],
    }
    files["test"].append(chat("hi", "good day"))
    for split, chats in files.items():
        (tmp_path / split).write_text("\n".join(map(json.dumps, chats)))
    options = ["--train", tmp_path / "train", "--test", tmp_path / "test"]
    summary = run("build", *options, "-o", tmp_path / "o", "--workers", 1).stderr
    assert "Duplicates across splits: 1 in test" in summary
    assert "Prompts across splits: 2 in test" in summary


def test_one_prompt_for_all_is_reported(run, tmp_path):
    chats = [chat("Tell me a joke.", f"Joke {n}") for n in range(60)]
    (tmp_path / "c.jsonl").write_text("\n".join(map(json.dumps, chats)))
    summary = run("build", tmp_path / "c.jsonl", "-o", tmp_path / "o", "--split", "50/0/50").stderr
    assert "far from --split 50/0/50" in summary
