"""What the exports of chat services share: what they leave out, and how a chat is joined.

A format turns each message into a row, or names the reason why it is none. A chat in which many
people speak is then disentangled, and any other is cut at its long silences.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias

import ijson

from coarsen.core.messages import KEPT, Row
from coarsen.core.settings import Settings
from coarsen.readers.containers.json_files import MAX_NESTING, Feed, Object, naming_faults
from coarsen.readers.fields import as_text, getter
from coarsen.readers.format import Found, Joining
from coarsen.readers.source import MAX_RECORD_BYTES, BadRecord, Container, Source

JOINS_AND_PARTS = "joins and parts"
NOTICES = "notices"
CALLS = "voice and video calls"
MEDIA = "messages with only media or attachments"
DELETED = "deleted messages"

SMALL_GROUP, SMALL_CHANNEL = 10, 5
"""The most speakers in a chat that is not busy. In an open channel, more goes on at once."""
JUDGED_MESSAGES = 20_000
"""The speakers are counted in so many of a chat's first messages."""

Parsed: TypeAlias = Row | str
"""A message, or the reason why a record is none."""
Numbered: TypeAlias = Iterable[tuple[int, Object]]


def parse_messages(
    source: Source, records: Numbered, parse: Callable[[Object], Parsed]
) -> Iterator[Row]:
    """Yield a row for each message, with its place and its --keep fields. Count the others."""
    kept = {KEPT + name: getter((path,)) for name, path in source.options.kept}
    for number, record in records:
        try:
            parsed = parse(record)
        except BadRecord as fault:
            source.reject(number, fault)
            continue
        if isinstance(parsed, str):
            source.drop(parsed, number)
        else:
            parsed["source"], parsed["record"] = source.name, number
            yield parsed | {name: as_text(get(record)) for name, get in kept.items()}


def choose_joining(rows: Iterable[Row], most_speakers: int, options: Settings) -> Joining:
    """Return how to join a chat that opens with these rows."""
    speakers = set()
    for row in islice(rows, JUDGED_MESSAGES):
        if not row.get("is_bot"):
            speakers.add(row["sender"])
        if len(speakers) > most_speakers:
            return Joining.STREAM
    return Joining.STREAM if options.disentangle else Joining.CHATS


def join_chat(source: Source, rows: Iterable[Row], most_speakers: int, shared: Row) -> Found:
    """Yield one chat's rows, with its joining and the columns that they share."""
    rows = iter(rows)
    first = list(islice(rows, JUDGED_MESSAGES))
    shared = {"joining": choose_joining(first, most_speakers, source.options).name} | shared
    return ([shared | row] for row in chain(first, rows))


class Document:
    """Reads JSON whose lists of `messages` are too long to hold, one message at a time.

    A chat is the outer object, or one in `chats.list` or `left_chats.list`, as Telegram has them.
    """

    def __init__(self, source: Source) -> None:
        source.container = Container.JSON  # Its records are counted, also on one line.
        self._source, self._number = source, 1

    def chats(self, *needed: str) -> Iterator[tuple[Object, Numbered]]:
        """Yield each chat's other fields, and its messages, which must be used up in turn.

        Where a needed field comes after the messages, they are held until it has been read.
        """
        with naming_faults(self._source, lambda: self._number):
            self._feed = Feed(self._source)
            self._events = ijson.basic_parse(self._feed, multiple_values=True)
            for event, _ in self._events:
                if event == "start_map":
                    yield from self._read_chat(needed, 0)

    def _read_chat(self, needed: tuple[str, ...], depth: int) -> Iterator[tuple[Object, Numbered]]:
        chat: Object = {}
        held: list[tuple[int, Object]] | None = None
        for key in self._keys():
            event, value = next(self._events)
            if key == "messages" and event == "start_array":
                if chat.keys() >= set(needed):
                    yield chat, self._read_messages()
                else:
                    held = self._hold(self._read_messages())
            elif key in ("chats", "left_chats") and event == "start_map" and not depth:
                yield from self._read_chat(needed, 1)
            elif key == "list" and event == "start_array" and depth == 1:
                while (opening := next(self._events))[0] == "start_map":
                    yield from self._read_chat(needed, 2)
                if opening[0] != "end_array":
                    raise BadRecord("a chat is not a JSON object")
            else:
                chat[key], self._feed.size = self._build((event, value)), 0
        if held is not None:
            yield chat, held

    def _read_messages(self) -> Iterator[tuple[int, Object]]:
        with naming_faults(self._source, lambda: self._number):
            while (opening := next(self._events))[0] != "end_array":
                message = self._build(opening)
                self._source.characters += self._feed.size
                number, self._number, self._feed.size = self._number, self._number + 1, 0
                if isinstance(message, dict):
                    yield number, message
                else:
                    self._source.reject(number, BadRecord("the message is not a JSON object"))

    def _hold(self, messages: Numbered) -> list[tuple[int, Object]]:
        held, limit = [], self._source.characters + MAX_RECORD_BYTES
        for message in messages:
            held.append(message)
            if self._source.characters > limit:
                raise BadRecord(
                    f"over {MAX_RECORD_BYTES:,} characters of messages come before the chat's name",
                    "Give the export as the service wrote it",
                )
        return held

    def _keys(self) -> Iterator[str]:
        while (key := next(self._events))[0] != "end_map":
            yield key[1]

    def _build(self, opening: tuple[str, Any], depth: int = 0) -> Any:
        """Return the value that opens with this event."""
        event, value = opening
        if depth > MAX_NESTING:
            raise BadRecord(f"JSON is nested over the limit of {MAX_NESTING} levels", "Flatten it")
        if event == "start_map":
            return {key: self._build(next(self._events), depth + 1) for key in self._keys()}
        if event != "start_array":
            return value
        items = []
        while (opening := next(self._events))[0] != "end_array":
            items.append(self._build(opening, depth + 1))
        return items


def list_messages(source: Source) -> Iterator[Object]:
    """Yield the messages of all the chats in a document."""
    return (message for _, messages in Document(source).chats() for _, message in messages)


def find_reason(stock: dict[str, re.Pattern[str]], text: str) -> str | None:
    """Return the reason under which a service's own wording is counted, if the text is one."""
    return next((reason for reason, wording in stock.items() if wording.fullmatch(text)), None)


def with_address(label: str, address: str) -> str:
    """Spell a link as plain text: its label, and then its address if that says more."""
    if not label or not address or address.rstrip("/").endswith(label.rstrip("/")):
        return label or address
    return f"{label} ({address})"
