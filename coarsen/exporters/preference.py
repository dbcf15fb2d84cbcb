"""Pairs of a better and a worse reply to one prompt, as TRL's preference trainers read them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple

from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ASSISTANT
from coarsen.exporters.common import Create
from coarsen.exporters.jsonl import as_line, as_object, file_names
from coarsen.store.chat import Chat, ChatMessage, Thread, find_plan_stream, read_threads
from coarsen.store.manifest import Manifest
from coarsen.store.snapshot import Snapshot

__all__ = ["file_names", "require_pairs", "write"]

_PAIRS = "pairs written"


class _Answer(NamedTuple):
    """A ranked message, in the first chain that has it."""

    chat: Chat
    start: int
    rank: int

    @property
    def messages(self) -> list[ChatMessage]:
        return self.chat.messages[self.start :]


def write(
    snapshot: Snapshot[Manifest],
    split: str,
    create: Create,
    *,
    plan: str | None = None,
    ids: bool = False,
) -> dict[str, int]:
    stream = find_plan_stream(snapshot.manifest, plan) if plan else None
    create = cache(create)  # A split with no pair gets no file, since `datasets` refuses one.
    notes = Counter({_PAIRS: 0})

    def spell(messages: list[ChatMessage]) -> list[dict[str, Any]]:
        objects = (as_object(message, stream) for message in messages)
        return [{key: each[key] for key in each if key != "weight"} for each in objects]

    for thread in read_threads(snapshot, split, stream.name if stream else None):
        has_pair = False
        for better, worse in _find_pairs(thread):
            # A rejected answer is marked to its end. In a tree, a rank is of one reply alone.
            length = None if worse.messages[0].is_bad else 1
            chosen, rejected = spell(better.messages[:length]), spell(worse.messages[:length])
            if chosen == rejected:
                notes["pairs of equal replies, left out"] += 1
            elif any(ASSISTANT not in [m["role"] for m in side] for side in (chosen, rejected)):
                notes["pairs of messages that are no replies, left out"] += 1
            else:
                prompt = spell(better.chat.messages[: better.start])
                record = {"prompt": prompt, "chosen": chosen, "rejected": rejected}
                sides = {
                    "chosen_id": better.chat.dialogue_id,
                    "rejected_id": worse.chat.dialogue_id,
                }
                line = as_line((sides if ids else {}) | record | {"tools": better.chat.tools})
                create(f"{split}.jsonl").write(line)
                notes[_PAIRS] += 1
                has_pair = True
        if not has_pair:
            notes["dialogues that give no pair"] += len(thread)
    return dict(notes)


def _find_pairs(thread: Thread) -> Iterator[tuple[_Answer, _Answer]]:
    """Yield every two answers to one message that differ in rank, the better one first."""
    answers: defaultdict[int, dict[tuple[int, int], _Answer]] = defaultdict(dict)
    for chat in thread:
        for start, message in enumerate(chat.messages[1:], 1):
            if message.rank is not None:
                rivals = answers[chat.messages[start - 1].node]
                rivals.setdefault((message.rank, message.node), _Answer(chat, start, message.rank))
    for rivals in answers.values():
        for better, worse in permutations([rivals[key] for key in sorted(rivals)], 2):
            if better.rank < worse.rank and not better.messages[0].is_bad:
                yield better, worse


def require_pairs(snapshot: Snapshot[Manifest], notes: Iterable[dict[str, int]]) -> None:
    """Raise unless the notes of some split tell of a pair."""
    if not any(each.get(_PAIRS) for each in notes):
        raise CoarsenError(
            f"{snapshot.label} has no two ranked replies to one prompt. Build it from records "
            "with chosen and rejected, or from threads with ranks and --chains all."
        )
