"""A placeholder stands for a thing, so it must never give a tense."""

import pytest

import coarsen

FRAMES = ["{} hello", "{0} {0} why not", "ok {} please", "i {} my disk", "thanks {}", "{}"]


def tags_of(tmp_path, word, **options):
    (path := tmp_path / "a.txt").write_text("".join(f"{f.format(word)} __eou__\n" for f in FRAMES))
    return [[w.rpartition("/")[2] for w in line.split()] for line in coarsen.tag(path, **options)]


@pytest.mark.parametrize(
    ("word", "options", "known"),
    [
        ("@ann_lee", {"mask": "names"}, "<at>"),
        ("ann@example.org", {"mask": "emails"}, "<url>"),
        ("91.189.88.31", {"mask": "ips"}, "<url>"),
        ("+44 20 7946 0018", {"mask": "phones"}, "<number>"),
        ("[EMAIL]", {"protect": r"\[[A-Z]+\]"}, "**unknown**"),
        ("{{first name}}", {"protect": r"\{\{.*?\}\}"}, "**unknown**"),
        ("<unk>", {}, "**unknown**"),
        ("[UNK]", {}, "**unknown**"),
        ("ext4", {"protect": r"ext\d"}, "ext4"),
    ],
)
def test_a_placeholder_is_tagged_like_its_kind(tmp_path, word, options, known):
    assert tags_of(tmp_path, word, **options) == tags_of(tmp_path, known, tokenizer="none")
