"""Read what a chat holds beside its texts: reasoning, tool calls, weights, and ranked replies.

Calls and tools are stored as JSON in the shape of OpenAI's `tool_calls` and `tools`. That of the
older `function_call` and `functions`, of ShareGPT, and of typed parts is brought into it.
"""

import json
import math
import re
from collections.abc import Callable, Iterator
from hashlib import sha256
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coarsen.core.messages import (
    ASSISTANT,
    STORED,
    SYSTEM,
    THINKING,
    TOOL,
    USER,
    Holds,
    Row,
    as_mask,
)
from coarsen.core.ragged import Bools
from coarsen.core.terminal import quoted
from coarsen.readers.containers.json_files import Object, load, whole_characters
from coarsen.readers.fields import as_text, unpack
from coarsen.readers.records import Records
from coarsen.readers.source import BadRecord

CALL_ROLES = ("function_call", "tool_call")
"""In ShareGPT's layout, a message from one of these is a call, spelt as JSON."""
MEDIA = ("image", "images", "image_url", "image_path", "audio", "audios", "video", "videos")
INDISPENSABLE = (*MEDIA, "train_detail", "training_detail")
"""A chat is wrong without these. The last two mark the stretches of a reply that are learned."""
REASONING = ("reasoning_content", "reasoning", "thinking")
TOOLS = ("tools", "functions", "input.tools")
_OTHER_KEYS = {"reasoning": REASONING[1:], "tool_calls": ("function_call", "function_calls")}
RECORD_MARKS = ("weight", "train", "label", "kto_tag")
_MARKS = (*RECORD_MARKS, "training", "loss", "loss_mask", "review_result", "masked")
_TEXT_PARTS = (None, "text", "input_text", "output_text", "refusal")
_REASONING_PARTS = ("reasoning", "thinking")
_CALL_PARTS = ("tool_call", "tool_use", "function_call")
_SPOKEN_TURN = re.compile(r"\n\n(Human|Assistant): ?")

KEYS = (
    *(column.chat_key for column in STORED if column.chat_key),
    *(key for keys in _OTHER_KEYS.values() for key in keys),
    *_MARKS,
    "deleted",
    "rank",
    "refusal",
)
"""The fields of a message that `read_chat_columns` looks at."""


class Parts(NamedTuple):
    """A message whose content is a list of typed parts."""

    text: str
    reasoning: str | None = None
    tool_calls: str | None = None
    others: tuple[str, ...] = ()
    """What the parts are that cannot be carried."""


def read_chat_columns(items: Records) -> dict[str, pa.Array]:
    """Read every column that has a `chat_key`, and the marks of replies that are good or bad."""
    present, columns = items.keys(), {}
    for column in STORED:
        keys = (column.chat_key or "", *_OTHER_KEYS.get(column.name, ()))
        if column.chat_key and not present.isdisjoint(keys):
            read: Callable[[Any], Any] = spell if column.type == pa.string() else _as_number
            read = spell_calls if column.name == "tool_calls" else read
            is_exact = column.type == pa.string() and column.holds is not Holds.JSON
            at_once = filled_texts if is_exact else None
            found = (
                items.convert(items.objects_at((key,)), read, column.type, at_once=at_once)
                for key in keys
            )
            columns[column.name] = pc.coalesce(*found)
    if (is_bad := find_bad(items, _MARKS)).any():
        columns["weight"] = pc.if_else(
            is_bad, 0.0, columns.get("weight", pa.nulls(len(items), "double"))
        )
    if not present.isdisjoint(TOOLS):  # Some chats have them on their system prompt.
        columns["tools"] = items.convert(items.objects_at(TOOLS), spell_tools)
    if "deleted" in present:
        columns["is_deleted"] = items.convert(items.column(("deleted",)), _is_true, pa.bool_())
    if "rank" in present:
        columns["rank"] = items.convert(items.column(("rank",)), _as_rank, pa.int32())
    return columns


def find_bad(records: Records, marks: tuple[str, ...]) -> Bools:
    """Return which messages or records are marked as not to be learned."""
    keys, is_bad = records.keys(), np.zeros(len(records), bool)
    # Outside KTO's layout, a label of 0 is more likely a class.
    tests = {"masked": _is_true, "label": _is_false_or_zero if "completion" in keys else _is_false}
    for mark in keys.intersection(marks):
        test = tests.get(mark, _is_false_or_zero)
        is_bad |= as_mask(records.convert(records.column((mark,)), test, pa.bool_()))
    return is_bad


