"""What masking does to a dialogue's columns, its JSON, its pseudonyms and the run's messages."""

import json
import re
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from coarsen import CoarsenError
from coarsen.cleaning.masking.kinds import describe_masks
from coarsen.cleaning.masking.masker import Masker, mask_message
from coarsen.cleaning.masking.search import FINDERS
from coarsen.cleaning.masking.sources import mask_source
from coarsen.core.corpora import MASKS
from coarsen.core.messages import COLUMNS, Column
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.core.terminal import quoted
from tests.cleaning.helpers import invented_turns, line_of
from tests.cleaning.masking.helpers import batch_of, invented, masked, texts_of
from tests.pipeline.building.helpers import contents, manifest_of, rows_of


def test_only_the_chosen_kinds_are_masked(cleaned):
    assert set(FINDERS) == set(MASKS)
    line = "@ann a@example.org 8.8.8.8"
    assert cleaned([line], mask="ips, emails") == ["@ann <email> <ip> __eou__"]
    with pytest.raises(CoarsenError, match="no kind 'email'"):
        cleaned([line], mask="email")


def test_a_value_that_its_context_gave_away_is_masked_all_over_its_dialogue_and_no_further():
    more = {"kept:note": "is 4155550132", "message_id": "m-4155550132", "reply_to": "7"}
    first = [("ann@example.org", "call 415 555 0132"), ("bo", "so 4155550132?", more)]
    batch = batch_of(first, ["so 4155550132?"])
    batch = Masker(Settings(mask="phones,emails"))(batch, Report())
    assert batch.values("text") == ["call <phone>", "so <phone>?", "so 4155550132?"]
    assert batch.values("author")[:2] == ["<email>", "bo"]
    assert [batch.values(name)[1] for name in more] == ["is <phone>", None, "7"]


def test_a_new_column_is_masked_with_no_edit(monkeypatch):
    monkeypatch.setitem(COLUMNS, "subject", Column("subject", since=4))
    more = dict.fromkeys(["subject", "reasoning", "channel"], "for zorblat, at bo@example.org")
    batch = masked(("zorblat", "hi", more))
    assert {batch.values(name)[0] for name in more} == {"for <name>, at <email>"}


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        ("note", "4155550132", "<phone>"),
        ("Mobile", "30901820", "<phone>"),
        ("contact", "4155550132.0", "<phone>"),
        ("bytes", "4155550132", "4155550132"),
        ("created", "1500000000", "1500000000"),
        ("order_id", "4155550132", "<account>"),
        ("user.screen_name", "quixie", "<account>"),
        ("firstName", "Rose", "<name>"),
        ("customer", "true", "true"),
        ("billing_address", "The Maltings", "<address>"),
        ("ip_address", "10.0.0.1", "10.0.0.1"),
        (
            "meta",
            '{"a": "x\\n84.17.52.9", "phone": 4155550132}',
            '{"a": "x\\n<ip>", "phone": "<phone>"}',
        ),
    ],
)
def test_a_kept_columns_name_says_what_it_holds(column, value, expected):
    assert masked((None, "hi", {f"kept:{column}": value})).values(f"kept:{column}") == [expected]


def calls_with(**arguments):
    function = {"name": "get_bill", "arguments": json.dumps(arguments)}
    return json.dumps([{"id": "call_" + "aB3x" * 8, "type": "function", "function": function}])


def test_calls_and_results_stay_json_and_tools_keep_their_schema():
    schema = {"properties": {"password": {"type": "string"}, "bill": {}}, "required": ["bill"]}
    tools = json.dumps([{"function": {"name": "get_bill", "parameters": schema}}], indent=1)
    call = calls_with(order_id=7734410, to='"Bo"\n<bo@example.org>', count=7734)
    result = '{ "bo@example.org" : [1.50, "caf\\u00e9\\ud83d"],\n"first_name":"Bill"}'
    batch = masked(
        ("Bill Wu", "where is 7734410?", {"tools": tools}),
        ("desk", "", {"tool_calls": call}),
        (None, result, {"tool_call_id": "call_" + "aB3x" * 8}),
        mask="emails,accounts,secrets,names",
    )
    assert batch.values("tools")[0] == tools
    assert batch.values("tool_calls")[1] == calls_with(
        order_id="<account>", to='"Bo"\n<<email>>', count=7734
    )
    assert batch.values("text") == [
        "where is <account>?",
        "",
        result.replace("bo@example.org", "<email>").replace("Bill", "<name>"),
    ]
    assert batch.values("tool_call_id")[2] == "call_" + "aB3x" * 8


