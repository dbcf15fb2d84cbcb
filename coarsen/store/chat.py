"""A data set's dialogues as chat messages, for the JSONL export and for `pack`.

A dialogue that came with roles keeps them, and each utterance is one message again. Without roles,
the first speaker is the user and all others are the assistant. There, and in a chain of tweets,
utterances in a row from one role make one message, since many chat templates need roles that
alternate.
"""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa

from coarsen.core.corpora import TWITTER
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import ASSISTANT, USER, without_addressee
from coarsen.store.layout import PartPaths, stream_of
from coarsen.store.manifest import Manifest, Part
from coarsen.store.rows import read_rows
from coarsen.store.snapshot import Snapshot

# Only whole entities: `html.unescape` alone would turn "rock&not" into "rock¬".
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")


class ChatMessage(NamedTuple):
    role: str
    content: str
    plans: list[list[str]]
    """The coarse sequence of each of its utterances. Empty unless a stream was asked for."""


class Chat(NamedTuple):
    dialogue_id: int
    messages: list[ChatMessage]
    """One or more."""


class _Row(NamedTuple):
    dialogue_id: int
    source: str
    speaker: int
    role: str | None
    text: str
    addressee: str | None
    plan: list[str] | None = None


def plan_stream(manifest: Manifest, scheme: str) -> str:
    """Find the stream that `--plan` names, by its own name or its scheme's."""
    if (stream := stream_of(scheme)) not in manifest.streams[1:]:
        schemes = ", ".join(str(stream.scheme) for stream in manifest.described[1:])
        raise CoarsenError(
            f"The data set has no {scheme} sequences for --plan. Choose from: {schemes}."
        )
    return stream


def read_chats(snapshot: Snapshot[Manifest], split: str, plan: str | None = None) -> Iterator[Chat]:
    """Read a split's dialogues in order, with the sequences of the stream `plan`."""
    for part in snapshot.manifest.parts(split):
        yield from read_part_chats(snapshot, part, plan)


def read_part_chats(
    snapshot: Snapshot[Manifest], part: tuple[PartPaths, Part], plan: str | None = None
) -> Iterator[Chat]:
    """Read the dialogues of one of `manifest.parts()`, after checking its file's hash."""
    return chats_in(read_rows(snapshot, part, chat_columns(plan)), snapshot.manifest)


def chat_columns(plan: str | None) -> list[str]:
    """List the columns that `chats_in` needs, in its order."""
    return [*_Row._fields[:-1], *([plan] if plan else [])]


def is_tweet_format(name: str) -> bool:
    return name.startswith(("twcs", "twitter", "twarc", "snscrape"))


def chats_in(batches: Iterable[pa.RecordBatch], manifest: Manifest) -> Iterator[Chat]:
    """Turn rows into chats. The batches have `chat_columns`, and together whole dialogues."""
    holds_tweets = {file.name: is_tweet_format(file.format) for file in manifest.inputs}
    only_tweets = all(holds_tweets.values())
    rows = chain.from_iterable(map(_as_rows, batches))
    for dialogue_id, group in groupby(rows, key=attrgetter("dialogue_id")):
        dialogue = list(group)
        has_roles = any(row.role for row in dialogue)
        is_tweets = holds_tweets.get(dialogue[0].source, only_tweets)
        messages = _as_messages(dialogue, is_escaped=is_tweets or manifest.corpus is TWITTER)
        yield Chat(dialogue_id, messages if has_roles and not is_tweets else _merge_runs(messages))


def _as_rows(batch: pa.RecordBatch) -> Iterator[_Row]:
    return map(_Row, *(column.to_pylist() for column in batch.columns))


def _as_messages(dialogue: list[_Row], *, is_escaped: bool) -> list[ChatMessage]:
    """Make a message of each utterance."""
    user = next((row.speaker for row in dialogue if row.role in (USER, None)), None)
    messages = []
    for row in dialogue:
        role = row.role or (USER if row.speaker == user else ASSISTANT)
        # A message that is a nickname and no more has nothing else to say.
        text = without_addressee(row.text, row.addressee) or row.text
        if is_escaped:
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        messages.append(ChatMessage(role, text, [] if row.plan is None else [row.plan]))
    return messages


def _merge_runs(messages: list[ChatMessage]) -> list[ChatMessage]:
    merged = []
    for role, group in groupby(messages, key=attrgetter("role")):
        run = list(group)
        content = "\n".join(message.content for message in run)
        merged.append(ChatMessage(role, content, [plan for each in run for plan in each.plans]))
    return merged
