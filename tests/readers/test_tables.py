import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen.readers.ids import optional_id
from coarsen.readers.source import MAX_RECORD, BadRecord
from tests.readers.helpers import as_csv, read, refusal, texts

HEADER = "Context,Ground Truth Utterance\n"
MESSAGES = st.text("ab é,;\t|\"'\n\u2028\f\\", max_size=12).filter(str.strip)


@given(
    messages=st.lists(MESSAGES, min_size=1, max_size=4),
    order=st.permutations(range(5)),
    spell=st.sampled_from([str, str.upper, " {} ".format]),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.sampled_from(["", "\ufeff", "Export of May, 2020\n\n", "sep=;\n"]),
    newline=st.sampled_from(["\n", "\r\n", "\r\r\n"]),
    ending=st.sampled_from(["", "\n", "\n\n"]),
)
def test_a_table_reads_the_same_however_it_is_saved(
    tmp_path_factory, messages, order, spell, delimiter, quoting, above, newline, ending
):
    rows = [[spell(name) for name in ("folder", "dialogueID", "from", "text", "extra")], [""] * 5]
    rows += [[3.0, "1.tsv", "ann", message, ""] for message in messages]
    rows = [[row[place] for place in order] for row in rows]
    table = as_csv(rows, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_text(above + table[:-1] + ending, "utf-8", newline="")
    path.write_bytes(path.read_bytes().replace(b"\n", newline.encode()))
    assert texts(path) == [[message.strip() for message in messages]]


def test_a_stray_carriage_return_is_text(write):
    assert texts(write("a.csv", HEADER + 'a\rb,"c\rd"\n')) == [["a\rb", "c\rd"]]


def test_joined_files_may_repeat_the_header(write):
    path = write("a.csv", HEADER + "a,b\nGround Truth Utterance,Context\nd,c\n")
    assert texts(path) == [["a", "b"], ["c", "d"]]


def test_the_last_column_may_have_no_name(write):
    path = write("a.csv", "Context,Ground Truth Utterance,\na,b,0\nc,d\n")
    assert texts(path) == [["a", "b"], ["c", "d"]]


def test_a_title_is_reported(write):
    _, report = read(write("a.csv", f"My export\n{HEADER}a,b\n"))
    assert report.left_out == {"lines above a header": 1}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"one cell", "the header has 2 cells but the row has 1"),
        (b"a, b, c", "the header has 2 cells but the row has 3"),
        (b'a,"open', "a quoted cell is not closed"),
        (b'a,"two\nlin\xe9s"', "not utf-8"),
        (b"a," + b"x" * MAX_RECORD, "the record is over the limit"),
    ],
    ids=range(5),
)
def test_a_bad_row_takes_no_other_with_it(write, bad, cause):
    path = write("a.csv", HEADER.encode() + b'"a\nb",c\n' + bad + b'\nd,e\nf,"g"\n')
    assert refusal(path).startswith(f"{path}, line 4: {cause}")
    dialogues, report = read(path, skip_bad=True)
    assert [dialogue.texts for dialogue in dialogues] == [["a\nb", "c"], ["d", "e"], ["f", "g"]]
    assert report.left_out == {"bad records": 1}


def test_a_cell_may_be_long(write):
    assert texts(write("a.csv", f"{HEADER}a,{'x' * 200_000}\n")) == [["a", "x" * 200_000]]


@pytest.mark.parametrize(
    ("header", "options", "cause"),
    [
        ("tweet_id,author_id,text", {}, "no known layout: tweet_id, author_id, text."),
        ("folder,dialogueID,from,text,Text", {}, "two columns are named text"),
        ("a,b", {}, "its columns are of no known layout: a, b."),
        ("a,b", {"format": "twcs"}, "no header in its first 20 lines has the columns (tweet_id"),
    ],
)
def test_a_wrong_header_is_explained(write, header, options, cause):
    assert cause in refusal(write("a.csv", f"{header}\n1,2,3\n"), **options)


@pytest.mark.parametrize("value", [30, "30", " 30 ", 30.0, "30.0", "30,00", "3.0E+01", "３０"])
def test_spellings_of_one_id(value):
    assert optional_id(value, "id") == "30"


@pytest.mark.parametrize("value", [None, "", "NaN", float("nan"), "NULL", "<NA>"])
def test_spellings_of_no_id(value):
    assert optional_id(value, "id") is None


@pytest.mark.parametrize(
    "value", ["1.23E+17", "1,23E+17", "1E+05", "1.2345678901234568e+17", f"{2**60}.0", 1.2e18]
)
def test_a_rounded_id_is_refused(value):
    with pytest.raises(BadRecord, match="rounded"):
        optional_id(value, "id")


@pytest.mark.parametrize("value", ["119,237", "3.5", "#REF!", True, [1], "a\nb"])
def test_what_is_no_id_is_refused(value):
    with pytest.raises(BadRecord, match="is not an id"):
        optional_id(value, "id")
