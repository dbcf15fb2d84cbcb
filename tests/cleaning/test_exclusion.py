import csv
import gzip
import hashlib
import json
import pickle
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import coarsen
from coarsen import CoarsenError
from coarsen.cleaning.exclusion import Index, drop_overlapping
from coarsen.core.report import Report
from coarsen.readers.benchmarks import find_benchmarks
from tests.cleaning.helpers import invented_turns, line_of
from tests.dialogues import batch_of

LONG = (
    "Mia’s café sells 16 rolls a day, and she gives three of them to her neighbour. "
    "How many rolls does she have left at night?"
)
SHORT = "Who wrote Hamlet?"
RECORDS = [{"question": LONG, "answer": "13"}, {"question": SHORT, "answer": "It was Shakespeare"}]
CHINESE = "小明有十六个苹果，他每天早上吃三个，又送给朋友四个，请问他还剩下多少个苹果？"
THAI = "สมชายมีมะม่วงสิบหกลูกเขากินสามลูกทุกเช้าและแบ่งให้เพื่อนอีกสี่ลูกเขาเหลือมะม่วงกี่ลูก"
INSTRUCTION = invented_turns(0, 1, 30)[0]


def items_in(path, *texts):
    index = Index(find_benchmarks([path]))
    return [index.names[n].rpartition(":")[2] if n >= 0 else None for n in index.find(list(texts))]


@pytest.fixture
def benchmark(write):
    return write(map(json.dumps, RECORDS), "test.jsonl")


def test_an_item_is_found_whole_or_by_a_long_run(benchmark):
    words = LONG.split()
    found = {
        f"Solve this.\n{LONG.upper()} Think first.": "1",
        LONG.replace(" ", "\n ").replace("é", "e\u0301").replace(",", ""): "1",
        " ".join(words[2:15]): "1",
        " ".join(words[2:14]): None,
        "Quiz: who wrote hamlet": "2",
        "the man who wrote Hamlet died": None,
        "It was Shakespeare.": None,
        "13": None,
        "": None,
    }
    assert items_in(benchmark, *found) == list(found.values())


def test_the_question_of_a_chat_is_its_first_user_message(write):
    said = ["name three rivers", "the Nile, the Po and the Ob", "thanks a lot"]
    parts = [[{"type": "text", "text": text}] for text in said]
    roles = ["user", "assistant", "user"]
    chat = [{"role": role, "content": each} for role, each in zip(roles, parts, strict=True)]
    assert items_in(write([json.dumps({"messages": chat})] * 2), *said) == ["1", None, None]


def test_scripts_without_spaces(write):
    path = write([CHINESE, THAI, "水的沸点是多少"])
    texts = [
        f"请回答{CHINESE[3:30]}谢谢",
        CHINESE[:10],
        f"ตอบ{THAI[9:70]}",
        THAI[:20],
        "问：水的沸点是多少？",
    ]
    assert items_in(path, *texts) == ["1", None, "2", None, "3"]


@pytest.mark.parametrize("between", [" ", '", "input": "'])
def test_an_instruction_that_all_items_share_excludes_nothing(write, between):
    questions = ["what is the largest ocean", "what makes bread rise", *invented_turns(1, 8, 20)]
    path = write([f'{{"prompt": "{INSTRUCTION}{between}{each}"}}' for each in questions])
    texts = [f"{INSTRUCTION} what is love", f"{INSTRUCTION}: {questions[1]}", questions[0]]
    assert items_in(path, *texts) == [None, "2", "1"]


def test_an_item_that_adds_one_word_to_a_template_is_found(write):
    path = write([f"{INSTRUCTION} {number}" for number in range(10)])
    assert items_in(path, f"{INSTRUCTION} 3", f"{INSTRUCTION} 77") == ["4", None]


def test_an_item_that_comes_many_times_is_no_template(write):
    assert items_in(write([LONG] * 10), LONG) == ["1"]


def save_table(path, delimiter, header):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        rows = [list(RECORDS[0])] * header + [list(each.values()) for each in RECORDS]
        csv.writer(file, delimiter=delimiter).writerows(rows)


def save_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data/test.json", json.dumps(RECORDS))


