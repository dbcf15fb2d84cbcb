import pytest
from click.testing import CliRunner

import coarsen

pytest.importorskip("torch")

from examples.trainers import experiment, train
from examples.trainers.empty_plans import empty_plans
from examples.trainers.responses import Asker, draw_replies, last_turns
from examples.trainers.settings import Settings

NETWORKS = ["hred", "rnnlm", "vhred", "mrrnn-noun", "mrrnn-act-ent"]


def invoke(command, *arguments):
    quick = ("--steps", 1, "--width", 4)
    return CliRunner().invoke(command, [*map(str, arguments + quick)], catch_exceptions=False)


def read_lines(path):
    return path.read_text(encoding="utf-8").split("\n")[:-1]


@pytest.mark.parametrize(("corpus", "networks"), [("ubuntu", NETWORKS), ("twitter", NETWORKS[:-1])])
def test_every_system_answers_every_test_context(examples, tmp_path, corpus, networks):
    options = ("--samples", 2, "--replies", 1, "--max-words", 40, "--max-nouns", 20)
    result = invoke(experiment.main, examples / f"{corpus}.txt", "-o", tmp_path, *options)
    assert result.exit_code == 0, result.output
    assert result.stdout == (tmp_path / "results.txt").read_text(encoding="utf-8")
    training, _, _, scores, _ = (
        [row.split()[0] for row in table.splitlines()[2:]]
        for table in result.stdout.split("\n\n")[:-1]
    )
    assert training == ["unigram", *networks]
    beams = [f"{name}.beam" for name in networks]
    assert {*beams, "mrrnn-noun.true-plan", "tf-idf", "lsi", "echo"} < set(scores)
    contexts = read_lines(tmp_path / "responses/contexts.txt")
    for name in scores:
        assert len(read_lines(tmp_path / f"responses/{name}.txt")) == len(contexts)
    assert all(read_lines(tmp_path / "responses/tf-idf.txt"))


def test_the_references_are_the_utterances_that_the_models_replace(few, replies):
    exam = experiment.Exam(few, "test", 5, Settings())
    assert [f"{text} __eou__" for text in exam.references] == replies
    assert exam.contexts[1] == ["my wifi broke after the upgrade", "which driver do you use ?"]
    assert exam.asker.places == [(0, 1), (0, 2), (1, 1), (2, 1), (2, 2), (3, 1)]
    assert [place.dialogue for place in draw_replies(exam.asker.dataset, 1)] == [0, 1, 2, 3]
    assert last_turns(exam.asker.dataset) == [(0, 2), (1, 1), (2, 2), (3, 1)]


def test_a_plan_of_a_tense_and_flags_alone_counts_as_empty(tmp_path):
    (tmp_path / "a.txt").write_text("hi __eou__ __eot__ install vlc __eou__ __eot__ ok __eou__\n")
    coarsen.build(tmp_path / "a.txt", output=tmp_path / "data", split="100/0/0", workers=1)
    dataset = coarsen.Dataset(tmp_path / "data")
    model = train.MODELS["mrrnn-act-ent"](dataset, Settings(width=4)).requires_grad_(False)
    favoured = dataset.vocabulary(model.stream).index("vlc_entity")
    model.coarse_decoder.embedding.bias[[0, favoured]] = 50
    found = empty_plans(model, Asker(dataset, draw_replies(dataset, 2), Settings()), samples=3)
    assert found["empty: true plans"] == 50
    assert found["empty: true plans of last turns"] == 100
    assert found["empty: sampled plans"] == found["empty: beam search's plans"] == 0


def test_one_model_alone(few, tmp_path):
    assert invoke(train.main, "hred", few, "-o", tmp_path).stdout.startswith(
        "Validation perplexity"
    )
    assert len(read_lines(tmp_path / "hred.txt")) == 4


def test_half_of_the_ready_made_splits_is_refused(examples, tmp_path):
    result = invoke(experiment.main, "--test", examples / "ubuntu.txt", "-o", tmp_path)
    assert "Give both --validation and --test" in result.stderr


def test_a_missing_data_set_is_told_in_one_line(tmp_path):
    result = invoke(train.main, "hred", tmp_path / "absent", "-o", tmp_path)
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: ") and result.stderr.count("\n") == 1
