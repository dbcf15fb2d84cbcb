import os
import subprocess
import sys
from itertools import product

import pytest

from coarsen.annotation.lemmas import conjugate, infinitives, singulars
from coarsen.annotation.lexicon import load_lexicon
from coarsen.mining import usage
from coarsen.mining.misspellings import is_another_name, one_edit_from
from coarsen.mining.usage import Kind, Message, Usage
from coarsen.pipeline import driver

pytestmark = pytest.mark.slow

SENTENCES = [
    "I cancelled the {} yesterday",
    "they are cancelling my {} again",
    "you should cancel the {} today",
    "we bought a new {} for the house",
    "can I buy the {} in Apple Music ?",
    "I can't sign up with the {}",
    "hi Marisol , the {} is broken",
    "my firefox crashed with the {}",
    "my blorp \x1b[31m\u2028a\u202eb # c: d, e ; is on top of the {}",
]
ODD_ONES = [
    "they are cancelling my zorbatorn again",
    "we bought two zorbatrons today",
    "quuxly zorbatrin blargh",
    "you should cancle the ticket today",
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "support.txt"
    things = ["zorbatron", "Zorbatron", "zorbatron", "ticket", "gizmo5", "gizmo6"]
    lines = [sentence.format(thing) for sentence, thing in product(SENTENCES, things)]
    path.write_text("\n".join(lines + ODD_ONES), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def mined(run, corpus):
    run("lexicon", "mine", corpus, "-o", corpus.parent / "mined")
    return corpus.parent / "mined"


def forms_of(names, name):
    return {form for form in names if names[form] == name}


def test_verbs_come_with_their_conjugations_and_particles(mined):
    activities = load_lexicon(mined).activities
    assert forms_of(activities, "cancel") >= {"cancel", "cancels", "cancelled", "cancelling"}
    assert forms_of(activities, "buy") == {"buy", "buys", "buying", "bought"}
    assert activities["sign up"] == activities["signed up"] == "sign-up"
    assert not {"is", "are", "can", "should"} & activities.keys()


def test_names_are_proposed_but_not_people_or_everyday_words(mined):
    entities = load_lexicon(mined).entities
    assert entities["apple music"] == "apple_music"
    assert (entities["gizmo5"], entities["gizmo6"]) == ("gizmo5", "gizmo6")
    assert not {"marisol", "yesterday", "today", "again"} & entities.keys()
    assert "\nticket" in (mined / "entities-nouns.txt").read_text()


def test_a_misspelling_must_share_the_contexts_of_its_word(mined):
    lexicon = load_lexicon(mined)
    assert forms_of(lexicon.entities, "zorbatron") == {"zorbatron", "zorbatrons", "zorbatorn"}
    assert lexicon.activities["cancle"] == "cancel"


def test_each_proposal_has_a_count_and_a_harmless_example(run, mined):
    text = (mined / "entities.txt").read_text()
    assert "# 28 | i cancelled the zorbatron yesterday\n" in text
    assert "misspelt zorbatorn: 1 | they are cancelling my zorbatorn again\n" in text
    assert "# 6 | my blorp " in text
    assert all(path.read_text().replace("\n", "").isprintable() for path in mined.iterdir())
    run("lexicon", "check", mined)


def test_deleting_a_line_deletes_the_whole_entry(run, mined, tmp_path):
    lines = (mined / "entities.txt").read_text().splitlines()
    kept = [line for line in lines if not line.startswith("zorbatron")]
    (tmp_path / "entities.txt").write_text("\n".join(kept))
    extract = ("extract", "--scheme", "activity-entity", "-", "--workers", 1, "--lexicon")
    message = "a zorbatorn and a gizmo5"
    assert "zorbatron_entity gizmo5_entity" in run(*extract, mined, stdin=message).stdout
    assert "none_activity gizmo5_entity" in run(*extract, tmp_path, stdin=message).stdout


def test_an_extending_folder_holds_only_what_is_new(run, corpus, tmp_path):
    run("lexicon", "mine", corpus, "-o", tmp_path, "--extend")
    lexicon, builtin = load_lexicon(tmp_path), load_lexicon()
    assert lexicon.entities.items() > builtin.entities.items()
    assert lexicon.activities.items() >= builtin.activities.items()
    assert "\nfirefox" not in (tmp_path / "entities.txt").read_text()


def test_the_files_do_not_depend_on_hash_order(corpus, mined, tmp_path):
    command = [sys.executable, "-m", "coarsen", "lexicon", "mine", corpus, "-o", tmp_path]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "1"})
    for path in mined.iterdir():
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()


def test_an_existing_folder_is_never_written_over(run, corpus, tmp_path):
    (tmp_path / "entities.txt").write_text("mine")
    assert "left as it is" in run("lexicon", "mine", corpus, "-o", tmp_path, exit_code=1).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_too_little_text_is_explained(run, tmp_path):
    result = run("lexicon", "mine", "-", "-o", tmp_path / "new", stdin="hello", exit_code=1)
    assert "--min-count" in result.stderr
    assert not (tmp_path / "new").exists()


