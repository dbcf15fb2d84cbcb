"""Read a Discord channel as DiscordChatExporter writes it, in JSON or CSV.

The CSV has no ids, replies, kinds of message or marks of bots, and names its channel only in the
name of the file.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import chain, islice
from posixpath import split

from coarsen.core.corpora import CHAT
from coarsen.readers.containers.csv_files import needing
from coarsen.readers.containers.json_files import Object, field, object_list, text_field
from coarsen.readers.fields import as_text
from coarsen.readers.format import Companions, Format, Found, Joining
from coarsen.readers.formats import services
from coarsen.readers.formats.local_dates import STAMP, Calendar
from coarsen.readers.formats.services import Document, Parsed, join_chat, parse_messages
from coarsen.readers.head import Head
from coarsen.readers.ids import optional_id, required_id
from coarsen.readers.records import read_objects
from coarsen.readers.source import Container, Source
from coarsen.readers.times import parse_time

LONGEST_THREAD = 1_000
"""A thread of more messages is read as a channel."""

# The exporter writes the number of a kind that it has no name for.
_SAID = {"", "default", "reply", "chatinputcommand", "contextmenucommand", "0", "19", "20", "23"}
_REASONS = {
    **dict.fromkeys(
        ("recipientadd", "recipientremove", "guildmemberjoin"), services.JOINS_AND_PARTS
    ),
    "call": services.CALLS,
}
_STOCK = {
    services.JOINS_AND_PARTS: re.compile(
        r"(?:Joined the server|Left the group|(?:Added|Removed) a recipient"
        r"|Added .{1,40} to the group|Removed .{1,40} from the group)\."
    ),
    services.CALLS: re.compile(r"Started a call that lasted [\d,]+ minutes\."),
    services.NOTICES: re.compile(
        r"(?:Pinned a message|Started a thread|Changed the channel (?:name|icon))\."
        r"|Changed the channel name: .*|.{1,40}'s poll .*has closed\."
    ),
}
_MARKUP = re.compile(
    r"<(?:@!?(?P<user>\d+)|(?P<role>@&)\d+|(?P<channel>#)\d+|a?(?P<emoji>:\w+:)\d+"
    r"|t:(?P<time>\d{1,10})(?::\w)?|(?P<as_is>/[\w -]+(?=:\d)|https?://[^\s<>]+)(?::\d+)?)>"
)
_COLUMNS = needing("Author", "Date", "Content", "Attachments")._replace(optional=("AuthorID",))
_LOCAL_STAMP = re.compile(rf"(?!\d{{4}}-){STAMP}")
_FILE_NAME = re.compile(r"(?:.* - )?(?P<name>.+?) \[(?P<id>\d+)\].*")


def _recognizes(head: Head) -> bool:
    if head.container is Container.TEXT:
        return head.has(_COLUMNS) and head.has(needing(("AuthorID", "Reactions")))
    return "channel" in head.opening and bool(head.opening.keys() & {"guild", "dateRange"})


def _read(source: Source) -> Found:
    return _read_table(source) if source.container is Container.TEXT else _read_document(source)


def _read_document(source: Source) -> Found:
    for chat, messages in Document(source).chats("channel"):
        channel = chat["channel"] if isinstance(chat.get("channel"), dict) else {}
        kind, key = str(channel.get("type")), as_text(channel.get("id")) or source.name
        rows = parse_messages(source, messages, partial(_parse, {}, key))
        shared = {"channel": as_text(channel.get("name")), "group": f"discord {key}"}
        first = list(islice(rows, LONGEST_THREAD + 1))
        if "Thread" in kind and len(first) <= LONGEST_THREAD and not source.options.disentangle:
            shared["joining"] = Joining.DIALOGUES.name
        most = services.SMALL_GROUP if kind.startswith("Direct") else services.SMALL_CHANNEL
        yield from join_chat(source, chain(first, rows), most, shared)


def _parse(names: dict[str, str], channel: str, message: Object) -> Parsed:
    """`names` gathers the names of the users that have come so far."""
    if (kind := (as_text(message.get("type")) or "").lower()) not in _SAID:
        return _REASONS.get(kind, services.NOTICES)
    author, mentioned = field(message, "author", dict), object_list(message, "mentions")
    for user in (author, *mentioned):
        name = as_text(user.get("nickname")) or as_text(user.get("name"))
        names[str(user.get("id"))] = name or ""
    text = _MARKUP.sub(partial(_spell, names), text_field(message, "content")).strip()
    if not text and any(map(message.get, ("attachments", "embeds", "stickers"))):
        return services.MEDIA
    reference = field(message, "reference", dict)
    is_here = reference.get("channelId") in (channel, None)
    return {
        "text": text,
        "sender": required_id(author.get("id"), "author's id"),
        "author": names[str(author.get("id"))] or None,
        "time": parse_time(message.get("timestamp")),
        "message_id": optional_id(message.get("id"), "id"),
        "reply_to": optional_id(reference.get("messageId"), "messageId") if is_here else None,
        "is_bot": bool(author["isBot"]) if "isBot" in author else None,
        "mentions": [name for user in mentioned if (name := names[str(user.get("id"))])],
    }


def _spell(names: dict[str, str], markup: re.Match[str]) -> str:
    """Return what Discord shows for a piece of markup that the exporter has left."""
    if markup["user"]:
        return f"@{names.get(markup['user']) or 'unknown'}"
    if markup["time"]:
        return f"{datetime.fromtimestamp(int(markup['time']), UTC):%Y-%m-%d %H:%M} UTC"
    return markup["emoji"] or markup["as_is"] or ("@role" if markup["role"] else "#channel")


def _read_table(source: Source) -> Found:
    def parse(row: Object) -> Parsed:
        author = re.sub(r"#\d{4}\Z", "", row["Author"].strip())
        names[sender := row.get("AuthorID", "").strip()] = author
        text = _MARKUP.sub(partial(_spell, names), row["Content"]).replace("\r\n", "\n").strip()
        if reason := services.find_reason(_STOCK, text):
            return reason
        if not text and row["Attachments"].strip():
            return services.MEDIA
        stamp = _LOCAL_STAMP.fullmatch(row["Date"].strip())
        time = calendar.place(stamp) if stamp else {"time": parse_time(row["Date"], spelling)}
        # A spreadsheet rounds the ids, so that they alone no longer tell people apart.
        return {"text": text, "sender": f"{sender} {author}", "author": author or None} | time

    names: dict[str, str] = {}
    spelling = source.options.time_format
    folder, name = split(source.name)
    named = _FILE_NAME.fullmatch(name)
    shared = {
        "channel": named["name"] if named else name.partition(".")[0],
        "group": f"discord {folder} {named['id'] if named else name}",
    }
    most = services.SMALL_GROUP if name.startswith("Direct Messages") else services.SMALL_CHANNEL
    with source.twice() as (first, restart):
        dates = (row["Date"].strip() for _, row in _read_rows(first))
        calendar = Calendar(source, (m["date"] for m in map(_LOCAL_STAMP.fullmatch, dates) if m))
        rows = parse_messages(source, _read_rows(restart()), parse)
        yield from join_chat(source, rows, most, shared)


def _read_rows(source: Source) -> Iterator[tuple[int, Object]]:
    kept = (path for _, path in source.options.kept)
    return read_objects(source, _COLUMNS._replace(optional=(*_COLUMNS.optional, *kept)))


def _list_items(source: Source) -> Iterator[Object]:
    if source.container is not Container.TEXT:
        return services.list_messages(source)
    return (row for _, row in _read_rows(source))


FORMAT = Format(
    _read,
    _recognizes,
    CHAT,
    Joining.CHATS,
    has_fields=True,
    items=_list_items,
    companions=(Companions(r".+ \[\d+\](?:.+)?\.(?:json|csv)", r"[^/]*_Files/.*"),),
    named_steps=1,
)
