from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import coarsen
from coarsen.store.chat import ChatMessage, bracket_plan, spell_plan
from coarsen.store.snapshot import open_data_set

RELEASED = Path(__file__).parents[1] / "released"


@pytest.mark.parametrize(
    ("stream", "sequences", "plan"),
    [
        (
            "activity_entity",
            ["present_tenses install_activity firefox_entity cmd"],
            "present install firefox cmd",
        ),
        ("activity_entity", ["no_tenses none_activity no_cmd"], ""),
        ("noun", ["past_present_tenses no_nouns", "no_tenses my_entity"], "past_present my_entity"),
        ("noun", ["past_tenses disk", "past_tenses disk grub"], "past disk grub"),
        ("noun", ["x" * 33, *"abcdefghijklmnopqrs"], " ".join("abcdefghijklmnop")),
    ],
)
def test_the_short_spelling(stream, sequences, plan):
    described = open_data_set(RELEASED / "format-1").manifest.stream(stream)
    reply = ChatMessage("assistant", "text", {}, " ".join(sequences).split())
    assert spell_plan(reply, described) == f"[{plan}]"
    assert spell_plan(reply._replace(content="<think>hm</think>\n"), described) == ""


@given(plan=st.text("ab []\n"), reply=st.text("ab []\n"))
def test_a_reply_comes_back_whole_whatever_its_plan(plan, reply):
    found, rest = coarsen.split_plan(f"{bracket_plan([plan])} {reply}")
    assert rest == reply
    assert len(found.split()) == len(plan.split())


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (" [present cmd] run a[0]\nthen b", ("present cmd", "run a[0]\nthen b")),
        ("<think>[a] b</think>\n[c] d", ("c", "<think>[a] b</think>\nd")),
        ("[]", ("", "")),
        ("[present install", (None, "[present install")),
        ("try [this]", (None, "try [this]")),
    ],
)
def test_splitting_an_output(output, expected):
    assert coarsen.split_plan(output) == expected
