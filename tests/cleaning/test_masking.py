import pyarrow.parquet as pq
import pytest

from coarsen import CoarsenError
from coarsen.cleaning.masking.masker import Masker
from coarsen.core.report import Report
from tests.cleaning.helpers import dialogue_of, invented_turns, line_of
from tests.pipeline.building.helpers import contents, manifest_of, rows_of

# Put together here, so that no scanner takes this file for a leak.
KEY_LINE = "MIIEvQ" + "AbCd9+Ef" * 7 + "xy"
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))


def masked(*messages, kinds="all"):
    return Masker(kinds)([dialogue_of(*messages)], Report())[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mail Ann.Lee+x@mail.example.co.uk.", "mail <email>."),
        ("(o'neil@example.org), 'bo@example.org'", "(<email>), '<email>'"),
        ("write to...josé@exämple.de: now", "write to...<email>: now"),
        (
            "mailto:ann@example.org?x http://a.org/?to=ann%40example.org",
            "mailto:<email>?x http://a.org/?to=<email>",
        ),
        ("91.189.88.31, 8.8.8.8. [5.9.120.4]:22 ping 3.5.7.9", "<ip>, <ip>. [<ip>]:22 ping <ip>"),
        ("http://4.3.2.9/x ssh root@66.75.232.175", "http://<ip>/x ssh root@<ip>"),
        ("2a00:1450:4009:81f::200e: down, [2606:4700::1111]:53", "<ip>: down, [<ip>]:53"),
        ("+44 20 7946 0958 or +1 (415) 555-0132.", "<phone> or <phone>."),
        ("(415) 555-0132, 415.555.0132 (1-800-555-0199)", "<phone>, <phone> (<phone>)"),
        ("call 020 7946 0958 24 hours a day", "call <phone> 24 hours a day"),
        ("my phone is 4155550132", "my phone is <phone>"),
        ("+14155550132 +14155550133 415-555-0132 415-555-0133", "<phone> <phone> <phone> <phone>"),
        ("id=AKIA" + "IOSFODNN7EXAMPLE ghp_" + "a1" * 18, "id=<secret> <secret>"),
        ("sk-" + "proj-" + "aB3_" * 10 + " xoxb-" + "1234-5678-abcd", "<secret> <secret>"),
        ("Bearer eyJ" + "hbGciOiJI.eyJzdWIiOiIx.c2ln", "Bearer <secret>"),
        ("aws_secret_access_key = " + "wJ/7" * 10, "aws_secret_access_key = <secret>"),
        ("ftp://ann:p@ss@example.org/x", "ftp://<secret>@example.org/x"),
        ("redis://:hunter2@10.0.0.1", "redis://<secret>@10.0.0.1"),
        (f"key {BEGIN}\nProc-Type: 4\n{KEY_LINE}\nab==\n{END} ok", "key <secret> ok"),
        (f"{BEGIN} {KEY_LINE} and so on", "<secret> and so on"),
        (KEY_LINE, "<secret>"),
        ("@ann_lee, .@Acme <@123456789> @bo:example.org", "<name>, .<name> <name> <name>"),
    ],
)
def test_a_value_becomes_its_placeholder(text, expected):
    assert masked((None, text)).texts == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "2.6.32.27 on the server",
        "firefox 52.9.1.2, 1.5.0.7, skype_4.3.0.37-1_i386.deb, 1.2.3.4.5",
        "192.168.1.1 10.0.0.7 172.16.4.2 127.0.0.1 0.0.0.0 255.255.255.0 169.254.1.1 224.0.0.1",
        "::1 fe80::1c2:3ff:fe4d:5e6f fd00:2345::1 00:1a:2b:3c:4d:5e 12:30:45 a::b 2010:10:10",
        "root@host:~# root@web.example.org:~# [root@web.example.org ~]# git@example.org:a/b.git",
        "ssh -p 22 ann@example.org, ssh://git@example.org, getty@tty1.service, icon@2x.png",
        "bug 1288903, bug #4155550132, 8086:4229, 0000:04:00.0, order 415-555-0132, 4155550132",
        "2016-06-08 12:30:45 +0000, 1024 768 1280 1024, 1.2.10+20070601-1, 111-5014070-4118645",
        "@reboot 1024x768@60 @60Hz, task-sk-learn, sk-learn-is-a-library-for-python",
        "https://example.org/@x?a=b:c@d " + "0a1b2c3d" * 8,
    ],
)
def test_technical_content_stays(text):
    assert masked((None, text)).texts == [text]


def test_only_the_chosen_kinds_are_masked(cleaned):
    line = "@ann a@example.org 8.8.8.8"
    assert cleaned([line], mask="ips, emails") == ["@ann <email> <ip> __eou__"]
    with pytest.raises(CoarsenError, match="no kind 'email'"):
        cleaned([line], mask="email")


def test_the_participants_names_are_masked_in_any_spelling():
    dialogue = masked(
        ("[Zork]_", "quill: is Annika here? /home/zork is full", {"addressee": "quill"}),
        ("Annika Berg", "ZORK's disk, [zork]_ and quill__, but not zorky or Bergen"),
    )
    assert dialogue.texts == [
        "<name>: is <name> here? /home/<name> is full",
        "<name>'s disk, <name> and <name>, but not zorky or Bergen",
    ]
    assert dialogue.bodies[0].startswith("is <name>")
    assert [each.author for each in dialogue.details] == [None, None]
    assert dialogue.speakers == [0, 1]


def test_a_name_that_is_an_ordinary_word_is_masked_only_as_a_name():
    texts = ["Will it run ubuntu? I will ask Will", "ubuntu: yes, thanks will!", "1, 2 and A"]
    dialogue = masked(*zip(["Will", "ubuntu", "1"], texts, strict=True))
    assert dialogue.texts == [
        "Will it run ubuntu? I will ask <name>",
        "<name>: yes, thanks <name>!",
        texts[2],
    ]


def test_a_value_that_its_context_gave_away_is_masked_all_over_the_dialogue():
    more = {"kept": ("4155550132", None), "message_id": "m-4155550132", "reply_to": "7"}
    first = ("ann@example.org", "call 4155550132")
    dialogue = masked(first, ("bo", "4155550132?", more), kinds="phones,emails")
    assert dialogue.texts == ["call <phone>", "<phone>?"]
    assert [each.author for each in dialogue.details] == ["<email>", "bo"]
    last = dialogue.details[1]
    assert (last.kept, last.message_id, last.reply_to) == (("<phone>", None), None, "7")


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


def test_masking_moves_no_dialogue_to_another_split(build, write):
    path = write(line_of(f"u{n}@example.org", *invented_turns(n, 1)) for n in range(40))
    plain, hidden = build(path, split="40/30/30"), build(path, split="40/30/30", mask="all")
    for split in ("train", "validation", "test"):
        records = [[row["record"] for row in rows_of(each, split)] for each in (plain, hidden)]
        assert records[0] == records[1] != []


@pytest.mark.parametrize(
    "unit", ["a", "1", "1.", "a.", "a@", "@", "fe80:", "://", "eyJ-", "!", "( "]
)
def test_a_long_run_that_almost_matches_is_passed_in_linear_time(unit):
    """With a quadratic pattern this would take minutes."""
    text = f"x{unit * (60_000 // len(unit))} PRIVATE KEY"
    assert masked(("zork", text)).texts == [text]


def test_a_bystanders_nickname_is_masked_unless_it_is_a_word():
    more = {"mentions": ("Quixie", "penguin")}
    assert masked(("zork", "as Quixie says of the penguin", more)).texts == [
        "as <name> says of the penguin"
    ]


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
