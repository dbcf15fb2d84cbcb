"""The prompt for a new reply, token for token as packed rows have it."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ASSISTANT
from coarsen.packing.chats import ChatEncoder
from coarsen.packing.model import describe_tokenizer, load_tokenizer
from coarsen.packing.plans import with_plan
from coarsen.packing.template import Refusal, Turn

_ANY_REPLY = "yes"


def reply_prompt(
    tokenizer: Any, messages: Iterable[Mapping[str, Any]], *, plan: str | None = None
) -> list[int]:
    """Make the ids after which a model writes its next reply.

    Args:
        tokenizer: The model's tokenizer from `transformers`, or the model's name or folder.
        messages: The chat so far, each with a `role` and a `content`. An earlier reply may have a
            `plan` too, as it had in training.
        plan: A plan to force, such as "present install firefox cmd". Without it, a model that was
            trained with plans writes its own.

    Returns:
        The ids, which end where the reply or its plan begins, or after the forced plan.
    """
    turns = [*map(_as_turn, messages)]
    turns.append(_as_turn({"role": ASSISTANT, "content": _ANY_REPLY, "plan": plan}))
    encoder = _encoder_for(tokenizer, str(getattr(tokenizer, "chat_template", "")))
    try:
        chat = encoder.write(turns)
        start = encoder.template.find(turns, chat.text)[-1].start
    except Refusal as refusal:
        raise CoarsenError(
            f"The model's chat template refuses these messages: {refusal}. Give others."
        ) from refusal
    plan_length = turns[-1].plan_length
    end = chat.tokens_up_to(start + plan_length) if plan_length else chat.tokens_before(start)
    ids: list[int] = np.frombuffer(chat.tokens.ids, np.int32)[:end].tolist()
    return ids


def _as_turn(message: Mapping[str, Any]) -> Turn:
    match message:
        case {"role": str(role), "content": str(content), "plan": str(plan)}:
            return with_plan(role, content, plan.strip().removeprefix("[").removesuffix("]"))
        case {"role": str(role), "content": str(content)} if message.get("plan") is None:
            return Turn(role, content)
    raise CoarsenError(
        "A message needs a role and a content, and those and any plan must be text. "
        'Give a list such as [{"role": "user", "content": "hello"}].'
    )


@lru_cache(2)
def _encoder_for(tokenizer: Any, template: str) -> ChatEncoder:
    """The template is part of the cache's key, since people set it on a loaded tokenizer."""
    if isinstance(tokenizer, str | os.PathLike):
        tokenizer = load_tokenizer(os.fspath(tokenizer))
    return ChatEncoder(describe_tokenizer(tokenizer))
