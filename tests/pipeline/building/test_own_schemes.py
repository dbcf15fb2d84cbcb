"""A user's scheme, from a file, an entry point or a function."""

import pytest

import coarsen
from tests.pipeline.building.helpers import (
    assert_counts_are_of_train,
    assert_decodes_to_its_rows,
    contents,
    rows_of,
    vocabulary_of,
)

pytestmark = pytest.mark.slow

SHOUT = """
def shout(utterance):
    found = [(token.lower(), [i]) for i, token in enumerate(utterance.tokens) if token.isupper()]
    return found or [("quiet", [])]
"""
TEXT = "my WIFI is DOWN __eou__ __eot__ reboot __eou__\nDOWN again __eou__\n"


@pytest.fixture
def scheme(tmp_path):
    def scheme(source=SHOUT, name="shout"):
        (tmp_path / "my scheme.py").write_text(source)
        return f"{tmp_path}/my scheme.py:{name}"

    return scheme


def giving(answer, name="mine"):
    return f"def {name}(utterance):\n    return {answer}\n", name


def test_extract_takes_a_file(run, scheme):
    assert run("extract", "--scheme", scheme(), "-", stdin=TEXT).stdout == (
        "wifi down __eou__ __eot__ quiet __eou__\ndown __eou__\n"
    )


def test_it_gets_a_stream_with_a_vocabulary_and_a_cut_off(build_text, scheme):
    folder = build_text(TEXT, scheme=["noun", scheme()], cut_off="shout=1")
    assert vocabulary_of(folder, "shout")["token"][4:] == ["down"]
    row = rows_of(folder)[0]
    assert (row["shout"], row["shout_source"]) == (["wifi", "down"], [[1], [3]])
    assert "activity_entity" not in row
    assert_decodes_to_its_rows(folder)
    assert_counts_are_of_train(folder)


def test_a_token_has_any_number_of_sources_and_a_sequence_may_be_empty(build_text, scheme):
    answer = "[('all', range(len(utterance.tokens)))] if utterance.tokens[1:] else []"
    folder = build_text(TEXT, scheme=scheme(*giving(answer, "my_scheme")))
    assert [row["my_scheme_source"] for row in rows_of(folder)] == [[[0, 1, 2, 3]], [], [[0, 1]]]
    assert rows_of(folder)[0]["tense"] == "present_tenses"
    coarsen.verify(folder)


def test_a_token_that_spells_a_marker_cannot_pose_as_one(run, build_text, scheme):
    posing = scheme(*giving("[('__eou__', [])]"))
    assert run("extract", "--scheme", posing, "-", stdin="a").stdout == "\\__eou__ __eou__\n"
    assert_decodes_to_its_rows(build_text("a\n", scheme=posing))


def test_an_edit_rebuilds_and_readers_never_import_it(run, scheme, tmp_path):
    folder = tmp_path / "built"
    command = "build", "-", "-o", folder, "--split", "100/0/0", "--workers", 1, "--scheme"
    run(*command, scheme(), stdin=TEXT)
    assert "up to date" in run(*command, scheme(), stdin=TEXT).stderr
    edited = scheme(SHOUT.replace("quiet", "calm"))
    assert "the code of the scheme shout" in run(*command, edited, stdin=TEXT, exit_code=1).stderr
    run(*command, edited, "--force", stdin=TEXT)
    scheme("raise SystemExit('imported')")
    run("verify", folder)
    assert "calm" in coarsen.Dataset(folder).vocabulary("shout")
    assert not any(str(tmp_path).encode() in data for data in contents(folder).values())


def test_workers_give_the_same_bytes(examples, scheme, tmp_path, small_pieces):
    for workers in (1, 2):
        output = tmp_path / str(workers)
        coarsen.build(examples / "ubuntu.txt", output=output, scheme=scheme(), workers=workers)
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("None", "gave None"),
        ("['ab']", "gave 'ab'"),
        ("[('a', 0)]", "gave ('a', 0)"),
        ("[('a b', [])]", "not one word"),
        ("[('', [])]", "not one word"),
        ("[('a', [2])]", "positions [2] for an utterance of 2 tokens"),
        ("[('a', [-1])]", "positions [-1]"),
    ],
)
def test_a_fault_is_told_with_the_file_and_the_record(build_text, scheme, answer, fault):
    faulty = scheme(*giving(f"({answer}) if 'again' in utterance.text else []"))
    with pytest.raises(coarsen.CoarsenError) as caught:
        build_text(TEXT, scheme=faulty)
    assert str(caught.value).startswith("input.txt, record 2, utterance 1: the scheme mine ")
    assert fault in str(caught.value)


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        (SHOUT, "whisper", "has no function 'whisper'"),
        ("def shout(:", "shout", "cannot be loaded (SyntaxError"),
        (*giving("[]", "tokens"), "needs the name tokens"),
        (*giving("[]", "Words"), "needs the name words"),
        (*giving("[]", "noun"), "needs the name noun"),
        (*giving("[]", "_hidden"), "Name it with a letter"),
    ],
)
def test_a_scheme_that_cannot_be_used_is_refused(build_text, scheme, source, name, message):
    with pytest.raises(coarsen.CoarsenError) as caught:
        build_text(TEXT, scheme=["noun", scheme(source, name)])
    assert message in str(caught.value)


def test_an_entry_point_names_it(run, tmp_path, monkeypatch):
    (tmp_path / "loud_package.py").write_text(SHOUT)
    metadata = tmp_path / "loud_package-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: loud-package\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[coarsen.schemes]\nall-caps = loud_package:shout\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "all-caps" in run("extract", "--scheme", "caps", "-", stdin="a", exit_code=1).stderr
    run("build", "-", "-o", tmp_path / "built", "--scheme", "all-caps", "--workers", 1, stdin="HI")
    assert rows_of(tmp_path / "built")[0]["all_caps"] == ["hi"]


def test_python_takes_the_function_itself():
    def length(utterance):
        return [(str(len(utterance.tags)), [])]

    assert coarsen.annotate(["a b c"], scheme=length)[0].coarse == {"length": ["3"]}


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("yes", "accept neutral generic"),
        ("nope, not good", "reject negative specific"),
        ("hello", "greeting neutral specific"),
        ("thanks, bye", "goodbye positive specific"),
        ("how are you?", "personal_question neutral specific"),
        ("what is it?", "generic_question neutral generic"),
        ("the election was awful", "politics negative specific"),
        ("please reboot", "request neutral specific"),
        ("I have no sound", "statement neutral specific"),
        ("firefox", "other neutral specific"),
    ],
)
def test_the_example_scheme(examples, text, state):
    [utterance] = coarsen.annotate([text], scheme=f"{examples}/bottleneck_state.py:bottleneck")
    assert utterance.coarse["bottleneck"] == state.split()


def test_the_example_recipe_builds_real_dialogues_and_feeds_a_loader(data, examples, tmp_path):
    recipe = examples / "bottleneck.toml"
    coarsen.build(data / "ubuntu/dialogues.txt", config=recipe, output=tmp_path, workers=1)
    dataset = coarsen.Dataset(tmp_path)
    batch = dataset.batch(next(iter(coarsen.Sampler(dataset, 8))))
    assert batch["bottleneck"].shape[:2] == batch["words"].shape[:2]
    assert len(dataset.vocabulary("bottleneck")) <= 4 + 10 + 3 + 2
    assert dataset.decode(batch["bottleneck"][0, 0], "bottleneck")[2] in ("generic", "specific")
