"""From messages and their speakers to a dialogue."""

from collections.abc import Iterable, Iterator, Sequence

from coarsen.core.dialogue import Details, Dialogue, Message, speakers_and_turns
from coarsen.core.report import EMPTY_MESSAGES, Report
from coarsen.readers.source import BadRecord, Source, check_size

NO_DETAILS = Details()
NO_MESSAGE = "conversations with no message"


def plain_message(text: str, speaker: str | None = None) -> Message:
    return Message(text.strip(), speaker, NO_DETAILS)


def dialogues(
    source: Source, conversations: Iterable[tuple[int, Iterable[Message]]]
) -> Iterator[Dialogue]:
    """A dialogue for each numbered conversation in which something is said."""
    for number, given in conversations:
        try:
            messages = drop_empty(given, source.report, source.name, number)
        except BadRecord as fault:
            source.reject(number, fault)
            continue
        if messages:
            yield dialogue(messages, source.name, number)
        else:
            source.drop(NO_MESSAGE, number)


def drop_empty(
    messages: Iterable[Message], report: Report, name: str, record: int
) -> list[Message]:
    """The messages that have text. A conversation over the size limit is a bad record."""
    kept, size = [], 0
    for message in messages:
        if message.text:
            kept.append(message)
            size += len(message.text)
            check_size(size)
        else:
            own = message.details
            report.drop(EMPTY_MESSAGES, own.source or name, own.record or record)
    return kept


def dialogue(
    messages: Sequence[Message], name: str, record: int, root: str | None = None
) -> Dialogue:
    """Messages with no speaker are taken to alternate between two."""
    if not messages:
        return Dialogue([], [], [], name, record)
    texts, speakers, details = zip(*messages, strict=True)
    if None in speakers:
        speakers = tuple(at % 2 if who is None else who for at, who in enumerate(speakers))
    known = None if details[0] is NO_DETAILS else list(details)
    return Dialogue(list(texts), *speakers_and_turns(speakers), name, record, root, None, known)
