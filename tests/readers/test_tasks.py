"""However the input is cut into tasks, and whoever reads them, the result is the same."""

import gzip
import json
import pickle

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.joining.planning import read_tasks
from coarsen.readers import survey
from coarsen.readers.inputs import Inputs
from coarsen.readers.tasks import ReadAlready, ReadFiles
from tests.dialogues import unpack
from tests.readers.helpers import as_csv, as_jsonl, as_parquet, as_twcs, chat

CHATS = [chat(f"question {at}", "" if at % 7 == 0 else "answer") for at in range(60)]
LINES = b"".join(b"caf\xe9\n" if at % 5 == 0 else b"a %d __eou__\r\n\n" % at for at in range(60))


def run_tasks(paths, characters, *, by_driver=False, **options):
    """The dialogues, the report's lines, the dropped records, and the kinds of task."""
    inputs, dialogues, drops = Inputs(paths, Settings(**options)), [], []
    tasks = list(read_tasks(inputs, characters, by_driver=by_driver))
    for task in tasks:
        dialogues += unpack(pickle.loads(pickle.dumps(task)).read(report := Report()))
        inputs.report.add(report)
        drops += report.drops
    named = [task.name for task in tasks if list(task.read(Report()))]
    assert len(set(named)) == len(named)
    return dialogues, sorted(inputs.report.lines()), sorted(drops), set(map(type, tasks))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeff".encode() + b"first\n" + LINES + b"x" * 70_000 + b"\nlast"),
        ("a.jsonl", as_jsonl(*CHATS[:30]) + "torn\n\n" + as_jsonl(*CHATS[30:])),
        ("a.parquet", as_parquet(*CHATS, {"messages": None}, row_group_size=7)),
        ("one-group.parquet", as_parquet(*CHATS, {"messages": None})),
        ("a.jsonl.gz", gzip.compress((as_jsonl(*CHATS) + "torn\n").encode())),
        ("a.json", json.dumps([*CHATS, 7, chat('a "}, {\\', "[,]"), *CHATS], indent=1)),
        ("indented.json", "".join(json.dumps(each, indent=1) for each in [*CHATS, {}])),
    ],
    ids=["lines", "jsonl", "parquet", "one group", "gzip", "array", "objects"],
)
def test_workers_read_their_own_ranges(write, name, content):
    path = write(name, content)
    *expected, _ = run_tasks(path, 10**9, by_driver=True, skip_bad=True)
    assert expected[2]
    for characters in (1, 100, 333, 10**9):
        assert run_tasks(path, characters, skip_bad=True) == (*expected, {ReadFiles})
    assert len(list(read_tasks(Inputs(path), 100))) > 3


@pytest.mark.slow
@pytest.mark.parametrize("joined_by", [["dialogue=ticket"], ["id=id", "parent=parent"]])
def test_a_table_gives_the_same_wherever_it_is_cut(write, joined_by, monkeypatch):
    texts = ["plain", 'a 5" disk', "two\nlines, and a comma", '""', 'ends with "\n"', ""]
    rows = [(at, at - 7, at % 7, texts[at % 6]) for at in range(40)]
    names = ("id", "parent", "ticket", "text")
    content = "A title\n\n" + as_csv([names, *rows[:20]]) + '90,,9,a 3" fan\n91,,9,"open\n'
    content += as_csv([names[::-1], *(row[::-1] for row in rows[20:])]) + "too,short\n"
    path, options = write("a.csv", content), {"field": joined_by, "skip_bad": True}
    expected = run_tasks(path, 10**9, **options)[:3]
    assert {record for _, record, why in expected[2] if why == "bad records"} == {31, 60}
    monkeypatch.setattr("coarsen.joining.spool.BUCKET_BYTES", 200)
    for characters in (1, 60, 333):
        assert run_tasks(path, characters, **options)[:3] == expected


@pytest.mark.slow
def test_a_folder_is_shared_out_whatever_its_files_are(write, tmp_path):
    for at in range(20):
        write(f"in/{at}.txt.gz", gzip.compress(b"b __eou__\n" + LINES * (at % 3)))
    write("in/5.jsonl", as_jsonl(*CHATS))
    write("in/6.jsonl", "torn\n" * 3 + as_jsonl({"messages": []}))
    write("in/7.csv", as_twcs((1, "", "a", "hi"), (2, 1, "b", "yo"), (3, "", "c", "alone")))
    options = {"skip_bad": True, "corpus": "ubuntu"}
    *expected, _ = run_tasks(tmp_path / "in", 10**9, by_driver=True, **options)
    for characters in (1, 150, 2_000, 10**9):
        assert run_tasks(tmp_path / "in", characters, **options)[:3] == tuple(expected)
    tasks = list(read_tasks(Inputs(tmp_path / "in", Settings(**options)), 10**9))
    assert len(tasks[0].contents) == 22


@pytest.mark.parametrize(("name", "unit"), [("a.jsonl", "line"), ("a.parquet", "row")])
def test_an_error_in_a_range_has_its_true_number(write, name, unit):
    saved = as_jsonl if unit == "line" else as_parquet
    path = write(name, saved(*CHATS, {"messages": None}, *CHATS))
    with pytest.raises(CoarsenError, match=f"{name}, {unit} 61: it has no 'messages'"):
        run_tasks(path, 100)


def test_the_first_fault_is_told_also_if_the_driver_meets_a_later_one(write):
    paths = [write("a.txt", b"a\n\xe9\n"), write("b.txt.gz", gzip.compress(b"b\n" * 99_999)[:-4])]
    with pytest.raises(CoarsenError, match=r"a\.txt, line 2"):
        run_tasks(paths, 500)


def test_utf16_is_not_cut_at_a_byte_that_looks_like_a_newline(write):
    path = write("a.txt", ("\u0a0a hi\n" * 99).encode("utf-16"))
    dialogues, _, _, kinds = run_tasks(path, 50, encoding="utf-16")
    assert [each.texts for each in dialogues] == [["\u0a0a hi"]] * 99
    assert kinds == {ReadAlready}


def test_workers_can_take_the_first_look(write, tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "FILES_WORTH_WORKERS", 2)
    write("in/a.jsonl", as_jsonl(*CHATS))
    write("in/b.csv", "unknown,columns\n")
    write("in/c.txt", "hi __eou__")
    alone, shared = (run_tasks(tmp_path / "in", 500, skip_bad=True, workers=n) for n in (1, 2))
    assert alone == shared and len(alone[0]) == 61
