"""A chat as a model's ids, with a kind for each: context, plan, reply or learned prompt."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from coarsen.core.errors import CoarsenError, import_extra
from coarsen.core.messages import ASSISTANT
from coarsen.packing.aliases import Aliases
from coarsen.packing.encoder import ID_BYTES, Encoded, Encoder, any_of
from coarsen.packing.model import PROBE, ChatModel
from coarsen.packing.template import Place, Refusal, Template, Turn
from coarsen.store.packed import CONTEXT, PLAN, PROMPT, REPLY

_PROBE = [Turn(*message) for message in PROBE]
_CONTEXT, _PLAN, _REPLY, _PROMPT = (bytes([kind]) for kind in (CONTEXT, PLAN, REPLY, PROMPT))


class Written(NamedTuple):
    """A chat in the model's template, and its tokens."""

    turns: Sequence[Turn]
    text: str
    tokens: Encoded
    moved: Callable[[int], int] = int
    """From a position in `text` to that in what was encoded."""

    def tokens_before(self, position: int) -> int:
        """A space just before it does not count, as most tokenizers give that to the next word."""
        position -= self.text.endswith(" ", 0, position)
        return self.tokens.tokens_before(self.moved(position))

    def tokens_up_to(self, position: int) -> int:
        return self.tokens.tokens_before(self.moved(position), is_end=True)


class ChatEncoder:
    def __init__(self, model: ChatModel, today: date | None = None) -> None:
        self._model = model
        self._load = import_extra("tokenizers", "lm").Tokenizer.from_str
        self.template = Template(model, today or date.today())
        self.encoder = Encoder(self._load(model.tokenizer), self._write_probe())
        self._aliases = Aliases(model.special_tokens)
        added = [t.content for t in self.encoder.tokenizer.get_added_tokens_decoder().values()]
        self._end_token = re.compile(rf"\s*(?:{any_of(filter(str.strip, added))})")
        self._ending_length = lru_cache(256)(self._measure_ending)
        self._check_template()
        # What the template adds to each message, and to a whole chat.
        added_to_2, added_to_4 = (self._template_tokens(_PROBE[:count]) for count in (2, 4))
        self.tokens_a_turn = (added_to_4 - added_to_2) / 2
        self.tokens_a_chat = added_to_2 - 2 * self.tokens_a_turn

    def write(self, turns: Sequence[Turn]) -> Written:
        text = self.template.write(turns)
        if not self._aliases.pattern.search("\0".join([turn.content for turn in turns])):
            return Written(turns, text, self.encoder.encode(text))
        renamed, moved = self._aliases.rename_in_chat(text, self.template.find(turns, text))
        return Written(turns, text, self._alias_encoder.encode(renamed), moved)

    def count_tokens(self, text: str) -> int:
        return len(self.encoder.ids_of(text)) // ID_BYTES

    def mark(
        self, chat: Written, places: list[Place], first: int, *, learn_prompts: bool
    ) -> bytearray:
        """Give each token its kind. The turns before `first` are context, and bear no loss."""
        kinds = bytearray((_PROMPT if learn_prompts else _CONTEXT) * len(chat.tokens))
        next_starts = [*(place.start for place in places[1:]), len(chat.text)]
        for place, next_start in zip(places, next_starts, strict=False):
            turn = chat.turns[place.number]
            if learn_prompts and place.number == first - 1:
                end = self._end_of_turn(chat, place, next_start)
                kinds[:end] = _CONTEXT * end
            elif turn.role == ASSISTANT and place.number >= first:
                start = chat.tokens_before(place.start)
                end = self._end_of_turn(chat, place, next_start)
                kinds[start:end] = _REPLY * (end - start)
                if turn.plan_length:
                    end = chat.tokens_up_to(place.start + turn.plan_length)
                    kinds[start:end] = _PLAN * (end - start)
        kinds[:1] = _CONTEXT  # Or the dialogue before it in the row would have to predict it.
        return kinds

    def _end_of_turn(self, chat: Written, place: Place, next_start: int) -> int:
        ending = self._ending_length(chat.text[place.end : next_start])
        return chat.tokens_up_to(place.end + ending)

    def _measure_ending(self, following: str) -> int:
        """How much of the template's text after a message ends its turn."""
        if match := self._end_token.match(following):
            return match.end()
        eos = self._model.named_tokens.get("eos_token")
        if isinstance(eos, str) and eos in following:
            return following.index(eos) + len(eos)
        return len(following) - len(following.lstrip())

    @cached_property
    def _alias_encoder(self) -> Encoder:
        tokenizer = self._load(self._aliases.rename_in_tokenizer(self._model.tokenizer))
        return Encoder(tokenizer, self._aliases.rename_in_chat(self._write_probe(), [])[0])

    def _template_tokens(self, turns: list[Turn]) -> int:
        return len(self.write(turns).tokens) - sum(self.count_tokens(t.content) for t in turns)

    def _write_probe(self, today: date | None = None) -> str:
        try:
            return (Template(self._model, today) if today else self.template).write(_PROBE)
        except Refusal as refusal:
            raise CoarsenError(
                f"The model's chat template fails in coarsen: {refusal}. Choose another model."
            ) from refusal

    def _check_template(self) -> None:
        if len(self.template.find(_PROBE, self._write_probe())) < len(_PROBE):
            raise CoarsenError(
                "The model's chat template omits messages of plain text, as some for images do. "
                "Choose a model for text."
            )
        ids = self.encoder.encode(self._write_probe(date.today())).ids
        if np.frombuffer(ids, np.int32).tolist() != self._model.probe_ids:
            raise CoarsenError(
                "coarsen does not get the ids that `transformers` gets with this model's "
                "tokenizer and template. Choose another model, and report this one."
            )
