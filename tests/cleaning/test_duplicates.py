import json
import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen.analysis.leakage import count_leaks
from coarsen.annotation.tokenizers import Tokens
from coarsen.cleaning.duplicates import ABSENT, ORIGINAL, KeyIndex, Originals, Words, keys_of
from coarsen.store.snapshot import open_data_set
from tests.cleaning.helpers import dropped_of, invented_turns, line_of
from tests.dialogues import batch_of
from tests.pipeline.building.helpers import rows_of

KINDS = pytest.mark.parametrize("kind", ["exact", "near"])
LINES = [line_of(*invented_turns(seed)) for seed in range(12)]
COPIES = [line_of(*map(str.upper, invented_turns(seed)), "thanks") for seed in range(12)]


def keys(kind, dialogues):
    messages = batch_of(*dialogues)
    tokens = Tokens.from_lists([text.split() for text in messages.bodies])
    words = Words(tokens.table.words, tokens.ids, tokens.offsets, messages.offsets)
    return keys_of(kind, words, messages)


def spoken(turns, root=None, leaf=None):
    return [(None, turn, {"message_id": leaf, "root": root}) for turn in turns]


@given(st.lists(st.lists(st.integers(0, 200), max_size=30), max_size=12))
def test_the_index_is_a_dictionary(batches):
    index, plain, every = KeyIndex(), {}, np.arange(201, dtype=np.uint32)
    for batch in batches:
        new = [key for key in batch if key not in plain]
        numbers = np.arange(len(new)) + 100 * len(plain)
        index.add(np.array(new, np.uint32), numbers)
        for key, number in zip(new, numbers.tolist(), strict=True):
            plain.setdefault(key, number)
    assert index.find(every).tolist() == [plain.get(key, ABSENT) for key in range(201)]


@pytest.mark.parametrize(
    ("first", "second", "is_copy"),
    [
        (
            line_of("It is done. Next one, Straße!"),
            line_of("it is done. next one , STRASSE!"),
            True,
        ),
        (line_of("now here"), line_of("nowhere"), False),
        (line_of("a b"), line_of("b a"), False),
        (line_of("a b", "c"), line_of("a", "b c"), False),
        (line_of("a", "b"), line_of("b", "a"), False),
        (line_of("a"), line_of("a", ""), False),
        (line_of("yes"), line_of("yes?"), False),
        (LINES[0], COPIES[0], False),
    ],
)
def test_exact_copies_have_the_same_tokens_but_for_case(cleaned, first, second, is_copy):
    lines = cleaned([first, second], dedup="exact", tokenizer="chat")
    assert list(map(bool, lines)) == [True, not is_copy]


def test_near_copies_go_and_the_first_stays(cleaned, monkeypatch, capsys):
    monkeypatch.setattr("coarsen.pipeline.driver.TASK_CHARACTERS", 1500)
    assert cleaned([*LINES, "", *COPIES], dedup="near") == [*LINES, "", *[""] * len(COPIES)]
    assert "Left out near duplicates: 12" in capsys.readouterr().err


@KINDS
def test_dialogues_with_few_words_or_none_are_told_apart(cleaned, kind):
    lines = [line_of(text) for text in ("", ":)", ":(", "hi", "ho", "hi ho")]
    assert cleaned(lines * 2, dedup=kind) == cleaned(lines) + [""] * len(lines)


@KINDS
def test_batches_change_nothing(kind):
    draw, turns = random.Random(0), invented_turns(0, turns=7)
    dialogues = [
        spoken(draw.sample(turns, draw.randint(1, 4)), draw.choice([None, "a", "b"]), str(number))
        for number in range(300)
    ]
    whole = Originals(kind).add(keys(kind, dialogues))
    copies = whole[whole != ORIGINAL]
    assert 50 < len(copies) < 290 and (whole[copies] == ORIGINAL).all()
    for cuts in ([*range(60), *range(60, 301, 40)], [0, 7, 8, 150, 150, 300]):
        originals = Originals(kind)
        found = [originals.add(keys(kind, dialogues[a:b])) for a, b in pairwise(cuts)]
        assert np.concatenate(found).tolist() == whole.tolist()


