import csv
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen.core.printing import csv_lines, json_lines, table_lines
from coarsen.core.terminal import visible


def test_a_table_aligns_wide_letters_and_numbers():
    rows = [("日本", 1000, None), ("e\u0301🐶", 2, ["a"]), ("a\nb", None, True)]
    assert list(table_lines(["text", "n", "other"], rows)) == [
        "text     n  other",
        "----  ----  -----",
        "日本  1000  NULL",
        'e\u0301🐶      2  ["a"]',
        "a\\nb  NULL  true",
    ]


def test_control_characters_are_spelt_out_and_emoji_are_not():
    assert visible("\x1b[2J\x9b\r\u202e👩\u200d💻") == "\\x1b[2J\\x9b\\r\\u202e👩\u200d💻"


@given(st.text())
def test_no_form_sends_a_control_character_to_a_terminal(text):
    table = ["text"], [(text,), ([text],)]
    lines = [*table_lines(*table), *json_lines(*table), *csv_lines(*table, terminal=True)]
    assert not {"Cc", "Zl", "Zp"} & set(map(unicodedata.category, "".join(lines)))


@given(st.lists(st.text()))
def test_json_is_lossless(texts):
    output = "\n".join(json_lines(["t"], [(text,) for text in texts]))
    assert json.loads(output) == [{"t": text} for text in texts]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-rf", "@name hi", "\t=1", "\r=1", "  =1", "＝1"])
def test_csv_defuses_formulas(text):
    assert list(csv.reader(csv_lines([text], [(text,)]))) == [["'" + text]] * 2


def test_csv_leaves_numbers_and_other_text_alone():
    row = (-1, -0.5, 'a = "b",\rc\n', None)
    assert list(csv.reader(csv_lines("abcd", [row])))[1] == ["-1", "-0.5", row[2], ""]


def test_one_long_cell_is_whole_and_pads_no_other_row():
    rows = [("x" * 100_000, 1), ("short", 2)]
    lines = list(table_lines(["text", "n"], rows))
    assert lines == ["text   n", "-----  -", "x" * 100_000 + "  1", "short  2"]


def test_csv_quotes_a_cell_that_a_spreadsheet_might_split():
    rows = [("a;=1+1",), ("a\t=1",), (None,)]
    assert list(csv_lines(["t"], rows)) == ["t", '"a;=1+1"', '"a\t=1"', '""']
