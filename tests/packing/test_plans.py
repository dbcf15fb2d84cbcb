import pytest
from hypothesis import given
from hypothesis import strategies as st

import coarsen
from coarsen.packing.plans import spell_plan, with_plan
from coarsen.store.snapshot import open_data_set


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
    ],
)
def test_the_short_spelling(ubuntu, stream, sequences, plan):
    assert (
        spell_plan(map(str.split, sequences), open_data_set(ubuntu).manifest.stream(stream)) == plan
    )


@given(plan=st.text("ab []\n"), reply=st.text("ab []\n"))
def test_a_reply_comes_back_whole_whatever_its_plan(plan, reply):
    found, rest = coarsen.split_plan(with_plan("assistant", reply, plan).content)
    assert rest == reply
    assert len(found.split()) == len(plan.split())


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (" [present cmd] run a[0]\nthen b", ("present cmd", "run a[0]\nthen b")),
        ("[]", ("", "")),
        ("[present install", (None, "[present install")),
        ("try [this]", (None, "try [this]")),
    ],
)
def test_splitting_an_output(output, expected):
    assert coarsen.split_plan(output) == expected
