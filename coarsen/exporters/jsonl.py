"""Chat `messages`, one dialogue a line, for fine-tuning a language model."""

import json
from collections import Counter

from coarsen.core.corpora import escape
from coarsen.core.messages import ASSISTANT, USER
from coarsen.exporters.destination import Create
from coarsen.store.chat import ChatMessage, plan_stream, read_chats
from coarsen.store.manifest import Manifest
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
    stream = plan_stream(snapshot.manifest, plan) if plan else None
    file = create(f"{split}.jsonl")
    notes: Counter[str] = Counter()
    for dialogue_id, messages in read_chats(snapshot, split, stream):
        roles = [message.role for message in messages]
        if ASSISTANT not in roles:
            notes["with no reply, left out" if end_on_reply else "with no reply"] += 1
            if end_on_reply:
                continue
        elif end_on_reply and (after := roles[::-1].index(ASSISTANT)):
            is_question = roles[-after:] == [USER]
            what = "the user's last message" if is_question else "what follows the last reply"
            notes[f"without {what}"] += 1
            del messages[-after:]
        if roles[0] == ASSISTANT:
            notes["that the assistant opens"] += 1
        record: dict[str, object] = {"dialogue_id": dialogue_id} if ids else {}
        record["messages"] = list(map(_as_object, messages))
        # In ASCII, since some readers end a line at U+2028 and its like.
        file.write(json.dumps(record).encode() + b"\n")
    return dict(notes)


def _as_object(message: ChatMessage) -> dict[str, str]:
    role, content, plans = message
    if plans and role == ASSISTANT:
        spelt = " | ".join(" ".join(map(escape, plan)) for plan in plans)
        content = f"<plan>{spelt}</plan>\n{content}"
    return {"role": role, "content": content}