CHATS = [{"messages": [{"role": "user", "content": each["question"]}]} for each in RECORDS]
LAYOUTS = {
    "array.json": lambda path: path.write_text("\ufeff" + json.dumps(RECORDS, indent=1)),
    "strings.json": lambda path: path.write_text(json.dumps([LONG, SHORT])),
    "strings.jsonl": lambda path: path.write_text(f"{json.dumps(LONG)}\r\n{json.dumps(SHORT)}"),
    "wrapped.json": lambda path: path.write_text(json.dumps({"examples": RECORDS})),
    "by-id.json": lambda path: path.write_text(json.dumps(dict(enumerate(RECORDS)), indent=1)),
    "chats.jsonl.gz": lambda path: path.write_bytes(
        gzip.compress("\n".join(map(json.dumps, CHATS)).encode())
    ),
    "lines.txt": lambda path: path.write_text(f"{line_of(LONG)}\n{line_of(SHORT)}"),
    "bare.csv": lambda path: save_table(path, ",", header=False),
    "semicolons.csv": lambda path: save_table(path, ";", header=True),
    "table.tsv": lambda path: save_table(path, "\t", header=True),
    "chats.parquet": lambda path: pq.write_table(pa.Table.from_pylist(CHATS), path),
    "archive.zip": save_zip,
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_any_layout_gives_its_items(tmp_path, name):
    LAYOUTS[name](tmp_path / name)
    first = 2 if name in ("semicolons.csv", "table.tsv") else 1
    assert items_in(tmp_path / name, LONG, SHORT, "13") == [str(first), str(first + 1), None]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"q": "a b c"}\n{"q": "d e f",}', "line 2: not JSON"),
        (b"", "would leave out nothing"),
        (b"yes\nno\n", "would leave out nothing"),
        (LONG.encode("cp1252"), "not UTF-8"),
        (LONG.encode("utf-16"), "not UTF-8"),
        (json.dumps(RECORDS).encode()[:-9], "cannot be read"),
    ],
)
def test_a_useless_file_is_refused(tmp_path, cleaned, content, cause):
    (tmp_path / "test.json").write_bytes(content)
    with pytest.raises(CoarsenError, match=cause):
        cleaned(["hi"], exclude=tmp_path / "test.json")


def test_reasoning_calls_and_split_messages_are_searched(benchmark):
    call = json.dumps([{"function": {"arguments": json.dumps({"q": LONG.replace(" ", "\n")})}}])
    messages = batch_of(
        [("a", "", {"reasoning": LONG})],
        [("a", "", {"tool_calls": call})],
        [("a", word) for word in LONG.split()],
        [("a", "something else")],
    )
    kept = drop_overlapping(Index(find_benchmarks([benchmark])), messages, Report())
    assert kept.values("text") == ["something else"]


def test_it_sees_the_text_before_a_mask_does(cleaned, write):
    text = "write to ann@example.org now"
    assert cleaned([text, "hi"], exclude=write([text], "test.txt"), mask="emails") == [
        "",
        "hi __eou__",
    ]


def test_a_data_set_names_the_item_and_records_only_the_digest(build, write, benchmark):
    inputs = write([line_of(SHORT, "no idea"), line_of("hello")])
    folder = build(inputs, exclude=benchmark)
    with coarsen.connect(folder) as connection:
        assert connection.sql("SELECT record, item FROM dropped").fetchall() == [
            (1, "test.jsonl:2")
        ]
    manifest = (folder / "manifest.json").read_text()
    assert hashlib.sha256(benchmark.read_bytes()).hexdigest() in manifest
    assert "test.jsonl" not in manifest

    more = write([LONG, "more"], "more.txt")
    with pytest.raises(CoarsenError, match="--exclude"):
        build(more, output=folder, append=True)
    with pytest.raises(CoarsenError, match="--exclude"):
        build(inputs, output=folder, exclude=write([LONG], "edited.txt"))
    appended = coarsen.build(more, output=folder, append=True, exclude=benchmark, workers=1)
    assert appended.manifest.total().dialogues == 2


def test_a_small_file_travels_to_workers_that_cannot_see_it(benchmark):
    sent = pickle.dumps(find_benchmarks([benchmark]))
    benchmark.unlink()
    assert Index(pickle.loads(sent)).find([SHORT, "hi"]).tolist() == [1, -1]


def test_a_large_file_that_changes_is_refused(benchmark, monkeypatch):
    monkeypatch.setattr("coarsen.readers.benchmarks._TRAVELS_WITH_TASKS", 0)
    found = find_benchmarks([benchmark])
    benchmark.write_text(LONG)
    with pytest.raises(CoarsenError, match="has changed"):
        Index(found)


def test_all_of_a_real_benchmark_is_found_and_little_else(data):
    lines = coarsen.tokenize(
        data / "instruct/gsm8k-solutions.jsonl.gz", exclude=data / "instruct/gsm8k-test.jsonl.gz"
    )
    are_gone = [not line for line in lines]
    assert all(are_gone[:800]) and sum(are_gone[800:]) < 8
