"""Keep a message that spells a special token as text.

In a copy of the tokenizer, every special token keeps its id and gets a random name. The template's
own special tokens are rewritten to those names. What a message spells is then ordinary text.
"""

import json
import re
import secrets
from bisect import bisect_right
from collections.abc import Callable, Collection
from typing import Any

from coarsen.packing.encoder import any_of
from coarsen.packing.template import Place


class Aliases:
    def __init__(self, special_tokens: Collection[str]) -> None:
        salt = secrets.token_hex(8)
        self._names = {token: f"<{salt}{number}>" for number, token in enumerate(special_tokens)}
        self.pattern = re.compile(any_of(special_tokens))

    def rename_in_tokenizer(self, saved: str) -> str:
        """Take a tokenizer in JSON, and give its copy."""
        tokenizer = json.loads(saved)
        for token in tokenizer["added_tokens"]:
            token["content"] = self._rename(token["content"])
        model = tokenizer["model"]
        if isinstance(model["vocab"], dict):
            model["vocab"] = {self._rename(token): id_ for token, id_ in model["vocab"].items()}
        else:
            model["vocab"] = [(self._rename(token), score) for token, score in model["vocab"]]
        if model.get("unk_token"):
            model["unk_token"] = self._rename(model["unk_token"])
        if "merges" in model:
            model["merges"] = list(filter(self._is_ordinary, model["merges"]))
        return json.dumps(tokenizer)

    def rename_in_chat(self, text: str, places: list[Place]) -> tuple[str, Callable[[int], int]]:
        """Rename the tokens outside the messages. The function tells where a character went."""
        pieces, done, ends, shifts = [], 0, [], [0]
        starts = [0, *(place.end for place in places)]
        for start, end in zip(starts, [*(place.start for place in places), len(text)], strict=True):
            for match in self.pattern.finditer(text, max(start, done), end):
                pieces += [text[done : match.start()], self._names[match[0]]]
                done = match.end()
                ends.append(done)
                shifts.append(shifts[-1] + len(pieces[-1]) - len(match[0]))
        return "".join(pieces) + text[done:], lambda at: at + shifts[bisect_right(ends, at)]

    def _rename(self, token: str) -> str:
        return self._names.get(token, token)

    def _is_ordinary(self, merge: Any) -> bool:
        return self._names.keys().isdisjoint([*merge, "".join(merge)])
