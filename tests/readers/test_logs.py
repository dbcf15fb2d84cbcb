"""The lines, clocks and paths of logs."""

import gzip
from datetime import UTC, datetime

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.readers.formats.log_lines import Event, Said, parse, recognizes
from coarsen.readers.inputs import Inputs
from tests.readers.helpers import read

DIALECTS = {
    "ubuntu": """\
=== ann [n=ann@host]  has joined #help
[10:00] <ann> my disk is full
[10:01]  * bob looks
=== ann is now known as anna
[10:02] <anna> thanks
=== mode/#help [+o bob]  by ChanServ
=== anna [n=ann@host]  has left #help ["bye"]
""",
    "znc": """\
[10:00:00] *** Joins: ann (~ann@host)
[10:00:00] <ann> my disk is full
[10:01:00] * bob looks
[10:01:30] *** ann is now known as anna
[10:02:00] <anna> thanks
[10:02:10] -ChanServ- be nice
[10:03:00] *** Quits: anna (~ann@host) (Quit: bye)
""",
    "irssi": """\
10:00 -!- ann [~ann@host] has joined #help
10:00 < ann> my disk is full
10:01  * bob looks
10:01 -!- ann is now known as anna
10:02 <@anna> thanks
10:02 -!- Irssi: #help: Total of 2 nicks [1 ops, 0 halfops, 0 voices, 1 normal]
10:03 -!- anna [~ann@host] has quit [Quit: bye]
""",
    "weechat": """\
2016-06-08 10:00:00\t-->\tann (~ann@host) has joined #help
2016-06-08 10:00:00\tann\tmy disk is full
2016-06-08 10:01:00\t *\tbob looks
2016-06-08 10:01:30\t--\tann is now known as anna
2016-06-08 10:02:00\t@anna\tthanks
2016-06-08 10:02:10\t--\tNotice(ChanServ) -> #help: be nice
2016-06-08 10:03:00\t<--\tanna (~ann@host) has quit (Quit: bye)
""",
    "hexchat": """\
Jun 08 10:00:00 *\tann (~ann@host) has joined
Jun 08 10:00:00 <ann>\tmy disk is full
Jun 08 10:01:00 *\tbob looks
Jun 08 10:01:30 *\tann is now known as anna
Jun 08 10:02:00 <anna>\tthanks
Jun 08 10:02:10 *\tChanServ gives channel operator status to bob
Jun 08 10:03:00 *\tanna has quit (Quit: bye)
""",
    "dircproxy": """\
[08 Jun 10:00] -irc.example.org- ann (n=ann@host) joined the channel
[08 Jun 10:00] <ann!n=ann@2001:db8::1> my disk is full
[08 Jun 10:01] [bob!n=bob@host] ACTION looks
[08 Jun 10:01] -irc.example.org- ann changed nickname to anna
[08 Jun 10:02] <anna!n=ann@host> thanks
[08 Jun 10:02] -dircproxy- You connected
[08 Jun 10:03] -irc.example.org- anna (n=ann@host) left from IRC
""",
    "ii": """\
1465380000 -!- ann(~ann@host) has joined #help
1465380000 <ann> my disk is full
1465380060 <bob> \x01ACTION looks\x01
1465380090 -!- ann changed nick to anna
1465380120 <anna> thanks
1465380130 <bob> \x01VERSION\x01
1465380180 -!- anna(~ann@host) has quit "bye"
""",
    "iso": """\
2016-06-08T12:00:00+02:00 *** ann has joined #help
2016-06-08T12:00:00+02:00 <ann> my disk is full
[2016-06-07 23:01:00.5 -1100] * bob looks
2016-06-08T10:01:30Z *** ann is now known as anna
2016-06-08T15:32:00+0530\t<anna>\tthanks
08-Jun-2016 10:02:10 bob [~bob@host] requested CTCP VERSION from #help:
2016-06-08T10:03:00Z *** anna has quit IRC
""",
}


