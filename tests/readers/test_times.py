from datetime import UTC, datetime

import pyarrow
import pyarrow.parquet
import pytest

from coarsen.readers.source import BadRecord
from coarsen.readers.times import parse_time
from tests.readers.helpers import as_csv, column, read, refusal

SECONDS = int(datetime(2017, 10, 31, 22, 10, 47, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    "value",
    [
        "2017-10-31T22:10:47Z",
        "2017-10-31 22:10:47",
        " 2017-10-31T23:10:47.000+01:00 ",
        "2017-10-31 22:10:47 UTC",
        "2017/10/31 22:10:47",
        "10/31/2017 10:10:47 PM",
        "31.10.2017, 22:10:47",
        "Tue, 31 Oct 2017 23:10:47 +0100",
        "October 31, 2017 10:10:47 pm",
        "Tue Oct 31 22:10:47 +0000 2017",
        "Tue Oct 31 17:10:47 -0500 2017",
        *(SECONDS * 1000**power for power in range(4)),
        f"{SECONDS}.0",
        float(SECONDS * 10**9),
        datetime(2017, 10, 31, 22, 10, 47),
    ],
)
def test_spellings_of_one_time(value):
    assert parse_time(value) == SECONDS * 10**6


@pytest.mark.parametrize("value", [None, "", "NaT", "NULL", float("nan")])
def test_spellings_of_no_time(value):
    assert parse_time(value) is None


@pytest.mark.parametrize(
    "value", ["01/02/2024", "31/10/17 10:00", "20240102", 20240102103000, 45123.5, 5 * 10**10]
)
def test_an_ambiguous_time_is_refused(value):
    with pytest.raises(BadRecord, match="ambiguous"):
        parse_time(value)


@pytest.mark.parametrize(
    "value", ["10:30", "2024-01-02 10:30 EST", "2024-13-01", "1.7E+09", "soon", True, [1]]
)
def test_what_is_no_time_is_refused(value):
    with pytest.raises(BadRecord, match="not a time"):
        parse_time(value)


@pytest.mark.parametrize("kind", [("ns", "Asia/Tokyo"), ("ns", None), ("ms", "UTC")])
def test_arrow_timestamps_also_inside_a_list(tmp_path, kind):
    count = SECONDS * 10**9 + 1 if kind[0] == "ns" else SECONDS * 1000
    item = pyarrow.struct({"text": pyarrow.string(), "at": pyarrow.timestamp(*kind)})
    turns = pyarrow.array([[{"text": "hi", "at": count}]], pyarrow.list_(item))
    pyarrow.parquet.write_table(pyarrow.table({"turns": turns}), path := tmp_path / "a.parquet")
    dialogues, _ = read(path, field={"messages": "turns", "time": "at"})
    assert column(dialogues, "time") == [[SECONDS * 10**6]]


def test_an_ambiguous_time_stops_a_run_unless_the_format_does_without_times(write):
    header = ("folder", "dialogueID", "from", "text", "date")
    path = write("a.csv", as_csv([header, (1, 1, "ann", "hi", "01/02/2024")]))
    assert "line 2: the time '01/02/2024' is ambiguous" in refusal(path, field="time=date")
    dialogues, report = read(path)
    assert column(dialogues, "time") == [[None]]
    assert report.left_out == {"times that are ambiguous or unreadable": 1}
