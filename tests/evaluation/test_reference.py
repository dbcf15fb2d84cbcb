"""The MrRNN authors' own files, against their published output and figures."""

import json

import pytest


@pytest.fixture(scope="module")
def authors(run, data, tmp_path_factory):
    """The options that select the authors' lexicon and leave their tokens alone."""
    folder = tmp_path_factory.mktemp("lexicon-2016")
    run("lexicon", "import", data / "mrrnn" / "ActEntRepresentation", "-o", folder)
    return "--lexicon", folder, "--tokenizer", "none"


@pytest.fixture(scope="module")
def pairs(run, data, authors):
    """Each utterance's published sequence, and ours."""
    text = data / "mrrnn" / "dev.text.txt"
    ours = run("extract", "--scheme", "activity-entity", text, *authors, "--workers", 1).stdout
    published = (data / "mrrnn" / "dev.actent.txt").read_text()
    sides = ([part.split() for part in side.split("__eou__")[:-1]] for side in (published, ours))
    return list(zip(*sides, strict=True))


def of_kind(sequence, kind):
    return [token for token in sequence if token.endswith(kind) and token != "none_activity"]


def test_the_entities_are_the_published_ones_in_every_utterance(pairs):
    assert len(pairs) > 12_000
    assert [
        pair for pair in pairs if of_kind(pair[0], "_entity") != of_kind(pair[1], "_entity")
    ] == []


def test_the_command_flags_are_the_published_ones(pairs):
    assert sum(published[-1] == ours[-1] for published, ours in pairs) >= 0.999 * len(pairs)


def test_the_tenses_agree(pairs):
    agreement = 100 * sum(published[0] == ours[0] for published, ours in pairs) / len(pairs)
    print(f"Tense agreement: {agreement:.2f}")
    assert agreement >= 89


def test_the_activities_agree(pairs):
    sets = [[set(of_kind(side, "_activity")) for side in pair] for pair in pairs]
    shared = sum(len(published & ours) for published, ours in sets)
    f1 = 200 * shared / sum(len(published) + len(ours) for published, ours in sets)
    print(f"Activity F1: {f1:.2f}")
    assert f1 >= 95


def test_evaluate_finds_the_same_agreement(run, data, authors):
    files = (data / "mrrnn" / name for name in ("dev.actent.txt", "dev.text.txt"))
    result = run("evaluate", *files, "--coarse-references", *authors, "--json")
    metrics = json.loads(result.stdout)["responses"][0]["metrics"]
    f1, tense = (metrics[name]["value"] for name in ("activity_f1", "tense_accuracy"))
    print(f"By response: activity F1 {f1:.2f}, tense accuracy {tense:.2f}")
    assert metrics["entity_f1"]["value"] == 100
    assert tense >= 89
    assert f1 >= 95


def test_table_3_of_the_paper(run, data, authors):
    files = (data / "mrrnn" / name for name in ("test.actent.txt", "test.hred.txt"))
    table = run("evaluate", *files, "--coarse-references", "--protocol", "paper", *authors).stdout
    rows = {row.split(" %")[0]: row.split()[3:5] for row in table.splitlines() if " % " in row}
    assert rows["entity precision"] == ["9,816", "2.81"]
    assert rows["entity recall"] == ["9,816", "2.16"]
    assert rows["entity F1"] == ["9,816", "2.22"]
    assert rows["command accuracy"] == ["9,816", "92.58"]