def test_pseudonyms_tell_who_is_who_within_each_dialogue():
    first = [
        ("odile_verhoef", "Odile Verhoef here, on +1 415 555 0132 or bo@example.org"),
        ("zork", "odile: is (415) 555-0132 right, or 415-555-0133?", {"addressee": "odile"}),
        ("quix", "ask @vexnar, Ms Verhoef", {"sender": "zork"}),
    ]
    batch = batch_of(first, [("zork", "<name_1> is taken, zork")])
    batch = Masker(Settings(mask="all", pseudonyms=True))(batch, Report())
    assert batch.values("text") == [
        "<name_1> here, on <phone_1> or <email_1>",
        "<name_1>: is <phone_1> right, or <phone_2>?",
        "ask <name_3>, Ms <name_1>",
        "<name_1> is taken, <name_2>",
    ]
    assert batch.values("author") == ["<name_1>", "<name_2>", "<name_2>", "<name_2>"]
    assert batch.bodies[1].startswith("is <phone_1>")


def test_a_pseudonym_is_one_token(cleaned):
    line = "@zork,@quix:a@example.org"
    assert cleaned([line], mask="all", pseudonyms=True, tokenizer="chat") == [
        "<name_1> , <name_2> : <email_1> __eou__"
    ]


def test_what_is_unmasked_stays_in_any_spelling():
    batch = masked(
        (
            "81",
            "@British_Airways @tesco_fan, British Airways lost it. Hi Tesco",
            {"addressee": "British_Airways"},
        ),
        ("British_Airways", "@81 mail help@example.org, not bo@example.org"),
        unmask=("@british_airways", "Tesco", "help@example.org"),
    )
    assert batch.values("text") == [
        "@British_Airways <name>, British Airways lost it. Hi Tesco",
        "<name> mail help@example.org, not <email>",
    ]
    assert batch.values("author") == [None, "British_Airways"]
    assert batch.values("addressee") == ["British_Airways", None]


@pytest.mark.parametrize(
    ("source", "shape"),
    [
        ("a/WhatsApp Chat with Odile V..txt", "a/WhatsApp Chat with #.txt"),
        ("WhatsApp Chat - Odile.zip/_chat.txt", "WhatsApp Chat - #.zip/_chat.txt"),
        ("inbox/odileverhoef_123/message_1.json", "inbox/#/message_1.json"),
        ("x.zip/mpdm-odile--bo-1/2024-01-01.json", "x.zip/mpdm-#/2024-01-01.json"),
        ("general/2024-01-01.json", "general/2024-01-01.json"),
    ],
)
def test_an_exports_file_name_loses_its_people(source, shape):
    [hidden] = masked((None, "hi", {"source": source})).values("source")
    assert re.sub(r"name-[0-9a-f]{8}", "#", hidden) == shape
    assert mask_source(hidden, b"key") == hidden
    assert (mask_source(source, b"key") != hidden) == ("#" in shape)


def test_a_bot_that_goes_is_still_masked_unless_it_is_to_stay(build, write_table):
    rows = [(1, "HelpBot", "Order 7734410 is late"), (1, "FaqBot", "hi")]
    rows += [(1, "zork", "HelpBot and FaqBot say 7734410")]
    names = ["dialogue", "speaker", "text"]
    options = {"field": dict(zip(names, names, strict=True)), "drop": "bots", "unmask": "FaqBot"}
    [row] = rows_of(build(write_table(names, rows), mask="all", **options))
    assert row["text"] == "<name> and FaqBot say <account>"


def test_masking_what_is_masked_changes_nothing():
    once = texts_of(
        ("zork", "Hi Lauren, order 7734410, password: hunter2, a@example.org"), pseudonyms=True
    )
    assert texts_of(("<name_1>", once[0]), pseudonyms=True) == once


