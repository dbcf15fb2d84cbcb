import pytest

import coarsen
from benchmarks.nicknames import measure
from coarsen.annotation.annotator import Annotator
from coarsen.annotation.tokenizers import tokenizer
from coarsen.core.settings import Settings
from tests.dialogues import batch_of

ANNOTATORS = {name: Annotator(Settings(corpus=name)) for name in ("ubuntu", "chat")}


def dialogue(texts, authors=None):
    return list(zip(authors or [None] * len(texts), texts, strict=True))


def hidden(*dialogues, corpus="ubuntu"):
    """The words that the schemes do not see."""
    annotator, dialogues = ANNOTATORS[corpus], batch_of(*dialogues)
    annotation = annotator.annotate_dialogues(dialogues)
    tokens = annotation.tokens
    seen = annotator.nicknames.hide(tokens, annotation.tags, dialogues)
    return " ".join(tokens.table.words[tokens.ids[seen.ids != tokens.ids]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("zorblat: try gparted", "zorblat"),
        ("Zorblat_, the driver is fine", "Zorblat_"),
        ("zorblat what did you try?", "zorblat"),
        ("[zorb]|away: reboot", "zorb"),
        ("goldfish: reboot", "goldfish"),
        ("thanks zorblat", "zorblat"),
        ("ask @zorblat", "zorblat"),
        ("!paste | zorblat", "zorblat"),
        ("ubuntu: did you install ubuntu?", "ubuntu"),
        ("question: how do I reboot?", ""),
        ("warning: low memory", ""),
        ("bash: zorblat: command not found", ""),
        ("firefox, chromium and vlc", ""),
        ("xorg.conf: what is it?", ""),
        ("`zorblat`, then reboot", ""),
        ("cat log | zorblat", ""),
        ("zorblat crashed", ""),
        ("thanks ubuntu", ""),
    ],
)
def test_by_the_form_of_a_message(text, expected):
    assert hidden(dialogue([text])) == expected


def test_a_called_name_is_a_nickname_all_through_its_own_dialogue():
    called = dialogue(["as ZORBLAT said", "", "zorblat: yes", "the zorblat script"])
    assert hidden(called, dialogue(["zorblat crashed"])) == "ZORBLAT zorblat"


def test_outside_irc_an_opening_word_is_seldom_a_name():
    texts = ["Sashimi, please", "Invoice: 42", "zorblat: see you", "hi Marisol"]
    assert hidden(dialogue(texts), corpus="chat") == "zorblat Marisol"


@pytest.mark.parametrize(
    ("author", "text", "expected"),
    [
        ("Zorblat_", "zorblat wrote the driver", "zorblat"),
        ("Marisol Quux", "ask Marisol Quux", "Marisol Quux"),
        ("zorb|away", "zorb|away: it went away", "zorb away"),
        ("zorblat", "zorb: reboot", "zorb"),
        ("zorblat", "quuxd: segfault", ""),
        ("goldfish", "goldfish has a goldfish", "goldfish"),
        ("mouse", "mouse: unplug it and see if mouse support works, mouse", "mouse mouse"),
        ("ubuntu", "thanks ubuntu", "ubuntu"),
        ("ubuntu", "ubuntu crashed, so I reinstalled ubuntu", ""),
        ("customer", "customer service never called", ""),
    ],
)
def test_by_the_authors(author, text, expected):
    assert hidden(dialogue(["hello", text], [author, "me2"])) == expected


def test_an_addressee_who_never_speaks_counts():
    said = [("me2", "zorblat: hello", {"addressee": "zorblat"}), ("me2", "I think zorblat left")]
    assert hidden(said) == "zorblat"


def test_no_built_in_scheme_gives_a_nickname_but_the_words_keep_it():
    def everything(utterance):
        return [(token, [at]) for at, token in enumerate(utterance.tokens)]

    schemes = ["noun", "activity-entity", "keywords", everything]
    [utterance] = coarsen.annotate(["ubuntu: you can install firefox"], scheme=schemes)
    assert utterance.coarse.pop("everything")[0] == utterance.tokens[0] == "ubuntu"
    for scheme, sequence in utterance.coarse.items():
        assert "firefox" in str(sequence) and [0] not in utterance.sources[scheme]


def test_the_2016_rules_see_every_word(tmp_path):
    (tmp_path / "lexicon.toml").write_text('rules = "2016"')
    (tmp_path / "entities.txt").write_text("ubuntu")
    [utterance] = coarsen.annotate(["ubuntu: you can try"], lexicon=tmp_path)
    assert "ubuntu_entity" in utterance.coarse["activity-entity"]


def test_emptying_the_tokenizers_cache_changes_nothing(monkeypatch):
    monkeypatch.setattr(tokenizer, "MOST_CACHED_STRINGS", 5)
    for name in ("zorblat", "quux", "zorblat"):
        assert hidden(dialogue(["hello", f"so {name} wrote the driver"], [name, "me2"])) == name


def test_the_share_in_real_conversations(data):
    counts = measure(data / "irc/dev")
    before = counts["noun", "not hidden"]
    assert before["nicknames"] > 0.1 * before["all"]
    for kind, most in (("with authors", 0.003), ("by form alone", 0.015)):
        after = counts["noun", kind]
        assert max(after["nicknames"], after["lost"]) < most * after["all"]
