import json
from html.parser import HTMLParser

import pytest

from coarsen.analysis import report
from coarsen.analysis.connection import connect


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.charts, self.texts = set(), set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        self.charts += [value for name, value in attrs if name == "aria-label"]

    def handle_data(self, data):
        self.texts += filter(None, [data.strip()])


@pytest.fixture
def page(run, tmp_path):
    def page(folder):
        assert not run("stats", folder, "--html", tmp_path / "report.html").stdout
        return Page((tmp_path / "report.html").read_text(encoding="utf-8"))

    return page


LENGTHS = [
    "Tokens per utterance",
    "Tokens per dialogue",
    "Utterances per dialogue",
    "Turns per dialogue",
]


def test_the_ubuntu_page_has_every_chart_and_needs_no_other_file(page, built):
    found = page(built / "ubuntu")
    coarse = ["Top activities", "Top entities", "Top nouns", "Tense mix"]
    follows = "Which activity follows which"
    assert found.charts == [*coarse, follows, *LENGTHS, "Vocabulary coverage"]
    assert not {"script", "link", "img"} & found.tags
    assert not {"src", "href"} & found.attributes


def test_the_twitter_page_has_no_activities(page, built):
    assert page(built / "twitter").charts == [
        "Top nouns",
        "Tense mix",
        *LENGTHS,
        "Vocabulary coverage",
    ]


def test_a_page_with_next_to_nothing_to_draw(page, build_lines, small):
    assert "None in this data set." in page(build_lines(train=["hi"])).texts
    untrained = build_lines(test=["install grub"], options={"vocab_from": small})
    assert "Too few training words to draw." in page(untrained).texts


def test_coarse_tokens_are_marked_on_their_words(page, build_lines):
    texts = " | ".join(page(build_lines(train=["please log in firefox"])).texts)
    marked = "please | log | in | login_activity | firefox | firefox | firefox_entity"
    assert f"{marked} | speaker 0 · no_tenses · no_cmd" in texts


def test_corpus_text_stays_text(page, build_lines):
    words = ["<script>alert(1)</script>", '"><img/src=x/onerror=y>', "&amp;", "{{7*7}}", "<!--"]
    found = page(build_lines(train=[" ".join([*words, "a\u202eb"])]))
    assert {*words, r"a\u202eb"} <= set(found.texts)
    assert not {"script", "img"} & found.tags


def test_a_long_dialogue_is_cut_and_says_so(page, build_lines):
    assert "and 22 more" in page(build_lines(train=["hi __eou__ " * 30])).texts


def test_the_same_data_set_gives_the_same_page_with_json_beside_it(run, built, tmp_path):
    run("stats", built / "ubuntu", "--html", tmp_path / "a.html")
    result = run("stats", built / "ubuntu", "--html", tmp_path / "b.html", "--json")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()
    assert json.loads(result.stdout)["total"]["dialogues"] == 60


def test_a_failure_keeps_the_old_page(run, tmp_path):
    (tmp_path / "old.html").write_text("old")
    run("stats", tmp_path / "absent", "--html", tmp_path / "old.html", exit_code=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_successions_count_each_pair_of_turns_once(page, build_lines):
    folder = build_lines(
        train=[
            "install __eou__ install __eou__ __eot__ delete __eou__ install __eou__ __eot__",
            "install __eou__ __eot__ delete __eou__ __eot__ hi __eou__ __eot__ delete __eou__",
        ]
    )
    texts = page(folder).texts
    assert "install_activity, then install_activity: 1" in texts
    assert "install_activity, then delete_activity: 2" in texts
    assert "delete_activity, then delete_activity: 0" in texts


def test_coverage_runs_past_the_cut_off(build_lines):
    folder = build_lines(train=["a a a a a b b c"], test=["d"], options={"max_words": 1})
    assert report.measure_coverage(connect(folder)) == [(1, 5 / 8), (2, 7 / 8), (3, 1)]
