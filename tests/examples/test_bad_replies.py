import json
from importlib import import_module

import pytest
from click.testing import CliRunner

import coarsen
from examples.trainers.bad_replies import FILTER, refuse_bad_replies
from examples.trainers.questions import draw_questions

PAIR = {"prompt": "What is 6 times 7?", "chosen": "right", "rejected": "wrong", "weight": "heavy"}


@pytest.fixture
def build(tmp_path):
    (tmp_path / "pairs.jsonl").write_text(json.dumps(PAIR) + "\n")

    def build(**options):
        data = tmp_path / "data"
        coarsen.build(tmp_path / "pairs.jsonl", split="0/0/100", output=data, workers=1, **options)
        return data

    return build


@pytest.mark.parametrize(
    ("module", "extra", "options"),
    [("train", "torch", {}), ("train_jax", "jax", {"keep": "weight"})],
)
def test_a_trainer_refuses_a_rejected_reply(build, tmp_path, module, extra, options):
    pytest.importorskip(extra)
    main = import_module(f"examples.trainers.{module}").main
    model = ["hred"] if module == "train" else []
    result = CliRunner().invoke(main, [*model, str(build(**options)), "-o", str(tmp_path)])
    assert "has replies of weight 0 (1)" in result.stderr


def test_the_filter_that_the_refusal_names_leaves_it_out(build, examples):
    data = build(filter=str(examples.parent / FILTER))
    refuse_bad_replies(data)
    with coarsen.connect(data) as connection:
        replies = connection.sql("SELECT text FROM utterances WHERE role = 'assistant'")
        assert replies.fetchall() == [("right",)]


def test_a_bad_reply_is_never_a_reference(monkeypatch):
    monkeypatch.setattr(coarsen, "reply_prompt", lambda *_, **__: [1])
    user, good = ({"role": role, "content": role, "plan": ""} for role in ("user", "assistant"))
    bad = good | {"content": "wrong", "weight": 0}
    questions = draw_questions([[user, bad]] + [[user, bad, user, good]] * 9, None, 10)
    assert [question.reply for question in questions] == ["assistant"] * 9
