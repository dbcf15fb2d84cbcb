"""Packed rows in real training code."""

import numpy as np
import pytest

import coarsen
from tests.packing.helpers import exported_chats, sequences_by_dialogue
from tests.packing.models import make_tokenizer, save_model

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
SMOL, GPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("whole"), make_tokenizer())


def download(loader, name, **options):
    try:
        return loader.from_pretrained(name, **options)
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")


def summed_loss(network, ids, labels, **options):
    ids, labels = torch.as_tensor(ids)[None], torch.as_tensor(labels)[None]
    return network(ids, labels=labels, **options).loss.item() * (labels != -100).sum().item()


@pytest.mark.parametrize("name", [None, SMOL, GPT2])
@torch.no_grad()
def test_a_rows_loss_is_that_of_its_dialogues_alone(name, tiny, ubuntu, tmp_path):
    """It goes through `Trainer`, as it is, with the row as its only data."""
    pytest.importorskip("accelerate")
    name = name or tiny
    network = download(transformers.AutoModelForCausalLM, name, dtype=torch.float32).eval()
    coarsen.pack(ubuntu, tmp_path / "p", model=name, context=200, plan="activity-entity")
    rows = coarsen.Packed(tmp_path / "p")
    row = rows[number := int(rows.lengths("dialogues").argmax())]
    ends = np.cumsum(row["lengths"])
    assert len(ends) > 1
    pieces = zip(*(np.split(row[key], ends)[:-1] for key in ("input_ids", "labels")), strict=True)
    alone = sum(summed_loss(network, ids, labels) for ids, labels in pieces)

    arguments = transformers.TrainingArguments(tmp_path / "t", use_cpu=True)
    trainer = transformers.Trainer(network, arguments)
    loss = trainer.evaluate(torch.utils.data.Subset(rows, [number]))["eval_loss"]
    assert loss * (row["labels"] != -100).sum() == pytest.approx(alone, rel=1e-4)
    unseparated = summed_loss(network, row["input_ids"], row["labels"])
    assert unseparated != pytest.approx(alone, rel=1e-3)


def test_a_real_models_ids_are_those_of_its_template_on_real_logs(data, tmp_path):
    tokenizer = download(transformers.AutoTokenizer, SMOL)
    lines = (data / "ubuntu/dialogues.txt").read_bytes().splitlines(keepends=True)
    (tmp_path / "some.txt").write_bytes(b"".join(lines[::10]))
    coarsen.build(tmp_path / "some.txt", output=tmp_path / "data", workers=1)
    coarsen.pack(tmp_path / "data", tmp_path / "p", model=SMOL, context=1 << 14)
    found = [whole["input_ids"] for [whole] in sequences_by_dialogue(tmp_path / "p").values()]
    chats = exported_chats(tmp_path / "data", tmp_path / "chats")
    expected = tokenizer.apply_chat_template(chats, return_dict=True)["input_ids"]
    assert tokenizer.batch_decode(found) == tokenizer.batch_decode(expected)
    # People do type "<filename>", which is one of this model's special tokens.
    differs = [ids != others for ids, others in zip(found, expected, strict=True)]
    assert differs == ["<filename>" in str(chat) for chat in chats]


def test_the_experiment_runs_on_the_example_log(tiny, examples, tmp_path):
    pytest.importorskip("accelerate")
    from examples.trainers.planning import main

    options = ["-o", tmp_path, "--model", tiny, "--steps", 2, "--context", 400]
    main([str(each) for each in (examples / "logs", *options)], standalone_mode=False)
    replies = {path.name: path.read_text().count("\n") for path in (tmp_path / "replies").iterdir()}
    assert replies.keys() == {"reference", "no-plan", "own-plan", "true-plan", "tf-idf", "lsi"}
    assert len(set(replies.values())) == 1
    before = transformers.AutoModelForCausalLM.from_pretrained(tiny)
    after = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "planned-model")
    assert not torch.equal(before.lm_head.weight, after.lm_head.weight)
