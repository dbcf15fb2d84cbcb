"""Who speaks in a log: not a host mask, and not the bot that relays another network."""

import pytest

from coarsen.readers.formats.irc import Bridges
from coarsen.readers.formats.log_lines import parse


def read(*bodies):
    lines = [(number, parse(f"[10:0{number}] {body}")) for number, body in enumerate(bodies)]
    return [(said.nick, said.text) for _, (_, said) in Bridges().unwrap(iter(lines))]


def test_a_host_mask_is_no_part_of_a_nick():
    said = read("<ann!n=ann@gw.example.net> hi", "<@bo!~b@2001:db8::1> yes", "* cy!c@host waves")
    assert said == [("ann", "hi"), ("bo", "yes"), ("cy", "waves")]


@pytest.mark.parametrize(
    "opening", ["<ann lee>", "[discord] <ann lee>", "<\x0304a\u200bnn lee\x03>", "[ann lee]"]
)
def test_a_bridges_people_speak_for_themselves(opening):
    said = read(f"<relaybot> {opening} it drops", "<relaybot> reconnected", "<bo> which card?")
    assert said == [("ann lee", "it drops"), ("relaybot", "reconnected"), ("bo", "which card?")]


def test_a_bridge_is_known_also_by_what_it_does():
    assert read("<zx> <ann> it drops", "<bo> ann: which card?")[0] == ("ann", "it drops")
    said = read("<zx> <ann> it drops", "<zx> <cy> here too", "<zx> <ann> again")
    assert [nick for nick, _ in said] == ["ann", "cy", "ann"]


@pytest.mark.parametrize(
    "bodies",
    [
        ["<bo> <ann> it drops", "<ann> yes", "<cy> ann: which card?"],
        ["<bo> <ann> it drops", "<bo> she said that", "<cy> ann: which card?"],
        ["<bo> <unreadable> one", "<bo> <unreadable> two", "<bo> <unreadable> three"],
    ],
)
def test_one_who_quotes_is_no_bridge(bodies):
    assert read(*bodies)[0][0] == "bo"


@pytest.mark.parametrize(
    "event",
    [
        "-!- qzork [~q@host] has joined #help",
        "*** Quits: qzork (~q@host) (Ping timeout)",
        "-!- qzork is now known as qzork_away",
    ],
)
def test_a_nick_that_only_comes_or_goes_is_masked(run, save_logs, event):
    logs = save_logs({"a.log": f"10:00 {event}\n10:01 <bo> maybe qzork knows\n10:01 <cy> bo: no\n"})
    printed = run("tokenize", logs, "--mask", "names", "--min-turns", 1).stdout
    assert "maybe <name> knows" in printed
