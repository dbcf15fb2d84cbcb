"""Any table or JSON file, read with --field and --keep."""

import json
from datetime import UTC, datetime
from functools import partial

import pyarrow
import pyarrow.parquet
import pytest

from coarsen.core.corpora import CHAT
from coarsen.core.settings import Settings
from coarsen.readers.inputs import Inputs
from coarsen.readers.source import MAX_RECORD
from tests.readers.helpers import (
    as_arrow,
    as_csv,
    as_jsonl,
    as_parquet,
    chat,
    column,
    read,
    refusal,
    texts,
)

NAMES = ("ticket", "who", "body", "at", "brand")
ROWS = [
    (7, "bob", "which order?", "2024-01-02T10:05:00Z", "shop"),
    (8, "cy", "hello", "2024-01-01", None),
    (7, "ann", "it is late", "2024-01-02T12:00:00+02:00", "shop"),
    (7, "ann", " ", "2024-01-02T10:06:00Z", "shop"),
]
TICKETS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
FIELDS = {"dialogue": "ticket", "speaker": "who", "text": "body", "time": "at"}


def as_table(*records, **dialect):
    return as_csv([records[0], *(record.values() for record in records)], **dialect)


CONTAINERS = {
    "a.csv": as_table,
    "a.tsv": partial(as_table, delimiter="\t"),
    "a.jsonl": as_jsonl,
    "a.json": lambda *records: json.dumps(records),
    "indented.json": lambda *records: "\ufeff" + json.dumps(records, indent=2),
    "jq.json": lambda *records: "\n".join(json.dumps(each, indent=2) for each in records),
    "a.parquet": as_parquet,
    "a.arrow": as_arrow,
    "a.feather": partial(as_arrow, new=pyarrow.ipc.new_file),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_messages_join_by_dialogue_in_order_of_time(write, pipe_in, name):
    path = write(name, CONTAINERS[name](*TICKETS))
    for given in (path, pipe_in(path.read_bytes())):
        dialogues, report = read(given, field=FIELDS, keep="brand")
        assert [each.texts for each in dialogues] == [["it is late", "which order?"], ["hello"]]
        assert column(dialogues, "author") == [["ann", "bob"], ["cy"]]
        assert column(dialogues, "kept") == [[("shop",), ("shop",)], [(None,)]]
        assert (
            dialogues[0].details[0].time == datetime(2024, 1, 2, 10, tzinfo=UTC).timestamp() * 1e6
        )
        assert report.left_out == {"empty messages": 1}
    assert Inputs(path, Settings(field=FIELDS)).corpus is CHAT


@pytest.mark.parametrize("name", CONTAINERS)
def test_an_unknown_table_is_refused_with_its_columns_and_the_flags_to_try(write, name):
    message = refusal(write(name, CONTAINERS[name](*TICKETS)))
    assert "no known layout: ticket, who, body, at, brand." in message
    assert all(f"--field {part}={path}" in message for part, path in FIELDS.items())


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json", "a.parquet"])
@pytest.mark.parametrize(
    "options", [{"field": FIELDS | {"speaker": "whom"}}, {"field": FIELDS, "keep": "whom"}]
)
def test_a_misspelt_path_is_refused(write, name, options):
    message = refusal(write(name, CONTAINERS[name](*TICKETS)), **options)
    assert "'whom'" in message and "who" in message.replace("whom", "")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (["body"], "Write ROLE=PATH"),
        (["txt=body"], "Did you mean text?"),
        (["text=body", "text=who"], "gives text twice"),
        (["text=body", "parent=ticket"], "Add --field id=PATH"),
    ],
)
def test_wrong_flags(write, fields, cause):
    assert cause in refusal(write("a.csv", as_table(*TICKETS)), field=fields)


@pytest.mark.parametrize("options", [{"field": FIELDS}, {"keep": "a"}, {"disentangle": True}])
def test_a_flag_that_nothing_would_follow_is_refused(write, options):
    assert "has no effect on the format lines" in refusal(write("a.txt", "hi __eou__"), **options)