def message(words, root=None, author=None):
    return Message(root, author, words.split(), {Kind.WORD + word: 0 for word in words.split()})


def test_the_counts_keep_their_limit_and_their_commonest(monkeypatch):
    monkeypatch.setattr(usage, "_MOST_TERMS", 10)
    monkeypatch.setattr(usage, "_MOST_REMEMBERED", 10)
    words = Usage([message(f"common rare{n}", author=str(n))] for n in range(100)).words
    assert len(words) == len(words.examples) <= 10
    assert (words["common"], words.examples["common"]) == (100, "common rare0")


def test_a_word_counts_once_a_thread_however_many_chains_and_messages_hold_it():
    chains = [("a b", "1"), ("a c", "1"), ("a", "2"), ("a", None), ("a", None)]
    dialogues = [[message(words, root)] * 2 for words, root in chains]
    assert Usage([*dialogues, []]).words == {"a": 4, "b": 1, "c": 1}


def test_a_word_counts_once_an_author_unless_there_are_few():
    def words(customers):
        asked = (message("parcel", author=str(n % customers)) for n in range(30))
        return Usage([each, message("kindly", author="agent")] for each in asked).words

    assert words(customers=30) == {"parcel": 30, "kindly": 1}
    assert words(customers=1) == {"parcel": 30, "kindly": 30}


def test_one_endless_dialogue_counts_as_several_threads():
    assert Usage([[message("parcel")] * 250]).words == {"parcel": 3}


def test_workers_and_task_cuts_change_no_byte(run, corpus, mined, tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "TASK_CHARACTERS", 300)
    run("lexicon", "mine", corpus, "-o", tmp_path, "--workers", 2)
    for path in mined.iterdir():
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()


def test_a_slip_does_not_take_the_forms_of_its_verb(run, tmp_path):
    lines = [f"I {verb} the driver" for verb in ("changed", "am changing", "will chang")] * 4
    run("lexicon", "mine", "-", "-o", tmp_path, "--min-count", 5, stdin="\n".join(lines))
    assert set(load_lexicon(tmp_path).activities.values()) == {"change"}


def test_copies_nicknames_and_other_languages_are_not_counted(run, tmp_path):
    lines = [f"quuxly: I bought the zorbatron {n} from quuxly" for n in range(3)]
    lines += [f"eso es el problema con la tarjeta {n} que es nueva" for n in range(3)]
    lines += ["I sold the gizmo"] * 3
    run("lexicon", "mine", "-", "-o", tmp_path, "--dedup", "exact", stdin="\n".join(lines))
    lexicon = load_lexicon(tmp_path)
    assert {*lexicon.entities.values(), *lexicon.activities.values()} == {"zorbatron", "buy"}


@pytest.mark.parametrize(
    ("form", "stem"),
    [("tries", "try"), ("fixes", "fix"), ("used", "use"), ("stopping", "stop"), ("seeing", "see")],
)
def test_endings(form, stem):
    assert stem in infinitives(form)


def test_forms_that_a_corpus_lacks_are_spelt_by_rule():
    for forms in (
        "rebook rebooks rebooking rebooked",
        "unplug unplugs unplugging unplugged",
        "verify verifies verifying verified",
        "cache caches caching cached",
        "dye dyes dyeing dyed",
        "crash crashes crashing crashed",
        "reset resets resetting",
    ):
        assert set(conjugate(forms.split()[0])) == set(forms.split()[1:])


def test_what_is_no_ending_and_no_slip():
    assert "hop" not in infinitives("hoping")
    assert "fee" not in infinitives("feed")
    assert not list(singulars("access"))
    assert {"ubunut", "ubntu", "ubunto", "ubuntuu", "buuntu"} <= one_edit_from("ubuntu")
    assert is_another_name("kubuntu", "ubuntu") and is_another_name("ubuntux", "ubuntu")


def test_customer_support_on_twitter(run, data, tmp_path):
    tweets = data / "formats" / "twcs-pandas.csv"
    run("lexicon", "mine", tweets, "-o", tmp_path)
    run("lexicon", "check", tmp_path)
    lexicon = load_lexicon(tmp_path)
    assert {"iphone", "spotify", "xbox one", "flight"} <= lexicon.entities.keys()
    assert {"refunded", "cancelling", "paid", "checked in"} <= lexicon.activities.keys()
    assert not {"time", "people", "thanks", "dm", "<url>"} & lexicon.entities.keys()
    assert {"phone", "order", "delivery", "package", "ticket", "password"} <= {*lexicon.entities}
    assert not {"mince", "mince pie", "thankenstein", "kuwait"} & lexicon.entities.keys()
    assert not {"don", "know", "is", "es"} & lexicon.activities.keys()
