import pickle

import pytest

from coarsen.annotation.lexicon import load_lexicon
from coarsen.annotation.lexicon.importing import _unpickle_plain, import_lexicon
from coarsen.core.errors import CoarsenError

# As Python 2 wrote it, with byte strings, Unicode strings and a shared value.
OLD_PICKLE = b"(dp1\nS'otter'\np2\nS'beast'\np3\nsV#otter,\np4\ng3\nsVOtt\\u00e9r:\ng2\ns."
FILES = {
    "unigram2entity_dict.pkl": OLD_PICKLE,
    "activities_present_form.txt": b"\tlog-in\tsign-in\n\twait\n\tmend\tfix\n\tset\tfix\tmended\n",
    "activities_past_form.txt": b"\tlogged-in\n\n\tmended\tfixed\n",
    "commands_all.txt": b"Rscript\nif\n",
    "commands_conflicts.txt": b"if\nunlisted\n",
}


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "checkout" / "ActEntRepresentation"
    folder.mkdir(parents=True)
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    return folder


def test_the_files_become_a_lexicon_with_the_2016_rules(run, source, tmp_path):
    run("lexicon", "import", source.parent, "-o", tmp_path / "new" / "lexicon")
    lexicon = load_lexicon(tmp_path / "new" / "lexicon")
    assert lexicon.rules == "2016"
    assert lexicon.entities == {"otter": "beast", "#otter,": "beast", "Ottér:": "otter"}
    assert lexicon.activities == {
        **dict.fromkeys(["login", "signin", "loggedin"], "login"),
        **dict.fromkeys(["mend", "fixed"], "mend"),
        **dict.fromkeys(["set", "fix", "mended"], "set"),
        "wait": "wait",
    }
    assert (lexicon.commands, lexicon.ambiguous_commands) == ({"Rscript"}, {"if"})
    run("lexicon", "check", tmp_path / "new" / "lexicon")


def test_a_checkout_made_on_windows_gives_the_same(source, tmp_path):
    expected = import_lexicon(source, tmp_path / "unix")
    for name, content in FILES.items():
        (source / name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert import_lexicon(source, tmp_path / "windows") == expected


def test_a_pickle_cannot_run_code(source, tmp_path):
    witness = tmp_path / "witness"
    (source / "unigram2entity_dict.pkl").write_text(f"cos\nmkdir\n(V{witness}\ntR.")
    with pytest.raises(CoarsenError, match="instruction GLOBAL, which is not run"):
        import_lexicon(source, tmp_path / "lexicon")
    assert [path.name for path in tmp_path.iterdir()] == ["checkout"]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        OLD_PICKLE[:-9],
        b"<html>",
        b"(dp999999999\n.",
        b"(dVa\ng7\ns.",
        pickle.dumps("word"),
        pickle.dumps({"word": {}}),
        pickle.dumps({"two\nlines": "word"}),
    ],
)
def test_a_damaged_table_is_refused(source, tmp_path, content):
    (source / "unigram2entity_dict.pkl").write_bytes(content)
    with pytest.raises(CoarsenError, match="is not a table"):
        import_lexicon(source, tmp_path / "lexicon")


def test_activity_files_that_are_out_of_step_are_refused(source, tmp_path):
    (source / "activities_present_form.txt").write_text("login\nwait\n")
    with pytest.raises(CoarsenError, match=r"present_form\.txt:3: "):
        import_lexicon(source, tmp_path / "lexicon")


def test_wrong_folders_are_explained(source, tmp_path):
    with pytest.raises(CoarsenError, match=r"dict\.pkl is missing"):
        import_lexicon(tmp_path, tmp_path / "lexicon")
    with pytest.raises(CoarsenError, match="exists, and is left as it is"):
        import_lexicon(source, source)
    with pytest.raises(CoarsenError, match="coarsen lexicon import"):
        load_lexicon(source)


def test_the_authors_table_comes_through_exactly(data, tmp_path):
    source = data / "mrrnn" / "ActEntRepresentation"
    entities = import_lexicon(source, tmp_path).entities
    assert entities == _unpickle_plain((source / "unigram2entity_dict.pkl").read_bytes())
    assert len(entities) == 6022
