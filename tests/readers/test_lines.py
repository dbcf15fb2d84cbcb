from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen.core.corpora import TWITTER, UBUNTU
from coarsen.joining.planning import read_dialogues
from coarsen.readers.formats import lines
from coarsen.readers.formats.ubuntu import turns_of
from coarsen.readers.inputs import Inputs
from coarsen.readers.source import MAX_RECORD
from tests.dialogues import unpack
from tests.readers.helpers import as_line, read, refusal, text_form, texts
from tests.reference.lines import parse


def test_ubuntu_speakers_alternate_at_turns(write):
    path = write("a.txt", "\nhi __eou__ anyone? __eou__ __eot__ yes __eou__ __eot__ ok __eou__")
    blank, dialogue = read(path)[0]
    assert (blank.texts, blank.record) == ([], 1)
    assert dialogue[:5] == (["hi", "anyone?", "yes", "ok"], [0, 0, 1, 0], [0, 0, 1, 2], "a.txt", 2)


def test_twitter_speakers_are_numbered_by_first_appearance(write):
    line = "<second_speaker> a </s> b </s> <minor_speaker> c </s> <second_speaker> d </s> </d>"
    inputs = Inputs(write("a.txt", f"\n{line}"))
    assert inputs.corpus is TWITTER
    assert unpack(read_dialogues(inputs))[1][:3] == (
        ["a", "b", "c", "d"],
        [0, 0, 1, 0],
        [0, 0, 1, 2],
    )


@pytest.mark.parametrize(
    ("line", "utterances", "written"),
    [
        ("no marker", ["no marker"], "no marker __eou__"),
        ("a __eot__ b", ["a", "b"], "a __eou__ __eot__ b __eou__"),
        ("a __eou__ __eou__ b __eou__", ["a", "", "b"], None),
        ("__eot__ a __eou__ __eot__ __eot__", ["a"], None),
        ("__eou__ a __eou__", ["", "a"], None),
        ("a__eou__ __eou__b __eou__", ["a__eou__ __eou__b"], None),
        ("use </s> or <first_speaker> __eou__", ["use </s> or <first_speaker>"], None),
        ("  a\t__eou__\t\t__eot__  ", ["a"], "a __eou__ __eot__"),
        ("<first_speaker> </s> </d>", [""], None),
        ("<first_speaker> a __eou__ b </s>", ["a __eou__ b"], None),
        ("<first_speaker> a </d>", ["a"], "<first_speaker> a </s> </d>"),
    ],
)
def test_markers_are_kept_as_they_stood(write, line, utterances, written):
    path = write("a.txt", line)
    assert texts(path) == [utterances]
    assert text_form(path) == [written or line]


@pytest.mark.parametrize(("corpus", "end"), [(UBUNTU, "__eou__"), (TWITTER, "</s>")])
@given(st.data())
def test_any_line_comes_back_with_only_missing_end_markers_added(corpus, end, data):
    vocabulary = [*corpus.markers, "a", "é", f"x{end}", f"{end}x", f"\\{end}"]
    words = data.draw(st.lists(st.sampled_from(vocabulary)))
    space = data.draw(st.sampled_from([" ", "  ", "\t", "\r", "\u2028", "\xa0"]))
    expected = []
    for word, following in zip(words, [*words[1:], corpus.markers[-1]], strict=False):
        lacks_end = word not in corpus.markers and following in set(corpus.markers) - {end}
        expected += [word, end] if lacks_end else [word]
    [dialogue] = unpack([lines.parse_lines([space.join(words) + "\n"], corpus)])
    assert as_line(dialogue, corpus).split() == expected
    assert len(dialogue.texts) == len(dialogue.speakers) == len(dialogue.turns)
    opens = expected[:1] == ["</s>"]
    closes = " ".join(expected).rpartition("</d> </s>")
    closes = closes[1] and set(closes[2].split()) <= set(corpus.markers) - {end}
    assert len(dialogue.texts) == expected.count(end) - opens - bool(closes)