def test_a_message_with_no_time_stays_after_the_one_before(write):
    rows = [("d", "text", "t"), (1, "c", 30), (1, "d", ""), (1, "a", 10), (1, "b", 10)]
    assert texts(write("a.csv", as_csv(rows)), field=["dialogue=d", "time=t"]) == [list("abcd")]


def test_a_dialogue_may_span_files_and_the_report_says_so(write):
    paths = [write("1.csv", as_table(*TICKETS[:2])), write("2.jsonl", as_jsonl(TICKETS[2]))]
    dialogues, report = read(paths, field=FIELDS)
    assert dialogues[0].texts == ["it is late", "which order?"]
    assert "joined from several files: 1" in report.notes[0]


def test_ids_that_start_anew_in_each_dialogue_make_their_own_chains(write):
    rows = [("d", "n", "to", "text"), (1, 1, "", "a"), (2, 1, "", "c"), (2, 2, 1, "d")]
    path = write("a.csv", as_csv([*rows, (1, 2, "1.0", "b"), (1, 3, "", "alone")]))
    dialogues, report = read(path, field={"dialogue": "d", "id": "n", "parent": "to"})
    assert [each.texts for each in dialogues] == [["a", "b"], ["c", "d"]]
    assert column(dialogues, "reply_to") == [[None, "1"]] * 2
    assert report.drops == [("a.csv", 6, "messages in no chain of two or more")]


def test_records_that_nothing_joins_get_a_note(write):
    dialogues, report = read(write("a.csv", "body\nhi\nbody\nyo\n"), field="text=body")
    assert [each.texts for each in dialogues] == [["hi"], ["yo"]]
    assert "a dialogue of one message" in report.notes[0]


def test_a_message_that_spells_a_column_is_no_header(write):
    path = write("a.csv", "who,body\nann,body\n")
    assert texts(path, field="text=body") == [["body"]]


TURNS = [{"by": {"name": "ann"}, "say": "hi", "tag": "x"}, {"by": {"name": "bob"}, "say": "yo"}]


@pytest.mark.parametrize(
    "content",
    [
        as_jsonl({"data": {"turns": TURNS}, "tag": 5}).encode(),
        as_parquet({"data": {"turns": TURNS}, "tag": 5}),
        as_parquet({"data": {"turns": list(map(json.dumps, TURNS))}, "tag": 5}),
        as_parquet({"data": {"turns": [json.dumps(each).encode() for each in TURNS]}, "tag": 5}),
        as_parquet({"data": {"turns": pyarrow.Table.from_pylist(TURNS).to_pydict()}, "tag": 5}),
        as_table({"data": json.dumps({"turns": TURNS}), "tag": 5}).encode(),
        as_table({"data.turns": json.dumps(TURNS), "tag": 5}).encode(),
    ],
    ids=[
        "json",
        "structs",
        "list of json",
        "as bytes",
        "struct of lists",
        "json cell",
        "dotted column",
    ],
)
@pytest.mark.parametrize("text", ["say", "data.turns.say", "data.turns[].say"])
def test_a_record_may_hold_its_messages(write, content, text):
    fields = {"messages": "data.turns", "text": text, "speaker": "by.name"}
    dialogues, _ = read(write("a.data", content), field=fields, keep="tag")
    assert dialogues[0].texts == ["hi", "yo"]
    assert column(dialogues, "author") == [["ann", "bob"]]
    assert column(dialogues, "kept") == [[("x",), ("5",)]]


def test_plain_texts_in_a_list_alternate(write):
    path = write("a.parquet", as_parquet({"dialog": ["a", "b", "c"]}))
    assert "--field messages=dialog" in refusal(path)
    assert read(path, field="messages=dialog")[0][0][:2] == (["a", "b", "c"], [0, 1, 0])


def test_kept_values_are_the_same_text_in_every_json_container(write):
    record = chat("hi") | {"a": 1.50, "b": True, "c": {"d": [1, 2.5, "é"]}, "e": float("nan")}
    for name in ("a.jsonl", "a.json", "indented.json"):
        dialogues, _ = read(write(name, CONTAINERS[name](record)), keep=list("abce"))
        assert column(dialogues, "kept") == [[("1.5", "true", '{"d": [1, 2.5, "é"]}', None)]]


