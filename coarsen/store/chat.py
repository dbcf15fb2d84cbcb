"""A data set's dialogues as chat messages with their plans, for the exports and for `pack`.

A dialogue that came with roles keeps them, and each utterance is one message again. Without roles,
the first speaker is the user and all others are the assistant. There, and in a chain of tweets,
utterances in a row from one role make one message, since many chat templates need roles that
alternate.

The chains of a thread, and the two sides of a preference pair, repeat their shared start. So chats
are read a thread at a time, and each message says how much of it an earlier chain has had.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, islice, pairwise
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow.compute as pc

from coarsen.core.corpora import TWITTER
from coarsen.core.errors import CoarsenError
from coarsen.core.messages import (
    ASSISTANT,
    COLUMNS,
    THINKING,
    USER,
    Holds,
    Messages,
    as_mask,
    cut_by_size,
    without_addressee,
)
from coarsen.core.ragged import Ints, offsets_of, split
from coarsen.store.layout import stream_of
from coarsen.store.manifest import Manifest, Stream
from coarsen.store.rows import read_messages
from coarsen.store.snapshot import Snapshot

BATCH_BYTES = 1 << 18
MOST_PLAN_WORDS, LONGEST_PLAN_WORD = 16, 32
_FORMATS_WITH_NAMES = ("messages", "sharegpt", "preference", "completion")
_PLANNED = re.compile(r"\s*\[([^\[\]\n]*)\] ?(.*)", re.DOTALL)
_NO_BRACKETS = str.maketrans("[]", "()")
# Only whole entities: `html.unescape` alone would turn "rock&not" into "rock¬".
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});")


class ChatMessage(NamedTuple):
    role: str
    content: str
    extras: dict[str, Any]
    """Its other keys as OpenAI spells them, such as `tool_calls` and `weight`."""
    coarse: list[str] | None = None
    """Its utterances' tokens in the stream that was asked for."""
    rank: int | None = None
    node: int = 0
    """Its number in its thread, which is the same in every chain that shares it."""
    repeated: int | None = None
    """How many of its first characters an earlier chain has had. None if it is all new."""

    @property
    def is_bad(self) -> bool:
        return bool(self.extras.get("weight", 1) <= 0)

    @property
    def is_repeat(self) -> bool:
        return self.repeated == len(self.content)


class Chat(NamedTuple):
    dialogue_id: int
    messages: list[ChatMessage]
    """One or more."""
    tools: list[Any] | None


Thread: TypeAlias = list[Chat]
"""The chains of a thread, the sides of a pair, or one dialogue that stands alone."""


def read_threads(
    snapshot: Snapshot[Manifest], split: str, plan: str | None = None
) -> Iterator[Thread]:
    """Read a split's chats in order, with the tokens of the stream `plan`."""
    for messages in read_whole_threads(snapshot, split, plan):
        yield from make_threads(messages, snapshot.manifest)


def read_whole_threads(
    snapshot: Snapshot[Manifest], split: str, plan: str | None = None
) -> Iterator[Messages]:
    """Read a split in small batches that cut no thread, not even one that lies in two parts."""
    unfinished: list[Messages] = []
    for part in snapshot.manifest.parts(split):
        for read in read_messages(snapshot, part, plan):
            unfinished.append(read)
            if len(_find_threads(read)) == 2:  # One thread, which may go on.
                continue
            messages = Messages.concat(unfinished)
            starts = messages.offsets[_find_threads(messages)][:-1]
            sizes = np.diff(offsets_of(messages.text_sizes())[starts])
            for start, stop in pairwise(starts[cut_by_size(sizes, BATCH_BYTES)].tolist()):
                yield messages.slice(start, stop)
            unfinished = [messages.slice(int(starts[-1]), len(messages))]
    if unfinished:
        yield Messages.concat(unfinished)


def _find_threads(messages: Messages) -> Ints:
    """Return the dialogue at which each thread starts, and then the number of dialogues."""
    firsts = messages.firsts()
    source, record = firsts["source"], firsts["record"]
    goes_on = pc.and_(pc.equal(source[1:], source[:-1]), pc.equal(record[1:], record[:-1]))
    return np.flatnonzero(~np.concatenate(([False], as_mask(goes_on), [False])))


def is_tweet_format(name: str) -> bool:
    return name.startswith(("twcs", "twitter", "twarc", "snscrape"))


class _Row(NamedTuple):
    dialogue_id: int
    source: str
    speaker: int
    role: str | None
    text: str
    author: str | None
    addressee: str | None
    message_id: str | None
    rank: int | None
    tools: str | None
    plan: list[str] | None
    extras: dict[str, Any]


def make_threads(messages: Messages, manifest: Manifest) -> Iterator[Thread]:
    """Turn a batch of whole threads into chats."""
    formats = {file.name: file.format for file in manifest.inputs}
    only_tweets = all(map(is_tweet_format, formats.values()))
    rows = map(_Row, *map(messages.values, _Row._fields[:-1]), _list_extras(messages))
    for dialogues in split(split(list(rows), messages.offsets), _find_threads(messages)):
        form = formats.get(dialogues[0][0].source)
        is_tweets = is_tweet_format(form) if form else only_tweets
        is_escaped = is_tweets or manifest.corpus is TWITTER
        chains = [
            _make_messages(each, is_escaped, form in _FORMATS_WITH_NAMES) for each in dialogues
        ]
        if len(chains) > 1:
            _mark_repeats(chains, dialogues)
        yield [
            Chat(
                each[0].dialogue_id,
                chain if any(row.role for row in each) and not is_tweets else _merge_runs(chain),
                json.loads(each[0].tools or "null"),
            )
            for chain, each in zip(chains, dialogues, strict=True)
        ]


