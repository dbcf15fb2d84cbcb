"""Subtitles, lines of `Name: text`, and ParlAI's exchanges."""

import pytest

from tests.readers.helpers import column, read, refusal, texts


def cues(*bodies, header="WEBVTT\n\nNOTE a comment\n\n"):
    timed = (f"{n}\n00:00:0{n},000 --> 00:00:09,000\n{body}\n\n" for n, body in enumerate(bodies))
    return header + "".join(timed)


def spoken(path):
    [dialogue], _ = read(path)
    return [(each.author or each.speaker, each.text) for each in dialogue.details]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            cues("<v.loud Ann Lee>a &amp;\n<i>b</i></v>", "[door]", "more", "<v Bo>c</v> <v Cy>d"),
            [("Ann Lee", "a & b"), ("Ann Lee", "more"), ("Bo", "c"), ("Cy", "d")],
        ),
        (
            cues("Ann Lee: hello", "there", "Bo: hi\nCy: yo", header=""),
            [("Ann Lee", "hello"), ("Ann Lee", "there"), ("Bo", "hi"), ("Cy", "yo")],
        ),
        (
            cues("{\\an8}If you go,", "I go.", "- Why?\n- So.", "♪ ♪", header=""),
            [(0, "If you go,"), (0, "I go."), (1, "Why?"), (0, "So.")],
        ),
        (
            'WEBVTT\n\n1 "Ann Lee" (123)\n00:00:01.000 --> 00:00:02.000\nhi\n',
            [("Ann Lee", "hi")],
        ),
        ("WEBVTT\n\n0:0:1.5 --> 0:0:2.0\n<v Ann>hi</v>\n", [("Ann", "hi")]),
        (cues("(Ann)\na", "(Bo)\nb", "(Ann)\nc"), [("Ann", "a"), ("Bo", "b"), ("Ann", "c")]),
        (
            cues("ann's iPad | ACME: a", "Bo Ray (he/him): b"),
            [("ann's iPad | ACME", "a"), ("Bo Ray", "b")],
        ),
        (
            cues("&gt;&gt; One.", "Two.", "&gt;&gt; Three."),
            [(0, "One."), (0, "Two."), (1, "Three.")],
        ),
        (
            cues(" \nso<00:00:00.5><c> we</c>", "so we\n ", "so we\ngo<00:00:02.5><c> on</c>"),
            [(0, "so we"), (0, "go on")],
        ),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_subtitles(write, content, expected, newline):
    assert spoken(write("a.txt", content.replace("\n", newline))) == expected


def test_subtitles_are_data_in_a_folder_and_a_broken_cue_is_named(write, tmp_path, faults):
    write("in/a.srt", (faults / "talk.srt").read_text())
    assert texts(tmp_path / "in") == [["hello there", "hi Ann"]]
    assert "line 9: the cue has no line of times" in refusal(write("b.vtt", cues("hi") + "2\nyo\n"))


@pytest.mark.parametrize(
    "line",
    ["{}: {}\n", "{}: {}\n\n", "[00:01:05] {}: {}\n", "{} (01:05): {}\n", "**{}:** {}\n",
     "00:01:05\t{}:\t{}\n", "{}  1:05\n{}\n\n", "{}:\n{}\n\n", "[{}] 10:01:05\n{}\n\n",
     "10:01:05 From {} to Everyone:\n\t{}\n", "10:01:05\t From  {} : {}\n"],
)  # fmt: skip
def test_each_way_to_name_a_speaker(write, line):
    turns = [("Ann van Dijk", "hi"), ("Speaker 2", "so: yes"), ("Lee, Bo", "bye")] * 2
    assert spoken(write("a.txt", "".join(line.format(*turn) for turn in turns))) == turns


def test_titles_and_directions_go_and_other_lines_go_on(write):
    content = (
        "Interview\nDate: May\n\nQ: why?\nA: one\nNote: two\n\nthree\n[laughs]\nQ: ok\nA: yes\n"
    )
    assert texts(write("a.txt", content)) == [["why?", "one\nNote: two\n\nthree", "ok", "yes"]]


def test_blank_lines_between_dialogues_and_roles(write):
    content = "User: list\nAssistant: these\nPython: a snake\n\nUser: hi\nAssistant: yo\n"
    dialogues, _ = read(write("a.txt", content))
    assert [each.texts for each in dialogues] == [["list", "these\nPython: a snake"], ["hi", "yo"]]
    assert column(dialogues, "role") == [["user", "assistant"]] * 2


def test_a_programs_log_in_a_folder_is_no_transcript(write, tmp_path):
    write("in/a.txt", "hi __eou__\n")
    write("in/run.log", "Worker: up\nServer: up\n" * 3)
    assert texts(tmp_path / "in") == [["hi"]]


def test_parlai(write, faults):
    content = (faults / "parlai.txt").read_text() + "text:a\\nb\tlabels:c|d\tepisode_done:True\n"
    assert texts(write("a.txt", content)) == [
        ["my parcel is late", "which order?", "the blue one", "it comes today"],
        ["a\nb", "c"],
    ]


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (cues("a\n" * 1001), "line 6: the cue"),
        (cues(*["a" * 3000] * 3), "line 1: the record"),
        ("Ann: hi\nBob: yo\nAnn: so\n" + "and on\n" * 2000, "line 1: the record"),
    ],
    ids=["cue", "subtitles", "transcript"],
)
def test_limits(write, monkeypatch, content, place):
    for module in ("formats.subtitles", "formats.transcript", "dialogues"):
        monkeypatch.setattr(f"coarsen.readers.{module}.MAX_RECORD", 5000)
    path = write("a.txt", content)
    named = {} if content.startswith("WEBVTT") else {"format": "transcript"}
    assert f"{place} is over the limit" in refusal(path, **named)


def test_an_agent_may_hand_over_to_a_colleague(write):
    content = "Visitor: hi\nAgent: wait\n" * 3 + "*** Ann joined ***\nAnn: yes?\nAnn: hello?\n"
    [dialogue], _ = read(write("a.txt", content))
    assert [(each.role or each.author, each.text) for each in dialogue.details[-3:]] == [
        ("assistant", "wait"),
        ("Ann", "yes?"),
        ("Ann", "hello?"),
    ]


def test_what_a_meetings_program_adds_is_nobodys_word(write):
    content = "Ann: hi\n\nBo: yo\n\n00:05:00\n\nAnn: so\n\nBo: ok\n\nAnn stopped transcription\n"
    assert texts(write("a.txt", content)) == [["hi", "yo", "so", "ok"]]


@pytest.mark.parametrize("names", [("You said:", "ChatGPT said:"), ("## User", "## Assistant")])
def test_a_chat_copied_from_a_page(write, names):
    dialogues, _ = read(write("a.txt", "{}\nhi\n{}\nOne.\nTip: two\n".format(*names)))
    assert dialogues[0].texts == ["hi", "One.\nTip: two"]
    assert column(dialogues, "role") == [["user", "assistant"]]
