"""Read the `result.json` that Telegram Desktop exports, of one chat or of a whole account.

In a broadcast channel or in Saved Messages nobody answers, so a post stands alone. Login codes are
left out as notices.
"""

from collections.abc import Iterator
from functools import partial

from coarsen.core.corpora import CHAT
from coarsen.core.messages import Row
from coarsen.readers.containers.json_files import Object, text_field, whole_characters
from coarsen.readers.fields import as_text
from coarsen.readers.format import JSON, Companions, Format, Found, Joining
from coarsen.readers.formats import services
from coarsen.readers.formats.services import (
    Document,
    Parsed,
    join_chat,
    parse_messages,
    with_address,
)
from coarsen.readers.head import Head
from coarsen.readers.ids import optional_id
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.times import parse_time

_PRIVATE = ("personal_chat", "bot_chat")
_GROUPS = ("private_group", "private_supergroup", "public_supergroup")
_POSTS = ("private_channel", "public_channel", "saved_messages", "replies")
"""Nobody answers in these, so a message stands alone unless it is a reply."""
_CODES, _CODES_SENDER = "verification_codes", "user777000"
_KINDS = (*_PRIVATE, *_GROUPS, *_POSTS, _CODES)
_ACCOUNT = {"personal_information", "profile_pictures", "frequent_contacts", "left_chats"}
_MEDIA = ("photo", "file", "poll", "location_information", "contact_information", "media_type")
_JOINS = ("invite_members", "remove_members", "join_group_by_link", "join_group_by_request")
_REASONS = {
    **dict.fromkeys((*_JOINS, "joined_telegram"), services.JOINS_AND_PARTS),
    **dict.fromkeys(("phone_call", "group_call", "conference_call"), services.CALLS),
}


def _recognizes(head: Head) -> bool:
    opening = head.opening
    listed, messages = opening.get("chats"), opening.get("messages")
    first = messages[0] if isinstance(messages, list) and messages else None
    return bool(
        (opening.get("type") in _KINDS and messages is not None)
        or (isinstance(first, dict) and "date_unixtime" in first)
        or (isinstance(listed, dict) and "list" in listed)
        or (
            "about" in opening
            and (opening.keys() & _ACCOUNT or "Telegram" in str(opening["about"]))
        )
    )


def _read(source: Source) -> Found:
    for place, (chat, messages) in enumerate(Document(source).chats("type")):
        kind, key = chat.get("type"), as_text(chat.get("id")) or f"{source.name} {place}"
        rows = parse_messages(source, messages, partial(_parse, chat, {}))
        group = f"telegram {kind} {key}"
        if kind not in (*_GROUPS[1:], *_POSTS[:2]):
            # Here each account has its own ids, and a private chat's id is only the other's.
            group += f" {source.name}"
        shared = {"joining": Joining.REPLIES.name} if kind in _POSTS else {}
        most = services.SMALL_CHANNEL if kind == "public_supergroup" else services.SMALL_GROUP
        yield from join_chat(source, _in_group(rows, group), most, shared)


def _in_group(rows: Iterator[Row], group: str) -> Iterator[Row]:
    return (row | {"group": f"{group} {row['group']}"} for row in rows)


def _parse(chat: Object, topics: dict[str | None, tuple[str, str]], message: Object) -> Parsed:
    """`topics` gathers the id and title of each message's topic, in a group that has topics."""
    own = optional_id(message.get("id"), "id")
    parent = optional_id(message.get("reply_to_message_id"), "reply_to_message_id")
    parent = None if "reply_to_peer_id" in message else parent
    action = text_field(message, "action")
    if action == "topic_created" and own:
        topics[own] = own, text_field(message, "title")
    elif parent in topics:
        topics[own] = topics[parent]
    sender = as_text(message.get("from_id"))
    if message.get("type") == "service" or chat.get("type") == _CODES or sender == _CODES_SENDER:
        return _REASONS.get(action, services.NOTICES)
    mentions: list[str] = []
    parts = message.get("text", "")
    spelled = (_spell(part, mentions) for part in (parts if isinstance(parts, list) else [parts]))
    if not (text := "".join(spelled).strip()) and any(key in message for key in _MEDIA):
        return services.MEDIA
    topic, title = topics.get(own, ("", ""))
    author, is_with_bot = as_text(message.get("from")), chat.get("type") == "bot_chat"
    return {
        "text": text,
        "sender": sender or author,
        "author": author,
        "time": parse_time(message.get("date_unixtime"), "%s") or parse_time(message.get("date")),
        "message_id": own,
        "reply_to": None if parent == topic else parent,
        "channel": " / ".join(filter(None, (as_text(chat.get("name")), title))) or None,
        "group": topic,
        "is_bot": sender == f"user{chat.get('id')}" if is_with_bot else None,
        "mentions": mentions,
    }


def _spell(part: object, mentions: list[str]) -> str:
    """Return a part of a text without its formatting."""
    if isinstance(part, str):
        return whole_characters(part)
    if not isinstance(part, dict):
        raise BadRecord("'text' is neither text nor a list of its parts")
    text = text_field(part, "text")
    if part.get("type") == "mention_name":
        mentions.append(text)
    return with_address(text, text_field(part, "href")) if text.strip() else text


FORMAT = Format(
    _read,
    _recognizes,
    CHAT,
    Joining.CHATS,
    containers=JSON,
    has_fields=True,
    items=services.list_messages,
    companions=(
        Companions(r"result\.json", r"(?:chats/chat_\d+/)?(?:files|stickers|contacts)/.*|lists/.*"),
    ),
)
