"""A chat as a model's ids with a kind for each, and the prompt for a new reply in the same ids."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from coarsen.core.errors import CoarsenError, import_extra
from coarsen.core.messages import ASSISTANT
from coarsen.packing.encoder import ID_BYTES, Aliases, Encoded, Encoder
from coarsen.packing.model import PROBE, ChatModel, describe_tokenizer, load_tokenizer
from coarsen.packing.template import Place, Refusal, Span, Template, Tools, Turn
from coarsen.store.chat import bracket_plan, split_thinking
from coarsen.store.packed import CONTEXT, PLAN, PROMPT, REPLY

_PROBE = [Turn(*message) for message in PROBE]
_CONTEXT, _PLAN, _REPLY, _PROMPT = (bytes([kind]) for kind in (CONTEXT, PLAN, REPLY, PROMPT))
_OWN_KEYS = ("role", "content", "plan", "reasoning_content", "tool_calls", "weight")


def make_turn(role: str, content: str, extras: Mapping[str, Any], plan: str = "") -> Turn:
    """Make a turn of a message's keys. The plan, with its brackets, goes before the answer."""
    thinking, answer = split_thinking(content) if role == ASSISTANT else ("", content)
    turn = Turn(role, f"{plan} {answer}" if plan else answer, len(plan), thinking)
    if not extras:
        return turn
    return turn._replace(
        reasoning=extras.get("reasoning_content") or "",
        calls=extras.get("tool_calls") or (),
        extras={key: value for key, value in extras.items() if key not in _OWN_KEYS},
    )


class ChatEncoder:
    def __init__(self, model: ChatModel, today: date | None = None) -> None:
        self._model = model
        self._load = import_extra("tokenizers", "lm").Tokenizer.from_str
        tokenizer = self._load(model.tokenizer)
        added = [token.content for token in tokenizer.get_added_tokens_decoder().values()]
        try:
            self.template = Template(model, added, today or date.today())
            self._sample = self.template.write(_PROBE)
            as_of_today = Template(model, added, date.today()).render(_PROBE)
        except Refusal as refusal:
            raise CoarsenError(
                f"The model's chat template fails in coarsen: {refusal}. Choose another model."
            ) from refusal
        self.encoder = Encoder(tokenizer, self._sample)
        self.aliases = Aliases(model.special_tokens)
        self._check_template(as_of_today)
        # What the template adds to each message, and to a whole chat.
        added_to_2, added_to_4 = (self._count_added_tokens(_PROBE[:count]) for count in (2, 4))
        self.tokens_a_turn = (added_to_4 - added_to_2) / 2
        self.tokens_a_chat = added_to_2 - 2 * self.tokens_a_turn

    def count_tokens(self, text: str) -> int:
        return len(self.encoder.ids_of(text)) // ID_BYTES

    @cached_property
    def alias_encoder(self) -> Encoder:
        tokenizer = self._load(self.aliases.rename_in_tokenizer(self._model.tokenizer))
        return Encoder(tokenizer, self.aliases.swap(self._sample)[0])

    def _count_added_tokens(self, turns: list[Turn]) -> int:
        return len(Written(self, turns).tokens) - sum(self.count_tokens(t.content) for t in turns)

    def _check_template(self, as_of_today: str) -> None:
        if Written(self, _PROBE).missing:
            raise CoarsenError(
                "The model's chat template omits messages of plain text, as some for images do. "
                "Choose a model for text."
            )
        ids = self.encoder.encode(as_of_today).ids
        if np.frombuffer(ids, np.int32).tolist() != self._model.probe_ids:
            raise CoarsenError(
                "coarsen does not get the ids that `transformers` gets with this model's "
                "tokenizer and template. Choose another model, and report this one."
            )


