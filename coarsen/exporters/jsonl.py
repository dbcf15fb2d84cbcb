"""Chat `messages`, one dialogue a line, for fine-tuning a language model."""

import json
from collections import Counter
from itertools import groupby
from pathlib import Path

from coarsen.exporters.destination import Create
from coarsen.exporters.rows import Columns, dialogues
from coarsen.store.manifest import Manifest

_USER, _ASSISTANT = "user", "assistant"


def file_names(split: str, stream: str) -> list[str]:
    return [f"{split}.jsonl"]


def write(
    folder: Path,
    manifest: Manifest,
    split: str,
    create: Create,
    *,
    plan: str | None,
    end_on_reply: bool,
) -> dict[str, int]:
    file = create(f"{split}.jsonl")
    notes: Counter[str] = Counter()
    for dialogue in dialogues(folder, manifest, split, ["text", plan] if plan else ["text"]):
        messages = _messages(dialogue)
        if len(messages) == 1:
            notes["with no reply, left out" if end_on_reply else "with no reply"] += 1
        elif end_on_reply and messages[-1]["role"] == _USER:
            notes["without the user's last message"] += 1
            messages.pop()
        if len(messages) > 1 or not end_on_reply:
            # In ASCII, since some readers end a line at U+2028 and its like.
            file.write(json.dumps({"messages": messages}).encode() + b"\n")
    return dict(notes)


def _messages(dialogue: Columns) -> list[dict[str, str]]:
    """Chat templates need two roles that alternate, so all who answer are one assistant."""
    roles = [_ASSISTANT if speaker else _USER for speaker in dialogue.speakers]
    messages = []
    for role, rows in groupby(zip(roles, *dialogue.texts, strict=True), key=lambda row: row[0]):
        _, texts, *plans = zip(*rows, strict=True)
        plan = f"<plan>{' | '.join(plans[0])}</plan>\n" if plans and role == _ASSISTANT else ""
        messages.append({"role": role, "content": plan + "\n".join(texts)})
    return messages