def times(messages):
    moments = (datetime.fromtimestamp(each["time"] / 1e6, UTC) for each in messages)
    return [f"{moment:%d %H:%M}" for moment in moments]


def log_at(*stamps):
    return "".join(f"[{stamp}] <ann> hello\n" for stamp in stamps)


@pytest.mark.parametrize("saved", ["plain", "by Windows", "compressed"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_messages(dialect, saved, save_logs, read_folder):
    text = DIALECTS[dialect]
    assert recognizes(text.splitlines(keepends=True))
    content = {
        "plain": text,
        "by Windows": "\ufeff" + text.replace("\n", "\r\n") + "\r\n",
        "compressed": gzip.compress(text.encode()),
    }[saved]
    [messages], report = read_folder(save_logs({"2016/06/08/#help.txt": content}))
    ann, bob, anna = messages
    assert [each["text"] for each in (ann, bob, anna)] == ["my disk is full", "looks", "thanks"]
    assert [each["author"] for each in (ann, bob, anna)] == ["ann", "bob", "anna"]
    assert ann["sender"] == anna["sender"] != bob["sender"]
    assert anna["message_id"] == "2016/06/08/#help.txt:5"
    assert times(messages) == ["08 10:00", "08 10:01", "08 10:02"]
    assert ann["channel"] == "#help"
    assert report.left_out == {"joins and parts": 2, "nick changes": 1, "notices": 1}
    assert [drop.record for drop in report.drops] == [1, 4, 6, 7]


@pytest.mark.parametrize(
    ("line", "content"),
    [
        ("[10:00] <ann> bob has joined #help", Said("ann", "bob has joined #help")),
        ("[10:00] <ann> x is now known as y", Said("ann", "x is now known as y")),
        ("[10:00] <ann> <bob> a quote", Said("ann", "<bob> a quote")),
        ("[10:00] <an[n] a> hi", Said("an[n] a", "hi")),
        ("[10:00] <[ann] > hi", Said("[ann]", "hi")),
        ("[10:00] <ann>", Said("ann", "")),
        ("10:00< ann> hi", Said("ann", "hi")),
        ("\x1b[32m10:00 <\x1b[1mann\x1b[0m> hi", Said("ann", "hi")),
        ("10:00 <+ann:#help> hi", Said("ann", "hi")),
        ("[10:00] (ann/#help) hi", Said("ann", "hi")),
        ("=== ann waves", Said("ann", "waves", is_action=True)),
        ("=== ann has left the building", Said("ann", "has left the building", is_action=True)),
        ("2016-06-08 10:00:00\t[ann]\ta\tb", Said("[ann]", "a\tb")),
        ("2016-06-08 10:00:00\tann\t", Said("ann", "")),
        ("2016-06-08 10:00:00\t\t****  End of log  ****", Event("notices")),
        ("2016-06-08 10:00:00\t=!=\tirc: lost", Event("notices")),
        ("=== Topic for #help: be nice", Event("notices")),
        ("=== ann was kicked off #help by bob (flood)", Event("joins and parts", who="ann")),
        ("[10:00] -ann:#help- a notice", Event("notices")),
        ("10:00 CTCP PING reply from ann: 0.1 seconds", Event("notices")),
        ("10:00 ann [~a@host] requested unknown CTCP X from #help: ", Event("notices")),
        ("[10:00]  * ann has quit", Said("ann", "has quit", is_action=True)),
        ("[10:00] * ann (a@host) Quit (Ping timeout)", Event("notices")),
        ("déc. 31 10:00:00 <ann>\thi", Said("ann", "hi")),
        ("10:00 -!- You're now known as ann", Event("nick changes")),
    ],
)
def test_a_line_is_read_for_what_it_is(line, content):
    assert parse(line + "\n")[1] == content


@pytest.mark.parametrize(
    "line",
    [
        "how do I install firefox? __eou__",
        "10:30 is when it crashed __eou__ __eot__ why then? __eou__",
        "10:30 - it crashed again __eou__",
        "2004-11-23T11:49:00.000Z\tann\t\thello",
        "2004-11-23 11:49:00\tann\tbob\thello",
        '[{"text": "[10:00] <ann> hi"}]',
        "=== Chapter one ===",
    ],
)
def test_other_text_is_not_taken_for_a_log(line):
    assert not recognizes([line, line])


def test_a_table_with_a_header_is_not_taken_for_weechats_log():
    assert not recognizes(["time\twho\ttext", *DIALECTS["weechat"].splitlines()])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("and a wrapped line", "does not open with a time"),
        ("[25:00] <ann> hi", "no such time"),
        ("[10:00] ann: hi", "has no <nick>"),
    ],
)
def test_a_line_of_no_known_form_is_refused_or_counted(line, cause, save_logs, read_folder):
    folder = save_logs({"a.txt": f"{log_at('10:00')}{line}\n"})
    with pytest.raises(CoarsenError, match=f"line 2: .*{cause}"):
        read_folder(folder)
    [messages], report = read_folder(folder, skip_bad=True)
    assert (len(messages), report.left_out) == (1, {"bad records": 1})


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        (["23:59", "00:01"], ["08 23:59", "09 00:01"]),
        (["11:59", "12:59", "01:00"], ["08 11:59", "08 12:59", "08 13:00"]),
        (["11:59", "00:01"], ["08 11:59", "08 12:01"]),
        (["12:59", "01:00"], ["08 12:59", "08 13:00"]),
        (["12:01", "01:00", "12:30", "01:00"], ["08 00:01", "08 01:00", "08 12:30", "08 13:00"]),
        (["14:00", "09:00", "03:00"], ["08 14:00", "09 09:00", "10 03:00"]),
        (["10:01", "10:00", "10:02"], ["08 10:01", "08 10:00", "08 10:02"]),
        (["09:01", "07:00"], ["08 09:01", "09 07:00"]),
        (["02:59", "02:00"], ["08 02:59", "08 02:00"]),
        (["23:58", "00:00", "23:59", "00:01"], ["08 23:58", "09 00:00", "08 23:59", "09 00:01"]),
        (["00:01", "23:59"], ["08 00:01", "08 23:59"]),
        (["12:05 AM", "1:00 PM", "12:10 AM"], ["08 00:05", "08 13:00", "09 00:10"]),
    ],
)
def test_clocks_wrap(stamps, expected, save_logs, read_folder):
    [messages], _ = read_folder(save_logs({"2016-06-08.log": log_at(*stamps)}))
    assert times(messages) == expected


