import json
from collections import defaultdict
from itertools import groupby

import numpy as np

import coarsen


def sequences_by_dialogue(folder):
    """Each dialogue's sequences from all splits, as dictionaries of their slices of the rows."""
    found = defaultdict(list)
    for split, size in coarsen.stats(folder).splits.items():
        for row in coarsen.Packed(folder, split) if size.rows else ():
            ends = np.cumsum(row["lengths"])
            for dialogue, n, end in zip(row["dialogue_ids"], row["lengths"], ends, strict=True):
                names = ("input_ids", "labels", "position_ids", "token_kinds")
                found[split, dialogue].append({k: row[k][end - n : end].tolist() for k in names})
    return dict(sorted(found.items()))


def runs_of(kind, ids, kinds):
    runs = groupby(zip(ids, kinds, strict=True), key=lambda pair: pair[1])
    return [[id_ for id_, _ in run] for found, run in runs if found == kind]


def exported_chats(data, output):
    """In the order of `sequences_by_dialogue`, and without those that have no reply."""
    coarsen.export(data, output, to="jsonl")
    lines = (line for path in sorted(output.iterdir()) for line in path.read_text().splitlines())
    chats = (json.loads(line)["messages"] for line in lines)
    return [chat for chat in chats if any(message["role"] == "assistant" for message in chat)]


def build_chats(folder, *chats, **options):
    """Build from chats given as texts, in which the user speaks first, or as (role, text) pairs."""
    roles = ("user", "assistant")
    path = folder / "chats.jsonl"
    with path.open("w") as file:
        for chat in chats:
            pairs = ((roles[n % 2], m) if isinstance(m, str) else m for n, m in enumerate(chat))
            messages = [{"role": role, "content": content} for role, content in pairs]
            print(json.dumps({"messages": messages}), file=file)
    coarsen.build(path, output=folder / "data", split="100/0/0", workers=1, **options)
    return folder / "data"


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