@pytest.mark.parametrize(
    ("value", "private"),
    [
        ("ann@example.org", ["ann@", "example"]),
        ("4155550132", ["415"]),
        ("a\n84.17.52.9\tb \x0384.17.52.10", ["17.52"]),
        ("it is no use, and so do write to me at this: annabel.lee@example.org", ["annabel"]),
        ("it is no use, and so you had better do it by +44 20 7946 0958", ["7946", "44"]),
        (invented("it is no use, and so you had better try: ghp_{a36}"), ["ghp_"]),
        ("10:61 <will> zorblat: ask Lauren", ["will", "zorblat", "Lauren"]),
        (
            {"customer": ["it's zorblat"], "text": "and much more of it, up to 415-555-0132"},
            ["zorblat", "415"],
        ),
    ],
)
def test_an_error_quotes_no_masked_value(value, private):
    message = f"/home/zork/a.csv, line 12345: {quoted(value)} is not a time"
    safe = mask_message(message, Settings(mask="all"))
    assert [each for each in private if each in safe] == []
    assert safe.startswith("/home/zork/a.csv, line 12345: ")
    assert safe.endswith(" is not a time")


def test_an_error_keeps_what_is_not_private():
    message = "a.csv: the time '13/14/2020' isn't in 'created_at' or 'txet'. Use --time-format"
    assert mask_message(message, Settings(mask="all", keep=("txet",))) == message
    assert mask_message("\udcff: 'bo@example.org'", Settings(mask="all")) == "\udcff: '<email>'"
    assert mask_message("'bo@example.org'", Settings(mask="ips")) == "'bo@example.org'"


def test_no_masked_value_is_anywhere_in_the_folder(build, write_table):
    values = ["zorblat", "quixie", "vexnar", "kim@example.org", "91.189.88.31", "4155550132"]
    rows = [
        (1, "zorblat", "I am kim@example.org on 91.189.88.31", "zorblat-1", "", "kim@example.org"),
        (1, "vexnar", "!ask", "2", "", "4155550132"),
        (1, "ubottu", "Please just ask", "3", "", ""),
        (1, "quixie", "Zorblat: call 4155550132, as vexnar does", "4", "", "by quixie"),
    ]
    table = write_table(["dialogue", "speaker", "text", "id", "unused", "note"], rows)
    fields = {role: role for role in ("dialogue", "speaker", "text", "id")}
    folder = build(table, field=fields, keep="note", mask="all", drop="bots", dedup="near")
    tables = [pq.read_table(path).to_pylist() for path in folder.rglob("*.parquet")]
    everything = (repr(tables) + repr(contents(folder))).lower()
    assert [value for value in values if value in everything] == []
    assert [row["tokens"] for row in rows_of(folder)] == [
        ["I", "am", "<email>", "on", "<ip>"],
        ["<name>", ":", "call", "<phone>", ",", "as", "<name>", "does"],
    ]
    assert manifest_of(folder)["masked"] == {"emails": 2, "ips": 1, "names": 3, "phones": 1}


def test_the_card_gives_the_recall_that_the_manual_does(build, write):
    card = (build(write(["a@example.org __eou__"]), mask="emails") / "README.md").read_text("utf-8")
    assert "| emails | `<email>` |" in card
    assert "| phones |" not in card
    manual = (Path(__file__).parents[3] / "docs/models.md").read_text("utf-8")
    rows = [line for line in describe_masks(Settings(mask="all")).splitlines() if "|" in line]
    assert "\n".join(rows) in manual


def test_pseudonyms_need_a_mask(cleaned):
    with pytest.raises(CoarsenError, match="Add --mask all"):
        cleaned(["hi"], pseudonyms=True)


def test_masking_moves_no_dialogue_to_another_split(build, write):
    path = write(line_of(f"u{n}@example.org", *invented_turns(n, 1)) for n in range(40))
    plain, hidden = build(path, split="40/30/30"), build(path, split="40/30/30", mask="all")
    for split in ("train", "validation", "test"):
        records = [[row["record"] for row in rows_of(each, split)] for each in (plain, hidden)]
        assert records[0] == records[1] != []


def test_no_nickname_of_a_log_reaches_the_data_set(build, write):
    log = [
        "[10:00] <vexnar> has anyone tried the new kernel on a laptop?",
        "[10:00] <zorblat> my wifi is down, can anyone help?",
        "[10:01] <k1x_> zorblat: try the driver that vexnar uses",
        "[10:02] <zorblat> k1x_: that works, thanks k1x",
    ]
    rows = rows_of(build(write(log), mask="names"))
    assert "<name>: try the driver that <name> uses" in [row["text"] for row in rows]
    assert not any(name in repr(rows) for name in ("vexnar", "zorblat", "k1x"))
