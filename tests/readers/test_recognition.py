"""A text file is one dialogue a line, or it is refused with a flag that reads it."""
# ruff: noqa: E501

import re
import shlex

import pytest

from tests.readers.helpers import as_jsonl, chat, read, refusal, texts


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("1\tmy wifi is down\twhich card\n", ["my wifi is down", "which card"]),
        ("1\thi __eou__ __eot__\tyo __eou__\n", ["hi", "yo"]),
        (as_jsonl(chat("hi", "yo")), ["hi", "yo"]),
        ('{"room": 1, "body": "hi"}\n{"room": 1, "body": "yo"}\n', ["hi", "yo"]),
        ("ticket,speaker,text\n1,ann,hi\n1,bob,yo\n", ["hi", "yo"]),
        (
            "time,user,text\n2024-01-01 10:00,ann,is it down?\n2024-01-01 10:01,bob,ann: yes\n",
            ["is it down?", "ann: yes"],
        ),
        ("<ann> is it down?\n<bob> ann: yes\n", ["is it down?", "ann: yes"]),
        ("[0:00:01] ann: hi\n[0:00:02] bob: yo\n", ["hi", "yo"]),
        ("hi\nhello\n\n" * 3, ["hi", "hello"]),
        ("hi __eou__ hello __eou__ bye __eou__\n" * 3, ["hi", "hello", "bye"]),
    ],
)
def test_the_flags_of_a_refusal_read_the_file(write, content, first):
    path = write("a.txt", content)
    advice = re.search(r"--.*(?=\. To read it as lines anyway)", refusal(path))[0]
    words = shlex.split(advice)
    values = [word for word in words if not word.startswith("--")]
    options = {"format": values[0]} if words[0] == "--format" else {"field": values}
    assert texts(path, disentangle="--disentangle" in words, **options)[0] == first


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('["hi", "yo"]\n', "JSON"),
        ("<!DOCTYPE html>\n", "a web page"),
        ("10:01 | ann | hi\n10:02 | bob | yo\n", "a log of an unknown kind"),
        ("[03 Sep 10:01] ann | hi\n[03 Sep 10:02] bob | yo\n", "a log of an unknown kind"),
        ("ann (10:01 AM)\nhi\nbob (10:02 AM)\nyo\ncy (10:03 AM)\nso\n", "a log of an unknown kind"),
        ("1 your persona: i swim.\n2 hi\thello\n", "ParlAI"),
        ("From: a@b.org\nTo: c@d.org\nSubject: hi\n\nhello\n", "a single mail"),
        ("=" * 62 + "\nGuild: Ours\nChannel: general\n", "DiscordChatExporter"),
    ],
)
def test_what_cannot_be_read_is_named_and_lines_insists(write, content, cause):
    path = write("a.txt", content)
    assert cause in refusal(path)
    assert len(texts(path, format="lines")) == content.count("\n")


@pytest.mark.parametrize(
    "content",
    [
        "hi\tthere\nyo\nok\n",
        "at 10:15, then\n[sic] no\n{ maybe\n",
        "10:30 works for me\n",
        "<at> thanks\n<url> see this\n",
        "double spaced\n\n" * 6,
        "ann: try this\nbob: which card?\ncy: reboot\nit works\n",
        "Error: no such file\nWarning: low disk\nError: again\n",
        "ann: hi __eou__\nbob: yo __eou__\n" * 3,
        "hi __eou__ __eot__ yo\nok __eou__\n\n" * 3,
        "one __eou__ two __eou__ three __eou__ __eot__\n" * 3,
        "a response __eou__ in two parts __eou__\n" * 3,
    ],
)
def test_ordinary_text_is_read_as_lines(write, content):
    dialogues, report = read(write("a.txt", content))
    assert (len(dialogues), report.notes) == (content.count("\n"), [])


def test_skip_bad_passes_over_a_misfit_in_a_folder(write, tmp_path):
    write("in/a.txt", "hi\tyo\n")
    write("in/b.txt", "hello __eou__\n")
    assert "a.txt is not one dialogue a line" in refusal(tmp_path / "in")
    dialogues, report = read(tmp_path / "in", skip_bad=True)
    assert [each.texts for each in dialogues] == [["hello"]]
    assert report.left_out["whole files of no known format"] == 1


@pytest.mark.parametrize(
    "content",
    [
        '{"messages": [\n{"role": "user", "content": "hi"},\n{"role": "assistant", "content": "yo"}]}',
        '{"messages": [\n{"role": "user", "content": "hi"}\n,{"role": "assistant", "content": "yo"}\n]}',
        '{"id": 1,\n"messages": [{"role": "user", "content": "hi"}, {"role": "ai", "content": "yo"}]}',
    ],
)  # fmt: skip
def test_json_whose_first_line_is_open_is_json(write, content):
    assert texts(write("a.json", content)) == [["hi", "yo"]]


def test_a_torn_first_line_among_json_lines_is_one_bad_record(write):
    path = write("a.jsonl", '{"messages": [\n' + as_jsonl(chat("hi"), chat("yo")))
    assert texts(path, skip_bad=True) == [["hi"], ["yo"]]


def test_an_unknown_exchange_and_an_office_document_get_advice_that_fits(write):
    path = write("a.jsonl", as_jsonl({"problem": "1+1?", "solution": "2"}))
    assert "--field prompt=problem --field reply=solution" in refusal(path)
    assert "an office document" in refusal(write("a.rtf", "hello\n"))
    assert "YAML" in refusal(write("a.yml", "Conversations:\nA: hi\nB: yo\n"))
    assert "role=author_role" in refusal(write("a.csv", "ticket,author_role,body\n1,agent,hi\n"))
