"""What packing needs of a Hugging Face model: its tokenizer, template and design, as plain data.

Only this module calls `transformers`. That library imports PyTorch wherever it finds it, which
is slow and large. So it runs once, in a short-lived process from which PyTorch is hidden,
and the workers use `tokenizers` and Jinja alone.
"""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from coarsen.core.errors import CoarsenError, import_extra
from coarsen.core.terminal import shown

PLAIN_TEMPLATE = (
    "{% for message in messages %}"
    "{{ message['role'] | capitalize }}: {{ message['content'] }}"
    "{{ eos_token if message['role'] == 'assistant' else '' }}{{ '\\n' }}"
    "{% endfor %}"
    "{{ 'Assistant:' if add_generation_prompt else '' }}"
)
PROBE = (
    ("user", "Hello,  it's 2016: why\n won't ¡Ünï 語 🙂 start ?"),
    ("assistant", "Try `ls -l /tmp`,\tthen   reboot."),
    ("user", "thanks :)"),
    ("assistant", "42"),
)
"""A chat on which coarsen's ids must equal those of `transformers`, or the model is refused."""

SAFE_DESIGNS = frozenset(
    """apertus arcee bitnet cohere cohere2 deepseek_v2 deepseek_v3 ernie4_5 ernie4_5_moe exaone4
    gemma gemma2 gemma3 gemma3_text gemma4 gemma4_text glm glm4 glm4_moe glm4_moe_lite gpt2
    gpt_bigcode gpt_neox gpt_oss granite granitemoe helium hunyuan_v1_dense hunyuan_v1_moe llama
    minimax_m2 ministral ministral3 mistral mixtral nanochat olmo olmo2 olmo3 olmoe opt phi phi3
    phimoe qwen2 qwen2_moe qwen3 qwen3_moe seed_oss smollm3 starcoder2""".split()  # noqa: SIM905
)
"""In these, `position_ids` keep a row's sequences apart. Recurrent layers, convolutions and ALiBi
carry one into the next, and some designs do not pass the bounds on to flash attention. One joins
the list when it passes tests/packing/test_training.py with COARSEN_EVERY_DESIGN=1."""
_ATTENTION_LAYERS = {"full_attention", "sliding_attention"}

_HELPER = """
import sys
sys.path[:] = sys.argv[2:]
sys.modules["torch"] = None
from coarsen.packing.model import print_model
print_model(sys.argv[1])
"""


class ChatModel(Struct, frozen=True):
    tokenizer: str
    """As `tokenizers` saves it, in JSON."""
    template: str
    tool_template: str | None
    """The template for chats with tools, if the model has a second one for those."""
    has_own_template: bool
    named_tokens: dict[str, str | list[str]]
    """Such as `eos_token`, for the template."""
    special_tokens: list[str]
    vocabulary: int
    """One more than the highest id."""
    pad_id: int
    probe_ids: list[int]
    longest: int
    """The most tokens that the model takes, if its tokenizer knows. Otherwise very many."""
    leaking_design: str | None = None
    """Its `model_type`, unless that is known to keep the sequences of a row apart."""


def load_model(name: str) -> ChatModel:
    """Load a model's tokenizer from a folder or the hub. None of the model's own code runs."""
    if "transformers" in sys.modules or not find_spec("transformers") or not find_spec("torch"):
        return _describe_model(name)
    command = [sys.executable, "-c", _HELPER, name, *map(str, sys.path)]
    helper = subprocess.run(command, capture_output=True, check=False)
    if helper.returncode:  # Some tokenizers may need PyTorch after all.
        return _describe_model(name)
    answer = msgspec.json.decode(helper.stdout.splitlines()[-1], type=ChatModel | str)
    if not isinstance(answer, ChatModel):
        raise CoarsenError(answer)
    return answer


def print_model(name: str) -> None:
    """Print the model, or the message that refuses it, as one line of JSON."""
    answer: ChatModel | str
    try:
        answer = _describe_model(name)
    except CoarsenError as error:
        answer = str(error)
    sys.stdout.buffer.write(b"\n" + msgspec.json.encode(answer))