@KINDS
def test_a_chain_copies_itself_and_other_threads_but_not_its_siblings(kind):
    chains = [("1", "8"), ("1", "9"), ("1", "8"), ("2", "7"), (None, None)]
    dialogues = [spoken(invented_turns(0), root, leaf) for root, leaf in chains]
    assert Originals(kind).add(keys(kind, dialogues)).tolist() == [ORIGINAL, ORIGINAL, 0, 0, 0]


def test_a_shared_system_prompt_makes_no_copies(build):
    prompt = {"role": "system", "content": invented_turns(0, words=300)[0]}
    chats = [[prompt, {"role": "user", "content": invented_turns(n)[0]}] for n in (1, 2, 3, 1)]
    assert [row[1:] for row in dropped_of(build(chats, dedup="near"))] == [
        (4, "near duplicates", 0)
    ]


[PASSAGE], [ANSWER], [OTHER] = (invented_turns(n, 1, size) for n, size in enumerate((2000, 60, 60)))
CODE = "def f(a, b):\n" + ANSWER + "\n    return a {} b"


def chat(question, answer, *more, system=None, **columns):
    opening = [(None, system, {"role": "system"})] if system else []
    asked = [("user", question, {"role": "user"})]
    replies = [("bot", text, {"role": "assistant"} | columns) for text in (answer, *more)]
    return opening + asked + replies


def call(city, id_="1"):
    return json.dumps([{"id": id_, "function": {"name": "weather", "arguments": city}}])


def with_typo(text):
    words = text.split()
    return " ".join([*words[:9], "typo", *words[10:]])


DISTINCT = {
    "questions": [chat(f"{PASSAGE} {q}", "yes") for q in ("is it red", "is it blue")],
    "questions first": [chat(f"{q} {PASSAGE}", ANSWER) for q in ("who is she", "where was he")],
    "later questions": [
        chat("hi", OTHER) + chat(q, ANSWER)
        for q in ("who made you and why", "can you do long sums")
    ],
    "answers": [chat(PASSAGE, answer) for answer in ("yes", "no")],
    "long answers": [chat(PASSAGE, answer) for answer in (ANSWER, OTHER)],
    "a longer answer": [chat(PASSAGE, answer) for answer in ("yes", f"yes {ANSWER}")],
    "a filled template": [chat(f"{PASSAGE} {w} x", f"{w} {ANSWER}") for w in ("Spain", "Italy")],
    "more turns": [chat(f"{PASSAGE} who", "Ann"), chat(f"{PASSAGE} why", ANSWER, OTHER)],
    "passages": [chat("is it true or not", "yes", system=text) for text in (ANSWER, OTHER)],
    "results": [chat("how many", f"{ANSWER} {number}") for number in (18, 20)],
    "comparisons": [chat("compare", CODE.format(sign)) for sign in (">", "<=")],
    "products": [chat("compute", CODE.format(sign)) for sign in "*-"],
    "calls": [chat(PASSAGE, "", tool_calls=call(city)) for city in ("Oslo", "Rome")],
    "reasoning": [chat(PASSAGE, ANSWER, reasoning=text) for text in ("think", None)],
    "a pair": [chat(PASSAGE, text, root="1") for text in (ANSWER, with_typo(ANSWER))],
    "sides of two pairs": [chat(PASSAGE, ANSWER, root=root, rank=0) for root in "12"],
    "no spaces": [
        chat("请阅读下面的文章然后回答问题" * 9 + q, "是") for q in ("天是蓝的吗", "草是红的吗")
    ],
}
ALIKE = {
    "a typo in the question": [chat(text, ANSWER) for text in (PASSAGE, with_typo(PASSAGE))],
    "a typo in the answer": [chat(OTHER, text) for text in (ANSWER, with_typo(ANSWER))],
    "a typo and a turn": [chat(OTHER, ANSWER), chat(OTHER, with_typo(ANSWER), "thanks a lot")],
    "punctuation": [chat(f"{OTHER}{end}", f"**Yes**{end}") for end in "!."],
    "system prompts": [chat(OTHER, ANSWER, system=text) for text in ("be kind", PASSAGE)],
    "ids of calls": [chat(OTHER, "", tool_calls=call("Oslo", id_)) for id_ in "12"],
    "a repeated pair": [chat(PASSAGE, ANSWER, root="1", rank=0)] * 2,
    "handles": [chat(OTHER, f"@{number} {ANSWER}") for number in (115712, 115713)],
}


