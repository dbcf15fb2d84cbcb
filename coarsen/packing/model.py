"""What packing needs of a Hugging Face model: its tokenizer and its chat template, as plain data.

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


def load_model(name: str) -> ChatModel:
    """Load a model's tokenizer from a folder or the hub. None of the model's own code runs."""
    if "transformers" in sys.modules or not find_spec("transformers") or not find_spec("torch"):
        return describe_tokenizer(load_tokenizer(name))
    command = [sys.executable, "-c", _HELPER, name, *map(str, sys.path)]
    helper = subprocess.run(command, capture_output=True, check=False)
    if helper.returncode:  # Some tokenizers may need PyTorch after all.
        return describe_tokenizer(load_tokenizer(name))
    answer = msgspec.json.decode(helper.stdout.splitlines()[-1], type=ChatModel | str)
    if not isinstance(answer, ChatModel):
        raise CoarsenError(answer)
    return answer


def print_model(name: str) -> None:
    """Print the model, or the message that refuses it, as one line of JSON."""
    answer: ChatModel | str
    try:
        answer = describe_tokenizer(load_tokenizer(name))
    except CoarsenError as error:
        answer = str(error)
    sys.stdout.buffer.write(b"\n" + msgspec.json.encode(answer))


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
        template = _template_of(tokenizer)
        probe = tokenizer.apply_chat_template(chat, chat_template=template, return_dict=True)
    except Exception as error:
        raise CoarsenError(
            f"A chat cannot be written for {name}: {first_line(error)}. Choose another model."
        ) from error
    flagged = (token.content for token in tokenizer.added_tokens_decoder.values() if token.special)
    fillers = (tokenizer.pad_token_id, tokenizer.eos_token_id, 0)
    return ChatModel(
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        template=template,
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
    """From a folder with only a config.json, `transformers` makes an empty tokenizer."""
    ids = tokenizer.encode(PROBE[0][1], add_special_tokens=False)
    return bool(set(ids) - set(tokenizer.all_special_ids))


def _template_of(tokenizer: Any) -> str:
    if tokenizer.chat_template:
        return str(tokenizer.get_chat_template())
    if not tokenizer.eos_token:
        raise ValueError("it has neither a chat template nor a token that ends a text")
    opens_with_bos = tokenizer.encode("a")[:1] == [tokenizer.bos_token_id]
    return ("{{ bos_token }}" if opens_with_bos else "") + PLAIN_TEMPLATE