def _list_extras(messages: Messages) -> list[dict[str, Any]]:
    """Return each row's values in the columns that have a chat key, under that key."""
    extras: list[dict[str, Any]] = [{} for _ in range(len(messages))]
    for column in COLUMNS.values():
        if column.chat_key and messages.has(column.name):
            for own, value in zip(extras, messages.values(column.name), strict=True):
                if isinstance(value, float) and value.is_integer():
                    own[column.chat_key] = int(value)  # OpenAI takes no weight of 1.0.
                elif value is not None:
                    own[column.chat_key] = (
                        json.loads(value) if column.holds is Holds.JSON else value
                    )
    return extras


def _make_messages(dialogue: list[_Row], is_escaped: bool, has_names: bool) -> list[ChatMessage]:
    """Make a message of each utterance."""
    roles = {row.role for row in dialogue}
    # Beside a known user, an unknown role is the assistant, even if it speaks first.
    users = (USER,) if USER in roles and ASSISTANT not in roles else (USER, None)
    user = next((row.speaker for row in dialogue if row.role in users), None)
    messages = []
    for row in dialogue:
        role = row.role or (USER if row.speaker == user else ASSISTANT)
        # A message that is a nickname and no more has nothing else to say.
        text = without_addressee(row.text, row.addressee) or row.text
        if is_escaped:
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        is_named = has_names and row.role and row.author is not None
        extras = {"name": row.author, **row.extras} if is_named else row.extras
        if has_names and ASSISTANT in roles and role == ASSISTANT != row.role:
            extras = extras | {"weight": 0}  # A third party's words are not the model's to learn.
        messages.append(ChatMessage(role, text, extras, row.plan, row.rank))
    return messages


def _mark_repeats(chains: list[list[ChatMessage]], dialogues: list[list[_Row]]) -> None:
    """Number a thread's messages. One whose id is masked is known by the chain up to it."""
    nodes: dict[object, int] = {}
    had = set()
    for chain, dialogue in zip(chains, dialogues, strict=True):
        node = -1
        for number, (message, row) in enumerate(zip(chain, dialogue, strict=True)):
            key = row.message_id or (node, row.speaker, row.text, repr(row.extras))
            node = nodes.setdefault(key, len(nodes))
            repeated = len(message.content) if node in had else None
            chain[number] = message._replace(node=node, repeated=repeated)
            if not message.is_bad:
                had.add(node)


def _merge_runs(messages: list[ChatMessage]) -> list[ChatMessage]:
    merged = []
    for _, group in groupby(messages, key=attrgetter("role", "extras")):
        message, *rest = group
        if rest:
            run = [message, *rest]
            repeats = [each.content for each in run if each.is_repeat]
            message = message._replace(
                content="\n".join(each.content for each in run),
                coarse=[token for each in run for token in each.coarse or ()],
                node=run[-1].node,
                repeated=len("\n".join(repeats)) if repeats else None,
            )
        merged.append(message)
    return merged


def split_thinking(reply: str) -> tuple[str, str]:
    """Split a reply into the `<think>` block that may open it, and its answer."""
    match = THINKING.match(reply) if "</think>" in reply else None
    return (match[0], reply[match.end() :]) if match else ("", reply)


def find_plan_stream(manifest: Manifest, scheme: str) -> Stream:
    """Return the stream that `--plan` names, by its own name or its scheme's."""
    if (stream := stream_of(scheme)) not in manifest.streams[1:]:
        schemes = ", ".join(str(stream.scheme) for stream in manifest.described[1:])
        raise CoarsenError(
            f"The data set has no {scheme} sequences for --plan. Choose from: {schemes}."
        )
    return manifest.stream(stream)


def spell_plan(message: ChatMessage, stream: Stream | None) -> str:
    """Return a reply's plan, as in `[present install firefox cmd]`, or "" where none is due.

    It has no suffix, no "none" and no repeat. A reply of only calls or reasoning has no plan.
    """
    if not stream or message.role != ASSISTANT or not split_thinking(message.content)[1].strip():
        return ""
    words = dict.fromkeys(map(_shortener(stream).__getitem__, message.coarse or ()))
    return bracket_plan(islice(filter(None, words), MOST_PLAN_WORDS))


def bracket_plan(words: Iterable[str]) -> str:
    """Put a plan in brackets. An empty one has them too, or `[1] ...` would pass for a plan."""
    return f"[{' '.join(' '.join(words).translate(_NO_BRACKETS).split())}]"


def split_plan(output: str) -> tuple[str | None, str]:
    """Split what a model trained with plans wrote into its plan and its reply.

    Args:
        output: The new tokens, decoded without the special ones.

    Returns:
        The plan without its brackets, or None if the answer opens with no whole plan; and the
        reply, which keeps a `<think>` block that stood before the plan.
    """
    for thinking, answer in (split_thinking(output), ("", output)):
        if match := _PLANNED.fullmatch(answer):
            return match[1], thinking + match[2]
    return None, output


class _Shortener(dict[str, str]):
    def __init__(self, stream: Stream) -> None:
        super().__init__(dict.fromkeys(stream.empty_tokens, ""))
        self._suffixes = stream.suffixes

    def __missing__(self, token: str) -> str:
        suffix = next((each for each in self._suffixes if token.endswith(each)), "")
        short = token.removesuffix(suffix)
        if len(short) > LONGEST_PLAN_WORD:
            return ""
        if suffix:  # Those are few, where a stream of nouns has no end.
            self[token] = short
        return short


_shortener = lru_cache(8)(_Shortener)
