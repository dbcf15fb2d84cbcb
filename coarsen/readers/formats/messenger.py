"""Read the chats in the JSON that Facebook and Instagram export, and Messenger's encrypted ones.

Facebook's files list the newest message first, and spell each byte of UTF-8 as a character.

Newer downloads mark few notices. The English ones are known, and in other languages only the line
that stands for an attachment.
"""

import re
from posixpath import basename, dirname

from coarsen.core.corpora import CHAT
from coarsen.readers.containers.json_files import Object, field, text_field
from coarsen.readers.fields import as_text
from coarsen.readers.format import JSON, Companions, Format, Found, Joining
from coarsen.readers.formats import services
from coarsen.readers.formats.services import Document, Parsed, join_chat, parse_messages
from coarsen.readers.head import Head
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.times import parse_time

_MEDIA = ("photos", "videos", "audio_files", "files", "gifs", "sticker", "share", "media")
_REASONS = {
    "Call": services.CALLS,
    "Subscribe": services.JOINS_AND_PARTS,
    "Unsubscribe": services.JOINS_AND_PARTS,
    "placeholder": services.DELETED,
}
# Newer exports mark no notice. Each opens with the first name of its sender, or with "You".
_AFTER_NAME = {
    services.MEDIA: re.compile(
        r" (?:sent (?:an? (?:attachment|photo|video|sticker|GIF.{0,20}|voice message|link"
        r"|(?:live )?location)|\d+ (?:photos|videos|attachments))|shared a (?:story|post|reel))\.?"
    ),
    services.JOINS_AND_PARTS: re.compile(
        r" (?:(?:left|joined) the group|added .{1,200} to the group"
        r"|removed .{1,99} from the group)\."
    ),
    services.CALLS: re.compile(
        r" (?:(?:started|joined) (?:an?|the) (?:\w+ )?(?:call|video chat)|started sharing video"
        r"|missed (?:a|your) (?:\w+ )?(?:call|video chat)(?: (?:from|with) .{1,60})?)\.?"
    ),
    services.DELETED: re.compile(r" unsent a message\.?"),
    services.NOTICES: re.compile(
        r" (?:(?:named the group|set (?:the|your|his own|her own|their own) (?:nickname|emoji|quick"
        r" reaction) (?:for|to)|changed the (?:chat )?theme to|created a poll:) .{1,200}"
        r"|cleared (?:the|your|\w+ own) nickname.{1,200}|waved (?:hello|at) .{1,60}[.!]"
        r"|added \".{1,200}\" to the poll\.|can now (?:message and )?call each other.{0,100}"
        r"|voted for \".{1,200}\" in the poll.{0,200}|changed the (?:group photo|chat colors)\."
        r"|created the group\.|(?:un)?pinned a message\.|are now connected on Messenger\.?"
        r"|(?:reacted \S+ to your|liked a) message\.?)"
    ),
}
_WHOLE = {
    services.CALLS: re.compile(r"(?:The )?(?i:(?:audio |video )?call|video chat) ended\.?"),
    services.JOINS_AND_PARTS: re.compile(r"A (?:contact|participant) left the group\."),
    services.NOTICES: re.compile(
        r"Reacted \S+ to your message|Liked a message|This poll is no longer available\."
        r"|.{1,60} wasn't notified about this message because they're in quiet mode\."
        r"|.{1,200} poll has multiple updates\.|Say hi to your new Facebook friend, .{1,60}"
    ),
}
_SENT = re.compile(
    r".{0,60}(?:einen Anhang gesendet|envoyé une pièce jointe|un archivo adjunto|enviou um anexo"
    r"|inviato un allegato|een bijlage verzonden)\."
)
_PART = r"message_\d+\.json"
_BOXES = "(?:inbox|archived_threads|filtered_threads|message_requests|e2ee_cutover)"


def _recognizes(head: Head) -> bool:
    messages = head.opening.get("messages")
    if not isinstance(messages, list) or not messages:
        has_people = isinstance(head.opening.get("participants"), list)
        is_named = re.fullmatch(_PART, basename(head.file.name)) or "threadName" in head.opening
        return has_people and bool(is_named)
    keys = set().union(*(each for each in messages if isinstance(each, dict)))
    if "sender_name" in keys:  # Until 2018, the time was in seconds.
        return "timestamp_ms" in keys or (keys >= {"timestamp", "type"} and "role" not in keys)
    return keys >= {"senderName", "isUnsent"}


def _read(source: Source) -> Found:
    for chat, messages in Document(source).chats("title"):
        rows = list(parse_messages(source, messages, _parse))
        if "threadName" not in chat:
            rows.reverse()
        people = chat["participants"] if isinstance(chat.get("participants"), list) else []
        names = [
            _mend(str(each.get("name") if isinstance(each, dict) else each)) for each in people
        ]
        title = as_text(_mend(str(chat.get("title") or chat.get("threadName") or "")))
        # A long chat goes on in `message_2.json`.
        is_part = re.match(_PART, basename(source.name)) and "thread_path" in chat
        place = f"{dirname(source.name)} {as_text(chat['thread_path'])}" if is_part else source.name
        shared = {"channel": title or as_text(", ".join(names)), "group": f"messenger {place}"}
        if names and not source.options.disentangle:  # All parts must be joined alike.
            shared["joining"] = (
                Joining.STREAM if len(names) > services.SMALL_GROUP else Joining.CHATS
            ).name
        yield from join_chat(source, rows, services.SMALL_GROUP, shared)


def _parse(message: Object) -> Parsed:
    if reason := _REASONS.get(text_field(message, "type")):
        return reason
    if "call_duration" in message:
        return services.CALLS
    if message.get("is_unsent") or message.get("isUnsent"):
        return services.DELETED
    name = _mend(text_field(message, "sender_name")) or text_field(message, "senderName")
    text = (_mend(text_field(message, "content")) or text_field(message, "text")).strip()
    if reason := _find_notice(text, name):
        return reason
    text = text.removesuffix(" (edited)") or text_field(field(message, "share", dict), "link")
    if (not text or _SENT.fullmatch(text)) and any(map(message.get, _MEDIA)):
        return services.MEDIA
    if (time := parse_time(message.get("timestamp_ms", message.get("timestamp")))) is None:
        raise BadRecord("the message has no 'timestamp_ms'")
    return {"text": text, "sender": name, "author": name.strip() or None, "time": time}


def _find_notice(text: str, sender: str) -> str | None:
    openings = filter(text.startswith, ("You", sender, sender.partition(" ")[0]))
    for start in map(len, openings):
        if reason := services.find_reason(_AFTER_NAME, text[start:]):
            return reason
    return services.find_reason(_WHOLE, text)


def _mend(text: str) -> str:
    """Return `café` for `cafÃ©`. Text that has been mended already stays as it is."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


FORMAT = Format(
    _read,
    _recognizes,
    CHAT,
    Joining.CHATS,
    containers=JSON,
    has_fields=True,
    items=services.list_messages,
    companions=(
        Companions(rf"(?:your_\w+/)?messages/{_BOXES}/.+/{_PART}", ".*/.*"),
        Companions(rf"{_BOXES}/.+/{_PART}"),
        Companions(_PART, "files/.*"),
    ),
    named_steps=2,
)