class Written:
    """A chat in the model's template. Its places and its tokens are found when first asked for."""

    def __init__(self, encoder: ChatEncoder, turns: Sequence[Turn], tools: Tools = None) -> None:
        self._encoder = encoder
        texts = [turn.content if turn.is_plain else _join_texts(turn) for turn in turns]
        texts += [json.dumps(tools, ensure_ascii=False)] if tools else []
        self._is_hidden = bool(encoder.aliases.pattern.search("\0".join(texts)))
        if self._is_hidden:
            turns, tools = list(map(self._hide, turns)), encoder.aliases.hide(tools)
        self.turns, self._tools = turns, tools
        self.text = encoder.template.write(turns, tools)

    @cached_property
    def places(self) -> list[Place]:
        return self._encoder.template.find_places(self.turns, self._tools, self.text)

    @cached_property
    def spans(self) -> list[Span]:
        return list(self._encoder.template.find_spans(self.turns, self.text, self.places))

    @cached_property
    def missing(self) -> dict[int, list[int]]:
        """The pieces that the template has cut, by the number of their message."""
        whole = {(place.number, place.piece) for place in self.places if place.is_whole}
        if len(whole) == len(self.turns) and all(turn.is_plain for turn in self.turns):
            return {}
        return {
            number: cut
            for number, turn in enumerate(self.turns)
            if (cut := [piece for piece in turn.list_pieces() if (number, piece) not in whole])
        }

    @cached_property
    def tokens(self) -> Encoded:
        if self._is_hidden:
            return self._encoder.alias_encoder.encode(self._swapped[0])
        return self._encoder.encoder.encode(self.text)

    def count_before(self, position: int) -> int:
        """Count the tokens before a place. Most tokenizers give a space there to the next word."""
        position -= self.text.endswith(" ", 0, position)
        return self.tokens.tokens_before(self._move(position))

    def count_up_to(self, position: int) -> int:
        return self.tokens.tokens_before(self._move(position), is_end=True)

    def mark(
        self, learned: Collection[int], repeated: Mapping[int, str], *, learn_prompts: bool
    ) -> bytearray:
        """Give each token its kind. Only the messages `learned` bear loss.

        `repeated` has the start of a reply's text that an earlier chain has taught.
        """
        kinds = bytearray((_PROMPT if learn_prompts else _CONTEXT) * len(self.tokens))

        def fill(start: int, end: int, kind: bytes) -> None:
            first, last = self.count_before(start), self.count_up_to(end)
            kinds[first:last] = kind * (last - first)

        done = 0
        for number, start, end, text_start in self.spans:
            turn = self.turns[number]
            if number not in learned:
                if learn_prompts:
                    fill(done, end, _CONTEXT)
            elif turn.role == ASSISTANT:
                fill(start, end, _REPLY)
                if text_start is not None and (turn.plan_length or number in repeated):
                    answer = text_start + turn.plan_length
                    if number in repeated:
                        length = len(self._encoder.aliases.hide(repeated[number]))
                        fill(answer, answer + bool(turn.plan_length) + length, _CONTEXT)
                    if turn.plan_length:
                        fill(text_start, answer, _PLAN)
            done = end
        kinds[:1] = _CONTEXT  # Or the dialogue before it in the row would have to predict it.
        return kinds

    def _hide(self, turn: Turn) -> Turn:
        hide = self._encoder.aliases.hide
        return turn.with_thought(hide(turn.thought))._replace(
            content=hide(turn.content),
            plan_length=len(hide(turn.content[: turn.plan_length])),
            reasoning=hide(turn.reasoning),
            calls=hide(turn.calls),
            extras=hide(turn.extras),
        )

    @cached_property
    def _swapped(self) -> tuple[str, Callable[[int], int]]:
        return self._encoder.aliases.swap(self.text)

    def _move(self, position: int) -> int:
        return self._swapped[1](position) if self._is_hidden else position


def _join_texts(turn: Turn) -> str:
    others = json.dumps([turn.calls, turn.extras], ensure_ascii=False)
    return "\0".join((turn.content, turn.thought, turn.reasoning, others))


def reply_prompt(
    tokenizer: Any,
    messages: Iterable[Mapping[str, Any]],
    *,
    plan: str | None = None,
    tools: Sequence[Any] | None = None,
    reasoning: str | None = None,
) -> list[int]:
    """Make the ids after which a model writes its next reply, as packed rows have them.

    Args:
        tokenizer: The model's tokenizer from `transformers`, or the model's name or folder.
        messages: The chat so far, each with a `role` and a `content` or `tool_calls`. An earlier
            reply may have a `plan` too, as it had in training.
        plan: A plan to force, such as "present install firefox cmd". Without it, a model that was
            trained with plans writes its own.
        tools: The definitions of the tools that the model may call.
        reasoning: The new reply's reasoning, which stands before its plan. "" skips it.

    Returns:
        The ids, which end where the reply begins, or else after its reasoning or the forced plan.
    """
    new = {"role": ASSISTANT, "content": "yes", "plan": plan, "reasoning_content": reasoning}
    turns = [*map(_read_message, messages), _read_message(new)]
    encoder = _load_encoder(tokenizer, str(getattr(tokenizer, "chat_template", "")))
    try:
        *earlier, reply = map(encoder.template.adapt, turns)
        forms = encoder.template.list_forms(reply)
        chats = [Written(encoder, [*earlier, form], list(tools or ()) or None) for form in forms]
        chat = min(chats, key=lambda chat: len(chat.missing.get(len(earlier), ())))
        if len(earlier) in chat.missing:
            raise Refusal("it has no place for the new reply or its reasoning")
    except Refusal as refusal:
        raise CoarsenError(
            f"The model's chat template refuses these messages: {refusal}. Give others."
        ) from refusal
    start = chat.spans[-1].start if reasoning is None and plan is None else chat.places[-1].start
    length = chat.turns[-1].plan_length
    end = chat.count_up_to(start + length) if length else chat.count_before(start)
    ids: list[int] = np.frombuffer(chat.tokens.ids, np.int32)[:end].tolist()
    return ids


def _read_message(message: Mapping[str, Any]) -> Turn:
    is_call = isinstance(message, Mapping) and message.get("tool_calls")
    match {**message, "content": message.get("content") or ""} if is_call else message:
        case {"role": str(role), "content": str(content), "plan": str(plan)}:
            words = plan.strip().removeprefix("[").removesuffix("]")
            return make_turn(role, content, message, bracket_plan([words]))
        case {"role": str(role), "content": str(content)} if message.get("plan") is None:
            return make_turn(role, content, message)
    raise CoarsenError(
        "A message needs a role and a content, and those and any plan must be text. "
        'Give a list such as [{"role": "user", "content": "hello"}].'
    )


@lru_cache(2)
def _load_encoder(tokenizer: Any, template: str) -> ChatEncoder:
    """Make an encoder. The template is in the cache's key, since people set it on a tokenizer."""
    if isinstance(tokenizer, str | os.PathLike):
        tokenizer = load_tokenizer(os.fspath(tokenizer))
    return ChatEncoder(describe_tokenizer(tokenizer))
