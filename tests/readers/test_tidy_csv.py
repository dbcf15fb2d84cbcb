"""The quick ways to cut and parse a CSV file give what the careful ones give."""

import csv
import io
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.readers.containers import csv_files
from coarsen.readers.containers.tidy_csv import parse_tidy
from coarsen.readers.source import Source, Span

WANTED = csv_files.needing("who", "text")
HEADER = csv_files.find_header(",who,text", WANTED)
ODD = ["", " ", "\x1c", "\xa0", '"', ",", "\n", "\r", "\r\n", "\0", "\ufeff{", "who", "text"]
CELLS = st.lists(st.sampled_from([*ODD, *["a", "é b", "NA", "\\"] * 6]), max_size=3).map("".join)


@st.composite
def tables(draw):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=draw(st.sampled_from(["\n", "\r\n"])))
    writer.writerows(draw(st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=3)))
    content = text.getvalue().encode()
    at = draw(st.integers(0, len(content)))
    damage = st.sampled_from([b""] * 6 + [b'"', b"\n", b",", b" ", b"\xff", b"\n,text,who\n"])
    return content[:at] + draw(damage) + content[at:]


def read(content):
    span, report = Span(7, len(content), header=HEADER), Report()
    source = Source(io.BytesIO(content), "a", "a", Settings(skip_bad=True), report, span=span)
    batches = csv_files.read_batches(source, WANTED)
    return [p for at, rows in batches for p in zip(at, rows.to_pylist(), strict=True)], report


@settings(max_examples=200)
@given(tables())
def test_the_rows_lines_and_faults_are_the_same(content):
    with patch.object(csv_files, "parse_tidy", return_value=None):
        careful = read(content)
    assert read(content) == careful


@given(tables())
def test_the_cut_is_the_same(content):
    content = content[: content.rfind(b"\n") + 1]
    with patch.object(csv_files, "find_tidy_end", return_value=0):
        careful = csv_files._end_of_rows(content, 0, ",")
    assert csv_files._end_of_rows(content, 0, ",") == careful


def test_what_a_program_writes_is_tidy():
    lines, cells = parse_tidy(b'0,Ann,"Hi, ""Bo""\r\n there"\r\n1,Bo,\r\n', ",", HEADER.cells)
    assert (lines.tolist(), cells[2].to_pylist()) == ([0, 2], ['Hi, "Bo"\n there', ""])
