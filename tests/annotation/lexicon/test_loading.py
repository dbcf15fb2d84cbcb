from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coarsen.annotation.lexicon import load_lexicon, stop_words
from coarsen.annotation.lexicon.folder import format_entry, parse_line
from coarsen.core.errors import CoarsenError

EXTENDS = 'extends = "builtin"\n'


def test_a_stored_lexicon_of_format_1_still_opens():
    lexicon, builtin = (
        load_lexicon(Path(__file__).parents[2] / "released/lexicon-1"),
        load_lexicon(),
    )
    assert dict(lexicon.entities.items() - builtin.entities.items()) == {
        **dict.fromkeys(["zephyr air", "zephyrair", "#zephyr", "a,b"], "zephyr_air"),
        **dict.fromkeys(["wombat", "womabt"], "wombat"),
        "f#": "f#",
        "sky lounge": "lounge",
    }
    assert dict(lexicon.activities.items() - builtin.activities.items()) == dict.fromkeys(
        ["rebook", "rebooks", "rebooked", "book again"], "rebook"
    )
    assert "firefox" not in lexicon.entities.values()
    assert lexicon.commands - builtin.commands == {"zephyrctl"}
    assert lexicon.ambiguous_commands - builtin.ambiguous_commands == {"board"}


def test_one_list_is_enough_and_inherits_nothing(write_lexicon):
    lexicon = load_lexicon(write_lexicon(entities="Kindle: kindles, Kindle Fire"))
    assert lexicon.entities == dict.fromkeys(["kindle", "kindles", "kindle fire"], "kindle")
    assert (lexicon.activities, lexicon.commands, lexicon.rules) == ({}, set(), "default")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffecho: echo dot\r\nkindle: kindles\r\n",
        "echo: echo dot\rkindle: kindles\r",
        "\n  kindle :\tkindles,  # e-reader\n\necho:  echo\u00a0dot,,\n",
    ],
)
def test_the_way_a_file_is_typed_and_saved_does_not_matter(write_lexicon, text):
    clean = write_lexicon("clean", entities="echo: echo dot\nkindle: kindles\n")
    assert load_lexicon(write_lexicon(entities=text)).digest == load_lexicon(clean).digest


def test_a_decomposed_accent_is_the_same_letter(write_lexicon):
    assert load_lexicon(write_lexicon(entities="cafe\u0301")).entities == {"caf\xe9": "caf\xe9"}


def test_the_digest_follows_the_content_and_the_rules(write_lexicon):
    folders = [
        write_lexicon("a", entities="echo"),
        write_lexicon("b", entities="echo: dot"),
        write_lexicon("c", activities="echo"),
        write_lexicon("d", entities="echo", toml='rules = "2016"'),
    ]
    assert len({load_lexicon(folder).digest for folder in folders}) == 4


def test_an_extending_folder_wins_and_removes(write_lexicon):
    builtin = load_lexicon()
    folder = write_lexicon(
        toml=EXTENDS,
        entities="browser: firefox\n!ubuntu",
        activities="install: !installing\n!login",
        commands="!grep\nfind",
        ambiguous_commands="sudo",
    )
    lexicon = load_lexicon(folder)
    assert lexicon.entities["firefox"] == "browser"
    assert set(builtin.entities.values()) - set(lexicon.entities.values()) <= {"ubuntu", "firefox"}
    assert "ubuntu" not in lexicon.entities.values()
    logins = {form for form, name in builtin.activities.items() if name == "log-in"}
    assert builtin.activities.keys() - lexicon.activities.keys() == {
        "installing",
        "log in",
        *logins,
    }
    sure = lexicon.commands - lexicon.ambiguous_commands
    assert sure ^ (builtin.commands - builtin.ambiguous_commands) == {"grep", "find", "sudo"}


@pytest.mark.parametrize(
    ("kind", "line", "cause"),
    [
        ("entities", ": kindles", "name before the colon is missing"),
        ("entities", "kindle, kindles", "a colon and a space"),
        ("entities", "kindle:kindles,kindel", "a colon and a space"),
        ("entities", "kindle: kindles echo: dot", "two names"),
        ("entities", "kindle: kindles; kindel", "commas"),
        ("entities", "kindle: kindle fire hd", "over two words"),
        ("entities", "kindle\tkindles\tkindel", "over two words"),
        ("entities", "- kindle", "bullet"),
        ("entities", 'kindle: "kindle fire"', "quotes"),
        ("entities", "kin\u200bdle", "U\\+200B"),
        ("entities", "kindle: !", "must be followed"),
        ("entities", "!kindle: kindles", "takes no forms"),
        ("entities", "!kindle", "nothing to remove"),
        ("activities", "None", "no activity"),
        ("commands", "git push", "one word"),
    ],
)
def test_a_malformed_line_is_named(write_lexicon, kind, line, cause):
    with pytest.raises(CoarsenError, match=f"{kind}.txt:3: .*{cause}"):
        load_lexicon(write_lexicon(**{kind: f"# comment\nfine\n{line}\n"}))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"toml": "format = 1"}, "holds no word list"),
        ({"entities": "ok\ncafé".encode("cp1252")}, "entities.txt:2: this is not UTF-8"),
        ({"entities": "ok".encode("utf-16-le")}, "entities.txt:1: .*as UTF-8"),
        ({"entities": "", "toml": "novel = 1\nformat = 2"}, "toml:2: .*format 2.*Upgrade"),
        ({"entities": "", "toml": "\nextends = builtin"}, "toml:2: Invalid value"),
        ({"entities": "", "toml": 'extend = "builtin"'}, "toml:1: extend = 'builtin' is not"),
        ({"entities": "", "toml": 'rules = "2017"'}, "toml:1: rules = '2017' is not"),
    ],
)
def test_a_bad_folder_is_refused(write_lexicon, texts, message):
    with pytest.raises(CoarsenError, match=message):
        load_lexicon(write_lexicon(**texts))


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(CoarsenError, match="no such folder"):
        load_lexicon(tmp_path / "absent")


odd_words = st.text('aB#:,;!\\"*-_é', min_size=1, max_size=5)


@given(odd_words, st.sets(odd_words, max_size=4), st.booleans())
def test_any_word_survives_being_written(name, forms, name_is_form):
    forms = sorted(forms - {name})
    entry = parse_line(format_entry(name, forms, name_is_form=name_is_form), Path(), 1)
    assert (entry.name, entry.forms, entry.removes_name) == (name, forms, False)
    assert entry.removals == ([] if name_is_form else [name])


def test_stop_words_hold_punctuation_and_no_comment():
    assert {"another", ",", "!"} <= stop_words("ubuntu") | stop_words("twitter")
    assert not any(" " in word for word in stop_words("ubuntu"))