def test_an_array_reads_as_its_lines_do_wherever_its_pieces_end(write):
    records = [chat(f'{"x" * at}, \ud83d \ude00 😀 \\ud83d "a": NaN,') for at in range(600)]
    assert texts(write("a.json", json.dumps(records))) == texts(
        write("a.jsonl", as_jsonl(*records))
    )


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ('{"messages": [', "record 2: not JSON (it ends too early)"),
        ("oops]", "record 2: not JSON"),
        ("3]", "record 2: not a JSON object"),
        (f'{{"a": {"9" * 9_000}}}]', "thousands of digits"),
        (f'{{"a": {"[" * 200}{"]" * 200}}}]', "record 2: JSON is nested over the limit"),
        (f'{{"a": "{"x" * (MAX_RECORD + 200_000)}"}}]', "record 2: the record is over the limit"),
    ],
    ids=range(6),
)
def test_a_bad_array(write, rest, cause):
    assert cause in refusal(write("a.json", f"[{json.dumps(chat('hi'))}, {rest}"))


def test_an_array_in_another_encoding(write):
    text = json.dumps([chat("café")], ensure_ascii=False)
    for encoding in ("cp1252", "utf-16"):
        assert texts(write("a.json", text.encode(encoding)), encoding=encoding) == [["café"]]
        assert "--encoding" in refusal(write("a.json", text.encode(encoding)))


def test_a_cut_arrow_file_is_refused(write):
    assert "truncated" in refusal(
        write("a.arrow", as_arrow(*[chat("hi")] * 9)[:-40]), skip_bad=True
    )


def test_a_binary_file_is_not_read_as_text(write):
    assert "is an Arrow file" in refusal(write("a.arrow", as_arrow(chat("hi"))), format="lines")


def test_disentangling_takes_each_channel_in_order_of_time(write):
    talk = [("ann", "my wifi is down, can anyone help?"), ("bob", "ann: which card is it?")]
    talk += [("ann", "bob: an intel card"), ("bob", "ann: then load the intel driver")]
    rows = [
        (room, f"{room}{at}", "", *said, 60 * at) for at, said in enumerate(talk) for room in "xy"
    ]
    path = write("a.csv", as_csv([("room", "n", "to", "who", "text", "at"), *reversed(rows)]))
    fields = {"dialogue": "room", "id": "n", "parent": "to", "speaker": "who"}
    assert "needs each message's speaker and time" in refusal(path, field=fields, disentangle=True)
    dialogues, _ = read(path, field=fields | {"time": "at"}, disentangle=True)
    assert column(dialogues, "message_id") == [[f"{room}{at}" for at in range(4)] for room in "yx"]


def test_ids_of_any_form_but_not_what_a_spreadsheet_has_spoiled(write):
    ids = ["#12", "1512085950.000216", "3", " #１２", "3.0"]
    path = write("a.csv", as_csv([("d", "text"), *zip(ids, "abcde", strict=True)]))
    assert texts(path, field="dialogue=d") == [["a", "d"], ["b"], ["c", "e"]]
    for spoiled, cause in (("#REF!", "is not an id"), ("1.23E+17", "rounded"), ("", "has no d")):
        assert cause in refusal(write("a.csv", f"d,text\n{spoiled},a\n"), field="dialogue=d")


def test_texts_in_arrows_json_type_lose_their_quotes(write):
    parts = [{"type": "text", "text": "look"}]
    stored = [json.dumps('say "hi"'), "42", '{"a": 1}', json.dumps(parts)]
    content = pyarrow.field("content", "string", metadata={"ARROW:extension:name": "arrow.json"})
    kind = pyarrow.list_(pyarrow.struct([("role", pyarrow.string()), content]))
    table = pyarrow.table({"messages": pyarrow.array([chat(*stored)["messages"]], kind)})
    pyarrow.parquet.write_table(table, path := write("a.parquet", ""))
    assert texts(path) == [['say "hi"', "42", '{"a": 1}', "look"]]
