import os
import subprocess
import sys
from itertools import product

import pytest

from coarsen.annotation.inflection import infinitives, singulars
from coarsen.annotation.lexicon import load_lexicon
from coarsen.core.dialogue import Dialogue
from coarsen.mining.english import English
from coarsen.mining.misspellings import is_another_name, one_edit_from
from coarsen.mining.usage import Tally, _without_repeats

SENTENCES = [
    "I cancelled the {} yesterday",
    "they are cancelling my {} again",
    "you should cancel the {} today",
    "we bought a new {} for the house",
    "can I buy the {} in Apple Music ?",
    "I can't sign up with the {}",
    "hi Marisol , the {} is broken",
    "my firefox crashed with the {}",
    "my blorp \x1b[31m\u2028a\u202eb # c: d, e ; the {}",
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


def test_a_tally_keeps_its_limit_and_its_commonest():
    tally = Tally(limit=10)
    for number in range(100):
        tally.add("common", ["a", "common", "word"], 1)
        tally.add(f"rare{number}", ["rare"])
    assert len(tally) == len(tally.examples) <= 10
    assert (tally["common"], tally.examples["common"]) == (100, "a common word")


def test_a_tweet_counts_once_however_many_chains_hold_it():
    chains = [("ab", "1"), ("ac", "1"), ("a", "2"), ("a", None), ("a", None)]
    dialogues = (Dialogue(list(texts), [], [], "", 1, root) for texts, root in chains)
    assert ["".join(each.texts) for each in _without_repeats(dialogues)] == ["ab", *"caaa"]


@pytest.mark.parametrize(
    ("form", "stem"),
    [("tries", "try"), ("fixes", "fix"), ("used", "use"), ("stopping", "stop"), ("seeing", "see")],
)
def test_endings(form, stem):
    assert stem in infinitives(form)


def test_forms_that_a_corpus_lacks_are_spelt_by_rule():
    english = English()
    for forms in (
        "rebook rebooks rebooking rebooked",
        "unplug unplugs unplugging unplugged",
        "verify verifies verifying verified",
        "cache caches caching cached",
        "dye dyes dyeing dyed",
        "crash crashes crashing crashed",
        "reset resets resetting",
    ):
        assert english.completed(forms.split()[0], set()) == set(forms.split())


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
    assert not {"don", "know", "is"} & lexicon.activities.keys()