def random_lines(corpus):
    random = Random(0)
    words = [*corpus.markers, *corpus.markers[-2:], "a", "é€", "<", "_", "\0"]
    spaces = [" "] * 6 + ["", "  ", "\t", "\x1f", "\x85", "\u2028", "\u3000", "\u200b"]
    return [
        "".join(random.choice(spaces) + word for word in random.choices(words, k=number % 8))
        for number in range(5000)
    ]


@pytest.mark.parametrize("corpus", [UBUNTU, TWITTER])
def test_a_batch_is_parsed_as_the_reference_parses_each_line(corpus):
    batch = random_lines(corpus)
    dialogues = unpack([lines.parse_lines(batch, corpus)])
    for line, found in zip(batch, dialogues, strict=True):
        assert (found.texts, found.gaps, found.speakers, found.turns) == parse(line, corpus)
    assert not len(lines.parse_lines([], corpus))


def test_a_cell_has_the_turns_of_a_line():
    for cell in random_lines(UBUNTU):
        said, _, speakers, _ = parse(cell, UBUNTU)
        rows = turns_of([cell, "next"])
        assert [row["text"] for row in rows] == [*(said or [""]), "next"]
        speakers = speakers or [0]
        assert ["ab".index(row["sender"]) for row in rows] == [*speakers, 1 - speakers[-1]]


def test_only_a_newline_ends_a_line(write):
    message = "a\rb\u2028c\fd\x85e\x1cf\0g"
    assert texts(write("a.txt", f"{message} __eou__\r\nh\r\n")) == [[message], ["h"]]


def test_a_file_of_carriage_returns_is_refused(write):
    assert "carriage returns" in refusal(write("a.txt", "a __eou__\rb __eou__\r"), skip_bad=True)


def test_byte_order_marks_go_even_from_joined_files(write):
    path = write("a.txt", "\ufeff<first_speaker> a </s>\n\ufeff<first_speaker> b </s>\n")
    assert texts(path) == [["a"], ["b"]]


def test_a_later_message_keeps_its_first_character(write):
    assert texts(write("a.txt", "\ufeffa\n\ufeffb\n")) == [["a"], ["\ufeffb"]]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "cp1251", "shift_jis"])
def test_named_encodings(write, encoding):
    path = write("a.txt", "привет __eou__\r\nмир __eou__\r\n".encode(encoding))
    assert texts(path, encoding=encoding) == [["привет"], ["мир"]]
    assert "not utf-8 text. Name its encoding with --encoding" in refusal(path)


def test_skipping_does_not_make_garbage_of_utf16(write):
    assert "utf-16" in refusal(write("a.txt", "привет\nпривет\n".encode("utf-16")), skip_bad=True)


def test_utf8_named_as_utf16_is_refused(write):
    assert "line 1: not utf-16" in refusal(write("a.txt", "hello __eou__\n"), encoding="utf-16")


def test_a_skipped_line_keeps_its_place(write):
    path = write("a.txt", b"a\ncaf\xe9\nc\n")
    assert f"{path}, line 2: not utf-8" in refusal(path)
    dialogues, report = read(path, skip_bad=True)
    assert [dialogue.texts for dialogue in dialogues] == [["a"], [], ["c"]]
    assert report.lines()[0] == "Left out bad records: 1"
    assert f"{path}, line 2" in report.lines()[1]


@pytest.mark.slow
@pytest.mark.parametrize("filler", ["x", " "])
def test_a_line_over_the_limit_is_one_bad_record(write, filler):
    path = write("a.txt", f"a\n{filler * (MAX_RECORD + 99)}y\nc\n")
    assert "line 2: the record is over the limit of 16,000,000" in refusal(path)
    assert texts(path, skip_bad=True) == [["a"], [], ["c"]]


@pytest.mark.parametrize(
    ("line", "named", "real"),
    [("a __eou__ __eot__", "twitter", "ubuntu"), ("<first_speaker> a </s>", "ubuntu", "twitter")],
)
def test_markers_that_contradict_the_corpus(write, line, named, real):
    assert f"--corpus {real}" in refusal(write("a.txt", line), corpus=named)


def test_lines_without_markers_fit_either_corpus(write):
    assert text_form(write("a.txt", "hello"), corpus="twitter") == ["hello </s>"]