@KINDS
@pytest.mark.parametrize("chats", DISTINCT.values(), ids=DISTINCT)
def test_chats_that_share_much_are_no_copies(kind, chats):
    for ordered in (chats, chats[::-1]):
        assert Originals(kind).add(keys(kind, ordered)).tolist() == [ORIGINAL, ORIGINAL]


@pytest.mark.parametrize("chats", ALIKE.values(), ids=ALIKE)
def test_chats_that_differ_in_little_are_near_copies(chats):
    for ordered in (chats, chats[::-1]):
        assert Originals("near").add(keys("near", ordered)).tolist() == [ORIGINAL, 0]


def test_copies_are_found_among_chats_with_one_passage():
    labelled = [chat(f"{PASSAGE} {word}", "yes") for word in ("red", "blue", "green")]
    answered = [chat(PASSAGE, text) for text in (OTHER, ANSWER)]
    copies = [
        labelled[1],
        chat(f"{PASSAGE} green", "yes", "thanks"),
        chat(PASSAGE, with_typo(ANSWER)),
    ]
    found = Originals("near").add(keys("near", labelled + answered + copies))
    assert found.tolist() == [ORIGINAL] * 5 + [1, 2, 4]


def test_prompts_and_respaced_copies_across_splits_are_counted(build):
    def chats(*pairs):
        return [
            [{"role": "user", "content": q}, {"role": "assistant", "content": a}] for q, a in pairs
        ]

    folder = build(
        train=chats(("What is a tree?", "A plant."), ("hi", "hello")),
        test=chats(
            ("what is a  tree ?", "A\nplant."), ("What is a tree?", "A graph."), ("hi", "yo")
        ),
    )
    leaks = count_leaks(open_data_set(folder))
    assert (leaks.copies["test"], leaks.near_copies["test"], leaks.prompts["test"]) == (1, 1, 2)


def test_the_keys_stay_as_data_sets_have_stored_them():
    dialogue = spoken(["my wifi is down", "try a cable"], "1", "2")
    sums = [int(keys(kind, [dialogue]).sum()) for kind in ("exact", "near")]
    assert sums == [6268185067926033443, 11656475056849763480]


def test_the_test_copy_stays_across_ready_made_splits(build, write):
    train, test = write(LINES, "train.txt"), write(COPIES[:2], "test.txt")
    folder = build(train=train, test=test, dedup="near")
    ids = {row["record"]: row["dialogue_id"] for row in rows_of(folder, "test")}
    assert dropped_of(folder) == [("train.txt", n, "near duplicates", ids[n]) for n in (1, 2)]
    assert count_leaks(open_data_set(folder)).near_copies == {"validation": 0, "test": 0}


@KINDS
def test_an_append_finds_copies_of_the_old_data(build, write, kind):
    folder = build(write(LINES[:6]), dedup=kind)
    build(write([LINES[7], LINES[3], LINES[7]], "more.txt"), output=folder, append=True)
    reason = f"{kind} duplicates"
    assert dropped_of(folder) == [("more.txt", 2, reason, 3), ("more.txt", 3, reason, 6)]


@pytest.mark.parametrize("rows_a_batch", [4, 1000])
def test_near_copies_across_splits_are_counted(build, write, monkeypatch, rows_a_batch):
    monkeypatch.setattr("coarsen.analysis.leakage._ROWS_A_BATCH", rows_a_batch)
    folder = build(
        train=write(LINES[:6], "train.txt"),
        validation=write([COPIES[0], LINES[6], LINES[6]], "validation.txt"),
        test=write([COPIES[1], COPIES[1], COPIES[6], LINES[7], LINES[7]], "test.txt"),
    )
    assert count_leaks(open_data_set(folder)).near_copies == {"validation": 1, "test": 3}


def test_a_format_1_data_set_is_counted_too():
    folder = Path(__file__).parents[1] / "released/format-1"
    assert count_leaks(open_data_set(folder)).near_copies == {"validation": 0, "test": 0}


def test_real_copies_are_found_and_distinct_dialogues_stay(data):
    from benchmarks.duplicates import measure_accuracy

    shares = {name: found / total for name, (found, total) in measure_accuracy(data).items()}
    assert min(shares["their copies"], shares["of those, 80 to 100 words"]) >= 0.99
    assert shares["distinct, 80 words or more"] < 0.01
