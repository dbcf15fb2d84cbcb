"""The general reader: records of any container, read by a layout.

A record is either a dialogue with a list of messages, or one message that a stage joins to others.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from coarsen.core.corpora import Corpus
from coarsen.core.dialogue import SYSTEM, Details, Dialogue, Message
from coarsen.core.settings import Settings
from coarsen.readers import containers
from coarsen.readers.containers.csv_headers import Wanted, needing
from coarsen.readers.containers.json_lines import Object
from coarsen.readers.conversations import dialogues
from coarsen.readers.format import ANY, Entry, Format, Joining
from coarsen.readers.head import Head
from coarsen.readers.ids import required_id
from coarsen.readers.layout import Layout, named_fields
from coarsen.readers.messages import EXTRAS, MessageReader
from coarsen.readers.paths import as_text, getter
from coarsen.readers.shapes import list_of_messages
from coarsen.readers.source import BadRecord, Container, Source

_SINGLE = (
    "Each record was read as a dialogue of one message. To join them, add --field dialogue=PATH, "
    "or --field id=PATH --field parent=PATH, or --disentangle."
)


def known_layout(layout: Layout, signs: Wanted, corpus: Corpus | None) -> Format:
    """The format of records in this layout. A file that has the fields `signs` is taken for it."""
    return Format(
        partial(read, layout),
        partial(_recognizes, layout, signs),
        corpus,
        containers=ANY,
        has_fields=True,
        layout=layout,
    )


def _recognizes(layout: Layout, signs: Wanted, head: Head) -> bool:
    if layout.messages and head.container is Container.TEXT:
        return False  # "Messages" is more likely a title than a column of lists.
    if not head.has(signs):
        return False
    # Where --field finds a text beside the list, the record is a message, and the list is not its.
    text = named_fields(head.options).get("text")
    return not (layout.messages and text and head.has(needing(text)))


def steer(format: Format, options: Settings) -> Format:
    """The format as --field and --disentangle change it."""
    if format.layout is None:
        return format
    layout = format.layout.steered(options)
    layout.check(options)
    joining = layout.joining(options)
    return replace(
        format,
        read=partial(read, layout),
        layout=layout,
        joining=joining,
        can_be_cut=joining is Joining.NONE,
    )


def read(layout: Layout, source: Source) -> Iterator[Dialogue] | Iterator[Entry]:
    joining = layout.joining(source.options)
    reader = MessageReader(layout, source, joining)
    wanted = layout.wanted(source.options)
    if layout.messages:  # They are read only to be counted.
        wanted = wanted._replace(optional=(*wanted.optional, *EXTRAS))
    records = containers.objects(source, wanted)
    if not layout.messages and joining is not Joining.NONE:
        return _entries(reader, records)
    if not layout.messages:
        source.report.notes += [] if _SINGLE in source.report.notes else [_SINGLE]
    conversations = _conversations(reader, records)
    if joining is Joining.NONE:
        return dialogues(source, conversations)
    # Each record is a channel of its own.
    return ((f"{source.name}\n{at}", each) for at, messages in conversations for each in messages)


def _conversations(
    reader: MessageReader, records: Iterator[tuple[int, Object]]
) -> Iterator[tuple[int, list[Message]]]:
    layout = reader.layout
    get_list, get_system = getter(layout.messages), getter(layout.system)
    for number, record in records:
        try:
            items = [record]
            if layout.messages:
                items = list_of_messages(get_list(record), layout.messages[0])
            outer = reader.kept(record)
            messages = [reader.plain(item) or reader.message(item, number, outer) for item in items]
        except BadRecord as fault:
            reader.source.reject(number, fault)
            continue
        if layout.system and (prompt := as_text(get_system(record))):
            messages.insert(0, Message(prompt, SYSTEM, Details(role=SYSTEM, kept=outer)))
        if layout.messages:
            reader.count_extras(record)
        yield number, messages


def _entries(reader: MessageReader, records: Iterator[tuple[int, Object]]) -> Iterator[Entry]:
    layout = reader.layout
    keys = [(getter(paths), paths[0]) for paths in (layout.folder, layout.dialogue) if paths]
    for number, record in records:
        try:
            key = (
                "\n".join([required_id(get(record), name, layout.read_id) for get, name in keys])
                if keys
                else None
            )
            yield key, reader.message(record, number)
        except BadRecord as fault:
            reader.source.reject(number, fault)
