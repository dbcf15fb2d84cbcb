"""`--config`."""

import shutil

import pytest

import coarsen
from coarsen.cli import main
from coarsen.core.settings import OF_A_BUILD, names_in
from tests.pipeline.building.helpers import contents, manifest_of, rows_of

RECIPE = 'inputs = ["data/*.txt"]\noutput = "built"\nshard_size = 500\nworkers = 1\n'


@pytest.fixture
def recipe(examples, tmp_path):
    folder = tmp_path / "project [1]"
    (folder / "data").mkdir(parents=True)
    shutil.copy(examples / "ubuntu.txt", folder / "data")

    def recipe(text=RECIPE, encoding="utf-8"):
        (folder / "coarsen.toml").write_bytes(text.encode(encoding))
        return folder / "coarsen.toml"

    return recipe


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_it_gives_the_bytes_of_the_flags(run, recipe, reference, encoding, newline):
    path = recipe(RECIPE.replace("\n", newline), encoding)
    run("build", "--config", path)
    assert contents(path.parent / "built") == contents(reference)
    assert coarsen.build(config=path).was_up_to_date


def test_flags_win_even_when_they_spell_the_default(run, recipe, examples, tmp_path):
    path = recipe(RECIPE + 'seed = 7\nscheme = ["activity-entity"]\nmax_words = 9\n')
    flags = ["--seed", 0, "--scheme", "noun", "-o", tmp_path / "other"]
    run("build", "--config", path, "--test", examples / "twitter.txt", *flags[2:])
    assert [file["split"] for file in manifest_of(tmp_path / "other")["inputs"]] == ["test"]
    run("build", "--config", path, *flags, "--force")
    manifest = manifest_of(tmp_path / "other")
    assert (manifest["settings"]["seed"], manifest["settings"]["max_words"]) == (0, 9)
    assert list(manifest["vocabularies"]) == ["words", "noun"]


def test_every_path_counts_from_the_file(run, recipe, examples):
    path = recipe(RECIPE + 'lexicon = "words"\nscheme = ["activity-entity", "my.py:bottleneck"]\n')
    shutil.copy(examples / "bottleneck_state.py", path.parent / "my.py")
    (path.parent / "words").mkdir()
    (path.parent / "words/entities.txt").write_text("thanks\n")
    run("build", "--config", path)
    rows = rows_of(path.parent / "built")
    assert any("thanks_entity" in row["activity_entity"] for row in rows)
    assert {len(row["bottleneck"]) for row in rows} == {3}


def test_a_filter_takes_its_inputs_and_settings_but_not_its_output(run, recipe, examples):
    path = recipe(RECIPE + 'tokenizer = "none"\nscheme = "noun"\n')
    flags = examples / "ubuntu.txt", "--tokenizer", "none", "--workers", 1
    assert run("tokenize", "--config", path).stdout == run("tokenize", *flags).stdout
    assert run("extract", "--config", path).stdout == run("extract", "--scheme=noun", *flags).stdout
    assert not (path.parent / "built").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("max_word = 5", "no key 'max_word'. The nearest known one is max_words."),
        ("skip-bad = true", "The nearest known one is skip_bad."),
        ('seed = "seven"', "--seed is 'seven'"),
        ('skip_bad = "no"', "skip_bad is 'no'"),
        ('dedup = "fuzzy"', "Choose from: exact, near"),
        ("train = [3]", "3 is no path"),
        ("split = 80/10/10", "is not TOML"),
        ("corpus = “chat”", "straight quotes"),
    ],
)
def test_a_fault_is_named_with_the_file(run, recipe, line, message):
    [told] = run("build", "--config", recipe(RECIPE + line), exit_code=1).stderr.splitlines()
    assert "coarsen.toml" in told and message in told


def test_every_setting_is_a_flag_and_a_keyword_of_build():
    flags = {option.name for option in main.get_command(None, "build").params}
    assert flags >= set(names_in(OF_A_BUILD))
    assert coarsen.build.__signature__.parameters.keys() >= flags


@pytest.mark.parametrize("flag", ["--config", "--lexicon", "--scheme", "--filter", "--tagger"])
def test_a_url_where_only_a_path_works_is_refused_without_its_password(
    run, examples, tmp_path, flag
):
    url = "http://ann:hunter2@127.0.0.1:9/my.py:name"
    told = run("build", examples / "ubuntu.txt", "-o", tmp_path, flag, url, exit_code=1).stderr
    assert "must be on this machine" in told and "hunter2" not in told
