import pytest
from click.testing import CliRunner

pytest.importorskip("torch")

from examples.trainers import experiment, train

NETWORKS = ["rnnlm", "hred", "vhred", "mrrnn-noun"]


def invoke(command, *arguments):
    quick = ("--steps", 2, "--width", 8)
    return CliRunner().invoke(command, [*map(str, arguments + quick)], catch_exceptions=False)


@pytest.mark.parametrize(("corpus", "more"), [("ubuntu", ["mrrnn-act-ent"]), ("twitter", [])])
def test_every_model_answers_every_test_context(examples, tmp_path, corpus, more):
    result = invoke(experiment.main, examples / f"{corpus}.txt", "-o", tmp_path)
    assert result.exit_code == 0, result.output
    assert result.stdout == (tmp_path / "results.txt").read_text(encoding="utf-8")
    perplexities, scores = result.stdout.split("\n\n", 1)
    assert [row.split()[0] for row in perplexities.splitlines()[1:]] == [
        "unigram",
        *NETWORKS,
        *more,
    ]
    contexts = experiment.read_lines(tmp_path / "text/test.words.context.txt")
    for name in ("tf-idf", *NETWORKS, *more):
        lines = experiment.read_lines(tmp_path / f"responses/{name}.txt")
        assert len(lines) == len(contexts)
        assert all(lines)
        assert name in scores


def test_one_model_alone(few, tmp_path):
    assert invoke(train.main, "hred", few, "-o", tmp_path).stdout.startswith(
        "Validation perplexity"
    )
    assert len(experiment.read_lines(tmp_path / "hred.txt")) == 4


def test_a_missing_data_set_is_told_in_one_line(tmp_path):
    result = invoke(train.main, "hred", tmp_path / "absent", "-o", tmp_path)
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: ") and result.stderr.count("\n") == 1
