"""Packed rows in real training code."""

import os

import numpy as np
import pytest

import coarsen
from coarsen.packing.model import SAFE_DESIGNS
from tests.packing.helpers import build_chats, exported_chats, sequences_by_dialogue
from tests.packing.models import make_tokenizer, save_model

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
collate = pytest.importorskip("coarsen.torch").collate
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EVERY_DESIGN = os.environ.get("COARSEN_EVERY_DESIGN")
"""Set it to check all of SAFE_DESIGNS, which takes a minute."""


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("whole"), make_tokenizer())


def download(loader, name, **options):
    try:
        return loader.from_pretrained(name, **options)
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")


SMALL = {
    **dict.fromkeys(("hidden_size", "intermediate_size", "ffn_dim", "word_embed_proj_dim"), 32),
    **dict.fromkeys(("head_dim", "kv_lora_rank", "q_lora_rank", "v_head_dim"), 16),
    **dict.fromkeys(("qk_rope_head_dim", "qk_nope_head_dim", "moe_intermediate_size"), 16),
    **dict.fromkeys(("num_hidden_layers", "num_attention_heads", "num_key_value_heads"), 2),
    **dict.fromkeys(("num_experts", "num_local_experts", "n_routed_experts"), 8),
    **dict.fromkeys(("n_group", "topk_group", "first_k_dense_replace"), 1),
    **dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id"), 1),
    **dict.fromkeys(("vocab_size", "vocab_size_per_layer_input"), 640),
    "shared_expert_intermediate_size": 16,
    "num_experts_per_tok": 2,
    "initializer_range": 0.3,
}


def make_network(design, **options):
    """A model of this design with few and random weights."""

    def shrink(usual):
        names = {*usual.to_dict(), *usual.attribute_map}
        inner = {name: getattr(usual, name) for name in usual.sub_configs}
        small = {name: size for name, size in SMALL.items() if name in names}
        return small | {name: shrink(each) for name, each in inner.items() if each}

    torch.manual_seed(0)
    small = shrink(transformers.AutoConfig.for_model(design))
    config = transformers.AutoConfig.for_model(design, **small | options)
    return transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float32).eval()


@torch.no_grad()
def loss_alone(network, rows):
    """The mean loss of the rows' dialogues, each given to the model by itself."""
    total = count = 0
    for row in rows:
        ends = np.cumsum(row["lengths"])
        ids, labels = (np.split(row[key], ends)[:-1] for key in ("input_ids", "labels"))
        for own_ids, own_labels in zip(
            map(torch.tensor, ids), map(torch.tensor, labels), strict=True
        ):
            logits = network(own_ids[None], use_cache=False).logits[0, :-1]
            total += torch.nn.functional.cross_entropy(logits, own_labels[1:], reduction="sum")
            count += (own_labels != -100).sum()
    return pytest.approx(float(total / count), rel=1e-5)


@pytest.fixture
def use_flash(monkeypatch):
    """Send a model through the flash attention of `transformers`, with kernels for a CPU."""
    from transformers import modeling_flash_attention_utils as flash

    def attend(*states, softmax_scale=None, **_):
        heads = (each.transpose(-3, -2) for each in states)
        attention = torch.nn.functional.scaled_dot_product_attention
        return attention(*heads, is_causal=True, scale=softmax_scale, enable_gqa=True).transpose(
            -3, -2
        )

    def attend_apart(*states, cu_seqlens_q, **options):
        pieces = zip(*(each.split(cu_seqlens_q.diff().tolist()) for each in states), strict=True)
        return torch.cat([attend(*piece, **options) for piece in pieces])

    monkeypatch.setattr(
        "transformers.integrations.flash_attention.get_target_dtype", lambda *_: None
    )
    kernels = (attend, attend_apart, None, None, None), (dict, dict)
    monkeypatch.setattr(flash, "lazy_import_flash_attention", lambda *_: kernels)
    return lambda network: setattr(network.config, "_attn_implementation", "flash_attention_2")


@pytest.fixture(scope="module")
def four_rows(tiny, tmp_path_factory):
    """Packed rows that hold several dialogues each."""
    folder = tmp_path_factory.mktemp("rows")
    chats = [[f"question {n} " * (n % 5 + 1), f"answer {n} " * (n % 7 + 1)] for n in range(9)]
    coarsen.pack(build_chats(folder, *chats), folder / "rows", model=tiny, context=200)
    rows = coarsen.Packed(folder / "rows")
    assert 1 < len(rows) <= 4
    assert rows.lengths("dialogues").max() > 1
    return rows