def _is_false(value: object) -> bool:
    return value is False or (isinstance(value, str) and value.strip().lower() == "false")


def _is_false_or_zero(value: object) -> bool:
    return _is_false(value) or value in (0, "0", "0.0")


def _is_true(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1")


def filled_texts(values: pa.Array) -> pa.Array:
    if values.type != pa.string():
        return pa.nulls(len(values), pa.string())
    return pc.if_else(pc.equal(values, ""), pa.scalar(None, pa.string()), values)


def spell(value: object) -> str | None:
    """Return a value as text, with its white space. An empty one is None."""
    return (whole_characters(value) or None) if isinstance(value, str) else as_text(value)


def _as_number(value: Any) -> float | None:
    try:
        number = float(value) if value != "" else math.nan
    except (TypeError, ValueError, OverflowError):
        number = math.inf
    if math.isinf(number) or number < 0:
        raise BadRecord(f"the weight {quoted(value)} is not a number from 0")
    return None if math.isnan(number) else number


def _as_rank(value: object) -> int | None:
    """Another kind of rank, such as a forum member's, is none."""
    return int(match[1]) if (match := re.fullmatch(r"([0-9]{1,9})(?:\.0)?", str(value))) else None


def spell_calls(value: object) -> str | None:
    """Return one call or a list of them, in any of the known shapes, as OpenAI's JSON."""
    renamed = dict.fromkeys(("input", "args", "parameters"), "arguments")
    return _spell_functions(value, "a tool call", renamed)


def spell_tools(value: object) -> str | None:
    return _spell_functions(value, "a tool's definition", {"input_schema": "parameters"})


def _spell_functions(value: Any, what: str, renamed: dict[str, str]) -> str | None:
    if isinstance(value, str):
        try:
            value = load(value) if value.strip() else None
        except BadRecord as fault:
            raise BadRecord(f"{what} is {fault.cause}") from fault
    if not value or value != value:  # NaN is how pandas spells nothing.
        return None
    items = map(unpack, value if isinstance(value, list) else [value])
    return as_text([_as_function(item, what, renamed) for item in items])


def _as_function(item: object, what: str, renamed: dict[str, str]) -> Object:
    if isinstance(item, dict) and isinstance(item.get("function"), dict):
        return item
    if not isinstance(item, dict) or not isinstance(item.get("name"), str):
        raise BadRecord(f"{what} names no function: {quoted(item)}")
    keys = (key for key in item if key not in ("id", "type") and item[key] is not None)
    function = {renamed.get(key, key): item[key] for key in keys}
    return {
        **({"id": item["id"]} if item.get("id") else {}),
        "type": "function",
        "function": function,
    }


def split_call(text: str) -> Parts:
    """Read the value of ShareGPT's `function_call`: JSON, perhaps after some reasoning."""
    thinking = THINKING.match(text) if text.lstrip().startswith("<think>") else None
    calls = spell_calls(text[thinking.end() :] if thinking else text)
    return Parts("", thinking and thinking[2].strip("\n"), calls)


def split_parts(parts: list[Any]) -> Parts:
    """Sort a list of parts into text, reasoning and calls. Each has its `type` and its value."""
    texts, thoughts, calls, others = list[str](), list[str](), [], []
    for part in map(unpack, parts):
        part = part if isinstance(part, dict) else {"text": part}
        kind = "thinking" if part.get("thought") is True else part.get("type")
        values = (part.get(key) for key in ("text", "value", str(kind)))
        value = next((value for value in values if value is not None), None)
        if kind in _REASONING_PARTS and isinstance(value, list):  # As Mistral nests it.
            value = split_parts(value).text
        if _is_false_or_zero(part.get("train")) or _is_false_or_zero(part.get("weight")):
            others.append("a part that is not to be learned")
        elif kind in _CALL_PARTS:
            calls += json.loads(spell_calls(part if value is None else value) or "[]")
        elif kind in _TEXT_PARTS + _REASONING_PARTS and isinstance(value, str):
            (texts if kind in _TEXT_PARTS else thoughts).append(whole_characters(value))
        else:
            others.append(f"a part of the type {quoted(kind or ', '.join(part))}")
    return Parts("\n".join(texts), "\n".join(thoughts) or None, spell_calls(calls), tuple(others))


def holds_parts(result: object) -> bool:
    """Whether a tool's result is a list of typed parts, and not data of the tool's own."""
    parts = map(unpack, result) if isinstance(result, list) else ()
    kinds = (str(part.get("type")) for part in parts if isinstance(part, dict))
    return any(re.fullmatch(r"(?:input_|output_)?(?:text|image|audio)(?:_url)?", k) for k in kinds)


def spread_results(messages: list[Object]) -> Iterator[Object]:
    """Yield the messages, and as a tool's each `tool_result` that Anthropic has in a user's."""
    for message in messages:
        if not isinstance(parts := message.get("content"), list):
            yield message
            continue
        results = [p for p in parts if isinstance(p, dict) and p.get("type") == "tool_result"]
        for each in results:
            content, call = each.get("content") or "", each.get("tool_use_id")
            yield {"role": TOOL, "content": content, "tool_call_id": call}
        if len(results) < len(parts) or not parts:
            yield message | {"content": [part for part in parts if part not in results]}


def as_turns(value: Any, role: str) -> list[Object]:
    """Return a prompt or a reply as messages: from a text, a message, or a list of messages."""
    if isinstance(value, str) and _SPOKEN_TURN.match(value):  # As in Anthropic's hh-rlhf.
        _, *pieces = _SPOKEN_TURN.split(value)
        turns = zip(pieces[::2], pieces[1::2], strict=True)
        return [{"role": who, "content": text} for who, text in turns if text]
    if isinstance(value, dict):
        return [value]
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        are_parts = all(item.keys().isdisjoint(("role", "from")) for item in value)
        return [{"role": role, "content": value}] if value and are_parts else value
    if isinstance(value, list):
        raise BadRecord(f"{quoted(value)} is neither one text nor a list of messages")
    text = spell(value)
    return [{"role": role, "content": text}] if text else []


def history_as_turns(history: Any) -> list[Object]:
    """Return Alpaca's `history`, a list of earlier prompts with their replies, as messages."""
    pairs = unpack(history) or []
    if not isinstance(pairs, list) or not all(isinstance(p, list) and len(p) == 2 for p in pairs):
        raise BadRecord("'history' is not a list of pairs of a prompt and a reply")
    roles = (USER, ASSISTANT)
    return [{"role": r, "content": t} for pair in pairs for r, t in zip(roles, pair, strict=True)]


def flatten_tree(record: Object) -> Iterator[Object]:
    """Yield the messages of OpenAssistant's tree, whose answers are nested in `replies`."""
    waiting = [record["prompt"] if isinstance(record.get("prompt"), dict) else record]
    while waiting:
        yield (message := waiting.pop())
        replies = unpack(message.get("replies")) or []
        if not isinstance(replies, list) or not all(isinstance(each, dict) for each in replies):
            raise BadRecord("'replies' is not a list of messages")
        waiting += (each | {"parent_id": message.get("message_id")} for each in reversed(replies))


def rank_sides(prompt: list[Row], chosen: list[Row], rejected: list[Row]) -> list[list[Row]]:
    """Return a preference pair as two chains of one thread, of which only the chosen is learned.

    A side may repeat the prompt, or stand in its place. The ids follow from the content.
    """
    opening = list(takewhile(lambda row: row["role"] == SYSTEM, prompt))
    sides = []
    for side in (chosen, rejected):
        is_whole = side[0]["role"] in (USER, SYSTEM) and (
            not prompt[len(opening) :] or prompt[len(opening)]["text"] in (r["text"] for r in side)
        )
        sides.append([*(opening * (side[0]["role"] == USER) if is_whole else prompt), *side])
    ids = [_ids_of(side) for side in sides]
    shared = min(sum(map(str.__eq__, *ids)), *(len(side) - 1 for side in sides))
    if not shared:
        raise BadRecord(
            "'chosen' and 'rejected' have no prompt", "Name it with --field prompt=PATH"
        )
    for rank, (side, own) in enumerate(zip(sides, ids, strict=True)):
        own[shared:] = (f"{id_}-{rank}" for id_ in own[shared:])
        for place, row in enumerate(side):
            side[place] = row | {
                "message_id": own[place],
                "reply_to": own[place - 1] if place else None,
            }
            side[place] |= {"root": own[shared - 1], "rank": rank if place == shared else None}
            if row["role"] == ASSISTANT and (rank or place < shared):
                side[place]["weight"] = 0.0
    return sides


def _ids_of(rows: list[Row]) -> list[str]:
    """Return an id for each message, which follows from it and from all before it."""
    digest, ids = sha256(), []
    for row in rows:
        digest.update(
            repr([row.get(key) for key in ("role", "text", "reasoning", "tool_calls")]).encode()
        )
        # Letters alone, so that no mask takes an id for a number.
        ids.append(digest.hexdigest()[:16].translate(str.maketrans("0123456789", "ghijklmnop")))
    return ids
