"""Good and bad replies through every export."""

import json
import math

import pytest

from coarsen.core.errors import CoarsenError
from coarsen.exporters.common import WITH_BAD_REPLY
from coarsen.exporters.export import export
from coarsen.loaders.dataset import Dataset
from tests.exporters.test_jsonl import TRACE, chats, records
from tests.exporters.test_megatron import read_documents


def say(*texts, first="user"):
    roles = [first, "assistant" if first == "user" else "user"]
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]


def answer(*texts):
    return say(*texts, first="assistant")


PAIRS = [
    {"prompt": say("hi", "hello", "6 x 7?"), "chosen": answer("42"), "rejected": answer("41")},
    {"prompt": say("help"), "chosen": answer("how?", "disk", "du"), "rejected": answer("no")},
]
TEMPLATE = (
    "{% for m in messages %}<s>{{ m.role }}<s>{{ m.content or m.tool_calls | tojson }}</s>"
    "{% endfor %}{{ '<s>assistant<s>' if add_generation_prompt }}"
)


def as_lines(items):
    return "".join(json.dumps(item) + "\n" for item in items)


@pytest.mark.parametrize("options", [{"shard_size": 1}, {"mask": "all"}])
def test_pairs_come_out_as_they_went_in(build_text, out, options):
    done = export(build_text(as_lines(PAIRS), "pairs.jsonl", **options), out, to="preference")
    assert records(out / "train.jsonl") == PAIRS
    assert done["train"] == (4, {"pairs written": 2})


def test_a_thread_gives_a_pair_for_every_two_replies_of_different_rank(build_text, out):
    tree = [
        ("q", None, "prompter", None),
        *((name, "q", "assistant", rank) for name, rank in (("c", 2), ("a", 0), ("b", 1))),
        ("unranked", "q", "assistant", None),
        ("more", "b", "prompter", 0),
        ("less", "b", "prompter", 1),
        ("x", "more", "assistant", 0),
        ("y", "more", "assistant", 1),
    ]
    keys = ("message_id", "parent_id", "role", "rank")
    rows = [dict(zip(keys, each, strict=True), text=each[0], message_tree_id="q") for each in tree]
    export(build_text(as_lines(rows), "oasst.jsonl"), out, to="preference")
    found = [
        tuple(" ".join(m["content"] for m in side) for side in record.values())
        for record in records(out / "train.jsonl")
    ]
    assert found == [("q", "a", "b"), ("q", "a", "c"), ("q", "b", "c"), ("q b more", "x", "y")]


def test_a_data_set_with_no_pair_is_refused(example, out):
    with pytest.raises(CoarsenError, match="no two ranked replies"):
        export(example, out, to="preference")
    assert not out.exists()


def test_no_other_export_has_the_rejected_side(build_text, tmp_path):
    """Nor has a form without weights the first pair, whose prompt holds a reply as context."""
    data = build_text(as_lines(PAIRS), "pairs.jsonl")
    export(data, tmp_path / "jsonl", to="jsonl")
    assert [chat[-1][1] for chat in chats(tmp_path / "jsonl/train.jsonl")] == ["42", "du"]
    for to in ("text", "megatron"):
        assert export(data, tmp_path / to, to=to)["train"].notes[WITH_BAD_REPLY] == 3
    [response] = (tmp_path / "text/train.words.response.txt").read_text().splitlines()
    assert "du" in response.split()
    chosen = Dataset(data)[2]["words"].tolist()
    assert read_documents(tmp_path / "megatron/train.words") == (8, [[chosen]])


def test_trls_trainer_takes_the_pairs(build_text, out, tmp_path):
    trl, datasets = pytest.importorskip("trl"), pytest.importorskip("datasets")
    from tests.packing.models import make_tokenizer, save_model

    with_call = {"prompt": say("warm?"), "chosen": TRACE["messages"][1:2], "rejected": answer("?")}
    pairs = [*PAIRS, with_call | {"tools": TRACE["tools"]}]
    export(build_text(as_lines(pairs), "pairs.jsonl"), out, to="preference")
    assert records(out / "train.jsonl") == pairs
    rows = datasets.Dataset.from_json(str(out / "train.jsonl"), cache_dir=tmp_path / "cache")
    tokenizer = make_tokenizer(template=TEMPLATE)
    model = str(save_model(tmp_path / "model", tokenizer))
    arguments = trl.DPOConfig(tmp_path, use_cpu=True, bf16=False, max_steps=1, save_strategy="no")
    trainer = trl.DPOTrainer(model, args=arguments, train_dataset=rows)
    sides = [tokenizer.decode(trainer.train_dataset[0][f"{s}_ids"]) for s in ("chosen", "rejected")]
    assert sides == ["42</s>", "41</s>"]
    assert trainer.train().training_loss == pytest.approx(math.log(2), rel=1e-3)