def first_loss(kind, network, rows, folder, **options):
    """The loss of one step of training on all rows, in the way that the docs give."""
    pytest.importorskip("accelerate")
    how = {"use_cpu": True, "max_steps": 1, "save_strategy": "no", "disable_tqdm": True}
    options = {"data_collator": collate} | options
    if kind == "Trainer":
        arguments = transformers.TrainingArguments(folder, **how)
        return transformers.Trainer(network, arguments, train_dataset=rows, **options).train()[1]
    trl = pytest.importorskip("trl")
    arguments = trl.SFTConfig(folder, max_length=None, bf16=False, **how)
    options |= {"train_dataset": rows.to_dataset(), "processing_class": make_tokenizer()}
    return trl.SFTTrainer(network, arguments, **options).train()[1]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(
        pytest.importorskip("datasets").config, "HF_DATASETS_CACHE", tmp_path / "cache"
    )


@pytest.mark.parametrize("attention", ["plain", "flash"])
@pytest.mark.parametrize("kind", ["Trainer", "SFTTrainer"])
def test_a_trainers_loss_is_that_of_the_dialogues_alone(
    kind, attention, four_rows, use_flash, tmp_path
):
    alone = loss_alone(network := make_network("llama"), four_rows)
    if attention == "flash":
        use_flash(network)
    assert first_loss(kind, network, four_rows, tmp_path) == alone


def test_without_the_collator_flash_attention_leaks(four_rows, use_flash, tmp_path):
    alone = loss_alone(network := make_network("llama"), four_rows)
    use_flash(network)
    assert first_loss("Trainer", network, four_rows, tmp_path, data_collator=None) != alone


def test_rows_that_trl_has_cut_are_refused(four_rows):
    row = four_rows.to_dataset()[0]
    with pytest.raises(coarsen.CoarsenError, match="max_length=None"):
        collate([row | {"input_ids": row["input_ids"][:50], "labels": row["labels"][:50]}])


@pytest.mark.parametrize("design", sorted(SAFE_DESIGNS) if EVERY_DESIGN else ["gpt2", "qwen3"])
@torch.no_grad()
def test_a_safe_design_keeps_dialogues_apart(design, four_rows, use_flash):
    def find_logits(rows):
        batch = collate(rows)
        return network(**batch).logits[batch["labels"] != -100]

    network = make_network(design)
    network.config.use_cache = True
    assert network(**collate([*four_rows])).loss == loss_alone(network, four_rows)
    if network._supports_flash_attn:
        use_flash(network)
        one_by_one = torch.cat(
            [find_logits([each]) for row in four_rows for each in split_row(row)]
        )
        torch.testing.assert_close(find_logits([*four_rows]), one_by_one, atol=1e-3, rtol=1e-3)


def split_row(row):
    """Make a row of each dialogue."""
    keys, ends = ("input_ids", "labels", "position_ids"), np.cumsum(row["lengths"])
    pieces = zip(*(np.split(row[key], ends)[:-1] for key in keys), strict=True)
    return [dict(zip(keys, each, strict=True)) for each in pieces]


@pytest.mark.parametrize(
    ("kind", "design", "options"),
    [
        ("Trainer", "bloom", {}),
        ("SFTTrainer", "bloom", {}),
        ("Trainer", "lfm2", {"layer_types": ["conv", "full_attention"]}),
    ],
)
def test_a_design_that_leaks_gets_one_dialogue_a_row(kind, design, options, four_rows, tmp_path):
    network = make_network(design, **options)
    with torch.no_grad():
        assert network(**collate([*four_rows])).loss != loss_alone(network, four_rows)
    network.config.save_pretrained(tmp_path / "model")
    make_tokenizer().save_pretrained(tmp_path / "model")
    data = build_chats(tmp_path, ["a", "b c d"], ["e f", "g"], ["h", "i j"])
    result = coarsen.pack(data, tmp_path / "rows", model=tmp_path / "model")
    assert "each row holds one" in result.summary()
    rows = coarsen.Packed(tmp_path / "rows")
    assert rows.lengths("dialogues").tolist() == [1, 1, 1]
    assert collate([*rows])["input_ids"].shape == (3, 128)
    alone = loss_alone(network, rows)
    assert first_loss(kind, network, rows, tmp_path) == alone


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