def test_a_twelve_hour_clock_runs_on_into_the_next_day(save_logs, read_folder):
    days = {"2016-06-08.log": log_at("11:00", "01:00", "11:59"), "2016-06-09.log": log_at("12:01")}
    [messages], _ = read_folder(save_logs(days))
    assert times(messages)[-2:] == ["08 23:59", "09 00:01"]


def test_a_stamp_without_a_year_follows_the_session_into_the_next(save_logs, read_folder):
    lines = "Dec 31 23:59:00 <ann>\tone\nJan  1 00:01:00 <ann>\ttwo\n"
    logs = {"a.log": f"**** BEGIN LOGGING AT Wed Dec 31 23:00:00 2025\n\n{lines}", "b.log": lines}
    (dated, undated), _ = read_folder(save_logs(logs))
    assert [row["time"] // 10**6 for row in dated] == [1767225540, 1767225660]
    assert [row["time"] for row in undated] == [None, None]
    assert undated[1]["minute"] - undated[0]["minute"] == 2


def test_the_signs_of_registered_nicks_go(save_logs, read_folder):
    log = "[03 Sep 10:01] <ann!a@b> +hi\n[03 Sep 10:01] <bob!a@b> -+1\n" * 2
    [messages], _ = read_folder(save_logs({"a.log": log}))
    assert [row["text"] for row in messages] == ["hi", "+1"] * 2


@pytest.mark.parametrize(
    ("fault", "name"),
    [
        ("xchat.log", "#help.log.1"),
        ("xchat.log", "#help.log-20250904.gz"),
        ("bouncer.log", "#help/out"),
    ],
)
def test_other_clients_logs_are_found_in_a_folder(faults, write, tmp_path, fault, name):
    write(f"in/{name}", (faults / fault).read_text())
    write("in/build/out", "compiled 3 files\n")
    [dialogue], _ = read(tmp_path / "in")
    assert [(each.author, each.channel) for each in dialogue.details] == [
        (nick, "#help") for nick in ("odile", "bram", "odile", "bram", "odile")
    ]


@pytest.mark.parametrize("folders", [("#ubuntu-dev", "#ubuntu-testing"), ("qt-dev", "qt-testing")])
def test_a_channels_name_is_no_split(write, tmp_path, folders):
    for folder in folders:
        write(f"in/{folder}/2016-06-08.log", log_at("10:00"))
    assert Inputs(tmp_path / "in").named_splits == [None, None]


def test_the_date_in_a_log_wins_over_its_path(save_logs, read_folder):
    log = (
        "--- Log opened Wed Jun 08 09:00:00 2016\n10:00 < ann> one\n"
        "--- Day changed Sat Jun 11 2016\n00:05 < ann> two\n"
    )
    [messages], _ = read_folder(save_logs({"2020-01-01.log": log}))
    assert times(messages) == ["08 10:00", "11 00:05"]


@pytest.mark.parametrize(
    "name", ["2016/06/08/#a.txt", "#a/2016-06-08.log", "#a_20160608.log", "2016-06-08/net/#a.log"]
)
def test_the_path_gives_the_date(name, save_logs, read_folder):
    [messages], _ = read_folder(save_logs({name: log_at("10:00")}))
    assert times(messages) == ["08 10:00"]


def test_without_a_date_there_is_no_time_but_the_clock_runs(save_logs, read_folder):
    folder = save_logs({"2020-01-01/backup/logs/#a.txt": log_at("23:59", "00:01")})
    [messages], _ = read_folder(folder / "2020-01-01/backup/logs")
    assert [row["time"] for row in messages] == [None, None]
    assert messages[1]["minute"] - messages[0]["minute"] == 2


def test_only_consecutive_days_of_one_channel_run_on(save_logs, read_folder):
    runs = [
        ["2016/06/30/#a.txt.gz", "2016/07/01/#a.txt"],
        ["2016/07/01/#b.txt"],
        ["2016/07/03/#a.txt"],
        ["one.txt"],
        ["two.txt"],
    ]
    channels, _ = read_folder(save_logs({name: log_at("10:00") for run in runs for name in run}))
    assert sorted([each["source"] for each in run] for run in channels) == runs


def test_a_nick_that_was_given_up_is_free_for_another(save_logs, read_folder):
    log = log_at("10:00") + "[10:00] <ANN> hi\n=== ann is now known as bob\n" + log_at("10:01")
    [messages], _ = read_folder(save_logs({"a.txt": log}))
    first, shouting, newcomer = (row["sender"] for row in messages)
    assert first == shouting != newcomer


def test_what_xchat_says_itself_is_no_message(save_logs, read_folder):
    bodies = [
        "Python interface loaded",
        "*\tLooking up a.org",
        "*\t[bo] (~b@host): Bo",
        "<ann>\thi",
    ]
    log = "".join(f"Jun 08 10:00:00 {body}\n" for body in bodies)
    [messages], _ = read_folder(save_logs({"#help.log": log}))
    assert [each["text"] for each in messages] == ["hi"]


def test_irccloud_is_no_whatsapp(write):
    bodies = ["→ bo joined (b@h)", "⇐ cy quit (c@h)", "<ann> it broke", "— bo asks ann: how?"]
    log = "".join(f"[2024-03-01 10:00:00] {body}\n" for body in bodies)
    assert Inputs(write("#help.txt", log)).formats == {"irc"}
