"""Tiny tokenizers of each common build, and templates in each common style."""

from functools import cache
from pathlib import Path

import pytest

TEXT = (Path(__file__).parents[2] / "examples/ubuntu.txt").read_text("utf-8").splitlines()
START, END, EOS = "<|im_start|>", "<|im_end|>", "</s>"
SPECIAL = [START, END, EOS, "<s>", "<unk>"]
BUILDS = ("bytes", "llama3", "pieces", "unigram", "stripping", "prefixed")
LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role + '\\n' + m.content }}<|im_end|>{{ '\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant{{ '\\n' }}{% endif %}"
)
TEMPLATES = {
    "chatml": CHATML,
    "trimming": CHATML.replace("'\\n' + m.content", "'\\n\\n' + m.content | trim").replace(
        "assistant{{ '\\n", "assistant{{ '\\n\\n"
    ),
    "instruct": (
        "<s>{% for m in messages %}{% if m.role == 'assistant' %} {{ m.content }}</s>"
        "{% else %}[INST] {{ m.content }} [/INST]{% endif %}{% endfor %}"
    ),
    "marked": (
        "{% for m in messages %}<|im_start|>{{ m.role + '\\n' }}{% if m.role == 'assistant' %}"
        "{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}"
        "{% else %}{{ m.content }}<|im_end|>{% endif %}{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant{{ '\\n' }}{% endif %}"
    ),
}


@cache
def _trained(build):
    from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, trainers
    from tokenizers import pre_tokenizers as splitters

    text = [*TEXT, "\n\n  \n user assistant system User: Assistant: [INST] [/INST] <|>_"] * 2
    if build == "unigram":
        letters = sorted(set("".join(text).replace(" ", "▁")) | set(map(chr, range(33, 127))))
        words = sorted({f"▁{word}" for line in TEXT[:9] for word in line.split()})
        pieces = [(piece, -1.0) for piece in (*SPECIAL, *letters, *words)]
        tokenizer = Tokenizer(models.Unigram(pieces, unk_id=SPECIAL.index("<unk>")))
        tokenizer.pre_tokenizer, tokenizer.decoder = splitters.Metaspace(), decoders.Metaspace()
    elif build == "pieces":
        tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
        tokenizer.pre_tokenizer = splitters.Metaspace(prepend_scheme="first", split=False)
        tokenizer.decoder = decoders.Metaspace(prepend_scheme="first")
        alphabet = list(map(chr, range(33, 127)))
        trainer = trainers.BpeTrainer(
            vocab_size=400, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
        )
        tokenizer.train_from_iterator(text, trainer)
    else:
        tokenizer = Tokenizer(models.BPE())
        steps = [splitters.Split(Regex(LLAMA3), "isolated")] if build == "llama3" else []
        steps.append(splitters.ByteLevel(build == "prefixed", use_regex=not steps))
        tokenizer.pre_tokenizer, tokenizer.decoder = splitters.Sequence(steps), decoders.ByteLevel()
        alphabet = splitters.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=600, initial_alphabet=alphabet, show_progress=False
        )
        tokenizer.train_from_iterator(text, trainer)
    strips = build == "stripping"
    tokenizer.add_special_tokens(
        [AddedToken(each, lstrip=strips and each == END, rstrip=strips) for each in SPECIAL]
    )
    return tokenizer.to_str()


def make_tokenizer(build="bytes", template=CHATML):
    transformers = pytest.importorskip("transformers")
    from tokenizers import Tokenizer

    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(_trained(build)), eos_token=EOS, bos_token="<s>"
    )
    tokenizer.chat_template = template
    return tokenizer


def save_model(folder, tokenizer):
    """A whole model with random weights."""
    torch = pytest.importorskip("torch")
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.3,
        eos_token_id=tokenizer.eos_token_id,
    )
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
