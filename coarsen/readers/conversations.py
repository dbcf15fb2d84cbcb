"""From messages and their authors to a dialogue."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias

from coarsen.core.dialogue import Dialogue, speakers_and_turns
from coarsen.core.report import EMPTY_MESSAGES
from coarsen.readers.source import Source, check_size

Message: TypeAlias = tuple[Hashable, str]
"""An author and a text. Messages whose author is None are taken to alternate between two."""


def dialogues(
    source: Source, conversations: Iterable[tuple[int, Iterable[Message]]], unit: str = "line"
) -> Iterator[Dialogue]:
    """A dialogue for each numbered conversation in which something is said."""
    for number, messages in source.parsed(conversations, lambda raw: said(source, raw), unit):
        if messages:
            yield dialogue(messages, source.name, number)
        else:
            source.report.leave_out("conversations with no message")


def said(source: Source, messages: Iterable[Message]) -> list[Message]:
    """The messages that are not empty, stripped."""
    kept, size = [], 0
    for author, text in messages:
        size += len(text)
        check_size(size)
        if text := text.strip():
            kept.append((author, text))
        else:
            source.report.leave_out(EMPTY_MESSAGES)
    return kept


def dialogue(
    messages: Sequence[Message], name: str, record: int, root: str | None = None
) -> Dialogue:
    authors = [
        (None, index % 2) if author is None else author
        for index, (author, _) in enumerate(messages)
    ]
    return Dialogue(
        [text for _, text in messages], *speakers_and_turns(authors), name, record, root
    )
