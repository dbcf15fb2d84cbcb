from datetime import UTC, datetime

import pyarrow
import pyarrow as pa
import pyarrow.parquet
import pytest

from coarsen.core.errors import CoarsenError
from coarsen.core.settings import Settings
from coarsen.joining.planning import read_tasks
from coarsen.readers.inputs import Inputs
from coarsen.readers.source import BadRecord
from coarsen.readers.times import UNCLEAR_TIMES, parse_time, plain_times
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
        "Oct 31, 2017 at 10:10:47\u202fPM",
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
    assert "line 2: the time '01/02/2024' is ambiguous" in refusal(
        path, field=["time=date", "dialogue=folder"]
    )
    dialogues, report = read(path)
    assert column(dialogues, "time") == [[None]]
    assert report.left_out == {"times that are ambiguous or unreadable": 1}


def times_of(write, *times, name="a.csv", joined_by="dialogue=ticket", **options):
    rows = [(1, at, at - 1, time, "hi") for at, time in enumerate(times)]
    path = write(name, as_csv([("ticket", "id", "to", "time", "text"), *rows]))
    dialogues, report = read(path, field=[*joined_by.split(), "time=time"], **options)
    found = (each for values in column(dialogues, "time") for each in values)
    return [each and f"{datetime.fromtimestamp(each / 1e6, UTC):%m-%d}" for each in found], report


def test_one_date_settles_its_column(write):
    assert times_of(write, "3/4/2026", "3/25/2026")[0] == ["03-04", "03-25"]
    assert times_of(write, "3/4/2026", "25/4/2026")[0] == ["04-03", "04-25"]
    assert times_of(write, "3/4/26 9:05", "3/25/26 9:05")[0] == ["03-04", "03-25"]
    with pytest.raises(CoarsenError, match=r"line 3: .* in the other order"):
        times_of(write, "3/25/2026", "25/3/2026")


def test_a_date_far_down_settles_every_range_of_a_file(write):
    rows = [
        ("ticket", "time", "text"),
        *((at, "3/4/2026", "hi") for at in range(300)),
        (0, "25/4/2026", "hi"),
    ]
    inputs = Inputs(write("a.csv", as_csv(rows)), Settings(field=["dialogue=ticket", "time=time"]))
    batches = [batch for task in read_tasks(inputs, 2000) for batch in task.read(inputs.report)]
    assert {time.month for batch in batches for time in batch.values("time")} == {4}


@pytest.mark.parametrize(
    ("time", "spelling", "day"),
    [
        ("3/4/2026", "%d/%m/%Y", "04-03"),
        ("45352", "days", "03-01"),
        ("45352", "%s", "01-01"),
        ("202403", "%Y%m", "03-01"),
        ("2024030110", "%Y%m%d%H", "03-01"),
        ("25032024", "%d%m%Y", "03-25"),
        ("240301", "%y%m%d", "03-01"),
        ("10.05", "%d.%m", "05-10"),
    ],
)
def test_an_ambiguous_time_asks_for_its_format_where_order_depends_on_it(
    write, time, spelling, day
):
    with pytest.raises(CoarsenError, match=r"line 2: .* is ambiguous.* --time-format"):
        times_of(write, time, time)
    assert times_of(write, time, time, time_format=spelling)[0] == [day, day]
    found, report = times_of(write, time, time, joined_by="id=id parent=to")
    assert (found, report.left_out) == ([None, None], {UNCLEAR_TIMES: 2})


@pytest.mark.parametrize(
    "text",
    [
        "2024-02-29 09:30",
        "2024-01-31T09:30:00.25Z",
        "2024-01-31T09:30:00+00:00",
        "Tue Oct 31 22:10:47 +0000 2017",
        "1509487847",
        "1509487847123",
    ],
)
def test_a_whole_column_is_read_as_each_value_is(text):
    assert plain_times(pa.array([text, "soon", None])).to_pylist() == [parse_time(text), None, None]
