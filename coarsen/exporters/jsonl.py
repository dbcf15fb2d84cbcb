"""Chat `messages`, one dialogue a line, for fine-tuning a language model."""

import json
from collections import Counter
from itertools import chain
from typing import Any

from coarsen.core.messages import ASSISTANT, USER
from coarsen.exporters.common import Create
from coarsen.store.chat import (
    ChatMessage,
    find_plan_stream,
    read_threads,
    spell_plan,
    split_thinking,
)
from coarsen.store.manifest import Manifest, Stream
from coarsen.store.snapshot import Snapshot


def file_names(split: str, stream: str) -> list[str]:
    return [f"{split}.jsonl"]


def write(
    snapshot: Snapshot[Manifest],
    split: str,
    create: Create,
    *,
    plan: str | None = None,
    end_on_reply: bool = False,
    ids: bool = False,
) -> dict[str, int]:
    stream = find_plan_stream(snapshot.manifest, plan) if plan else None
    file = create(f"{split}.jsonl")
    notes: Counter[str] = Counter()
    threads = read_threads(snapshot, split, stream.name if stream else None)
    for dialogue_id, whole, tools in chain.from_iterable(threads):
        if not (messages := _choose_messages(whole, notes, end_on_reply=end_on_reply)):
            continue
        objects = [as_object(message, stream) for message in messages]
        replies = [(m, o) for m, o in zip(messages, objects, strict=True) if m.role == ASSISTANT]
        for message, each in replies:
            if message.is_repeat:
                each["weight"] = 0
        remarks = {
            "that the assistant opens": messages[0].role == ASSISTANT,
            "with a reply of weight 0": any(m.is_bad for m, _ in replies),
            "that repeat an earlier chain's reply, with weight 0": any(
                m.is_repeat for m, _ in replies
            ),
        }
        notes.update(note for note, applies in remarks.items() if applies)
        record = {"dialogue_id": dialogue_id if ids else None, "messages": objects, "tools": tools}
        file.write(as_line(record))
    return dict(notes)


def _choose_messages(
    messages: list[ChatMessage], notes: Counter[str], *, end_on_reply: bool
) -> list[ChatMessage]:
    """Return the messages to write, and count what is left out."""
    if any(message.is_bad and message.rank is not None for message in messages):
        notes["that are a pair's rejected side, left out"] += 1
        return []
    replies = [number for number, message in enumerate(messages) if message.role == ASSISTANT]
    good = [n for n in replies if not (messages[n].is_bad or messages[n].is_repeat)]
    if not end_on_reply:
        notes.update([] if replies else ["with no reply"])
        return messages
    if not good:
        notes[
            "with only bad or repeated replies, left out" if replies else "with no reply, left out"
        ] += 1
        return []
    if after := [message.role for message in messages[good[-1] + 1 :]]:
        what = "the user's last message" if after == [USER] else "what follows the last reply"
        notes[f"without {what}"] += 1
    return messages[: good[-1] + 1]


def as_object(message: ChatMessage, stream: Stream | None) -> dict[str, Any]:
    """Return a message in OpenAI's layout, with a reply's plan before its answer."""
    content: str | None = message.content
    if plan := spell_plan(message, stream):
        thinking, answer = split_thinking(message.content)
        content = f"{thinking}{plan} {answer}"
    elif not content and message.extras.get("tool_calls"):
        content = None
    return {"role": message.role, "content": content, **message.extras}


def as_line(record: dict[str, Any]) -> bytes:
    """Write the keys that have a value, in ASCII, since some readers end a line at U+2028."""
    given = {key: value for key, value in record.items() if value is not None}
    return json.dumps(given).encode() + b"\n"