def _describe_model(name: str) -> ChatModel:
    model = describe_tokenizer(load_tokenizer(name))
    return replace(model, leaking_design=find_leaking_design(_load_config(name)))


def _load_config(name: str) -> dict[str, Any]:
    """Read the model's config.json as plain data. A tokenizer that comes alone has none."""
    try:
        config = import_extra("transformers", "lm").PretrainedConfig.get_config_dict(name)[0]
    except OSError as error:
        raise CoarsenError(
            f"The config.json of {shown(name)} cannot be read: {first_line(error)}. "
            "It tells whether a row may hold several dialogues."
        ) from error
    return dict(config)


def find_leaking_design(config: dict[str, Any]) -> str | None:
    """Return the model's type, if one sequence of a row may reach the next in such a model."""
    design, text = config.get("model_type"), config.get("text_config") or config
    has_only_attention = set(text.get("layer_types") or ()) <= _ATTENTION_LAYERS
    is_safe = design in SAFE_DESIGNS and has_only_attention
    return None if is_safe or not design else str(design)


def load_tokenizer(name: str) -> Any:
    transformers = import_extra("transformers", "lm")
    if not Path(name).is_dir() and (Path(name).exists() or name.startswith((".", "/", "~"))):
        raise CoarsenError(f"{shown(name)} is no folder. Give a model's folder, or its hub name.")
    try:
        return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise CoarsenError(
                f"The tokenizer of {shown(name)} needs the model's own code, which coarsen never "
                "runs. Choose another model."
            ) from error
        raise CoarsenError(
            f"The tokenizer of {shown(name)} cannot be loaded: {first_line(error)}. "
            "Give the hub name of a model that you can download, or a folder that holds one."
        ) from error


def describe_tokenizer(tokenizer: Any) -> ChatModel:
    name = shown(str(getattr(tokenizer, "name_or_path", "") or "the model"))
    if not hasattr(tokenizer, "backend_tokenizer") or not _has_vocabulary(tokenizer):
        raise CoarsenError(
            f"{name} has no tokenizer that the `tokenizers` library can run. "
            "Give a model that has a tokenizer.json."
        )
    chat = [{"role": role, "content": content} for role, content in PROBE]
    try:
        template = _choose_template(tokenizer)
        probe = tokenizer.apply_chat_template(chat, chat_template=template, return_dict=True)
    except Exception as error:
        raise CoarsenError(
            f"A chat cannot be written for {name}: {first_line(error)}. Choose another model."
        ) from error
    flagged = (token.content for token in tokenizer.added_tokens_decoder.values() if token.special)
    templates = tokenizer.chat_template
    fillers = (tokenizer.pad_token_id, tokenizer.eos_token_id, 0)
    return ChatModel(
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        template=template,
        tool_template=templates.get("tool_use") if isinstance(templates, dict) else None,
        has_own_template=bool(tokenizer.chat_template),
        named_tokens=dict(tokenizer.special_tokens_map),
        special_tokens=sorted({*flagged, *tokenizer.all_special_tokens}),
        vocabulary=max(tokenizer.get_vocab().values()) + 1,
        pad_id=next(id_ for id_ in fillers if id_ is not None),
        probe_ids=list(probe["input_ids"]),
        longest=int(min(tokenizer.model_max_length, sys.maxsize)),
    )


def first_line(error: Exception) -> str:
    return shown(str(error).strip().partition("\n")[0][:200].rstrip(". ") or type(error).__name__)


def _has_vocabulary(tokenizer: Any) -> bool:
    """Tell a real tokenizer from the empty one that `transformers` makes of a lone config.json."""
    ids = tokenizer.encode(PROBE[0][1], add_special_tokens=False)
    return bool(set(ids) - set(tokenizer.all_special_ids))


def _choose_template(tokenizer: Any) -> str:
    if tokenizer.chat_template:
        return str(tokenizer.get_chat_template())
    if not tokenizer.eos_token:
        raise ValueError("it has neither a chat template nor a token that ends a text")
    opens_with_bos = tokenizer.encode("a")[:1] == [tokenizer.bos_token_id]
    return ("{{ bos_token }}" if opens_with_bos else "") + PLAIN_TEMPLATE
