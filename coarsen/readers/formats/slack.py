"""Read a Slack workspace's export: a folder for each channel, with a JSON file for each day.

A thread is one dialogue. The rest of a channel is joined as any chat is, so its first days are
read beforehand to count its speakers. The names of users and channels are in the top folder.

Without `users.json`, names come from the messages, or else stay ids. What a bot says only in
attachments or blocks counts as media.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from coarsen.core.corpora import CHAT
from coarsen.core.messages import Row
from coarsen.core.settings import Settings
from coarsen.core.terminal import shown
from coarsen.files.inputs import InputFile
from coarsen.readers.containers.json_files import Object, field, read_objects, text_field
from coarsen.readers.fields import as_text
from coarsen.readers.format import JSON, Companions, FindFile, Format, Found, Joining
from coarsen.readers.formats import services
from coarsen.readers.formats.services import Parsed, choose_joining, parse_messages, with_address
from coarsen.readers.head import Head
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.times import parse_time

_DAY = r"\d{4}-\d\d-\d\d\.json"
_TIMESTAMP = re.compile(r"\d{9,10}\.\d+")
_LISTS_OF_USERS = ("org_users.json", "users.json")
_LISTS_OF_CHANNELS = {
    "channels.json": services.SMALL_CHANNEL,
    "groups.json": services.SMALL_CHANNEL,
    "mpims.json": services.SMALL_GROUP,
    "dms.json": services.SMALL_GROUP,
}
_SAID = {"", "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share"}
_REASONS = {
    **dict.fromkeys(("channel_join", "channel_leave"), services.JOINS_AND_PARTS),
    **dict.fromkeys(("group_join", "group_leave"), services.JOINS_AND_PARTS),
    **dict.fromkeys(("huddle_thread", "sh_room_created"), services.CALLS),
    **dict.fromkeys(("tombstone", "message_deleted"), services.DELETED),
}
_MARKUP = re.compile(r"<([@#!]|(?=[A-Za-z][\w+.-]*:))([^<>|]+)(?:\|([^<>]*))?>")
_ESCAPES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
_ESCAPE = re.compile("|".join(_ESCAPES))


class Workspace(NamedTuple):
    names: dict[str, str]
    """Of its users and channels, by id."""
    bots: set[str]
    folders: dict[str, tuple[str, int]]
    """The id of each folder's channel, and the most speakers with which it is not busy."""


class Channel(NamedTuple):
    workspace: Workspace
    name: str
    group: str
    joining: Joining = Joining.CHATS


def _recognizes(head: Head) -> bool:
    start = "".join("".join(line[:100] for line in head.lines).split())
    if not start.startswith("["):
        return False
    if start == "[]":
        return _is_day(head.file)
    # A table of several channels' messages is not Slack's own.
    is_one_channel = _is_day(head.file) or not any("channel" in each for each in head.records)
    return is_one_channel and any(map(_is_message, head.records))


def _is_day(file: InputFile) -> bool:
    return bool(re.match(_DAY, PurePath(file.name).name))


def _is_message(record: Object) -> bool:
    has_time = isinstance(time := record.get("ts"), str) and _TIMESTAMP.fullmatch(time)
    return bool(has_time and record.keys() & {"user", "bot_id", "subtype"})


def _look_around(files: list[InputFile], find: FindFile, options: Settings) -> list[Channel]:
    """Return each file's channel. One that is not named for a day is a channel by itself."""
    paths = (Path(shown(file.location)).absolute() for file in files)
    places = [
        path.parent if _is_day(file) else path for path, file in zip(paths, files, strict=True)
    ]
    days, workspaces, channels = defaultdict(list), {}, {}
    for place, file in zip(places, files, strict=True):
        days[place].append(file)
    for place, own in days.items():
        if place.parent not in workspaces:
            workspaces[place.parent] = _read_workspace(own[0], find, options)
        workspace, name = workspaces[place.parent], place.name.partition(".json")[0]
        key, most = workspace.folders.get(name, (None, services.SMALL_CHANNEL))
        channel = Channel(workspace, name, f"slack {key or PurePath(own[0].name).parent} {name}")
        joining = choose_joining(_read_ahead(own, channel, options), most, options)
        channels[place] = channel._replace(joining=joining)
    return [channels[place] for place in places]


def _read_ahead(days: list[InputFile], channel: Channel, options: Settings) -> Iterator[Row]:
    for day in days:
        with Head(day, options).source() as source:
            yield from parse_messages(source, read_objects(source), partial(_parse, channel))


def _read_workspace(day: InputFile, find: FindFile, options: Settings) -> Workspace:
    def read_list(name: str) -> Iterator[Object]:
        if file := find(day, f"../{name}" if _is_day(day) else name):
            with Head(file, options).source() as source:
                yield from (record for _, record in read_objects(source))

    workspace = Workspace({"USLACKBOT": "Slackbot"}, {"USLACKBOT"}, {})
    for user in (user for name in _LISTS_OF_USERS for user in read_list(name)):
        if name := _name_of(user.get("profile"), user):
            workspace.names[str(user.get("id"))] = name
        if user.get("is_bot"):
            workspace.bots.add(str(user.get("id")))
    for list_name, most in _LISTS_OF_CHANNELS.items():
        for channel in read_list(list_name):
            key = as_text(channel.get("id")) or ""
            workspace.names[key] = name = as_text(channel.get("name")) or key
            workspace.folders[name] = key, most
    return workspace


def _name_of(*profiles: object) -> str | None:
    """Return the name that Slack shows."""
    known = [profile for profile in profiles if isinstance(profile, dict)]
    names = (each.get(key) for key in ("display_name", "real_name", "name") for each in known)
    return next(filter(None, map(as_text, names)), None)


def _read(source: Source) -> Found:
    rows = parse_messages(source, read_objects(source), partial(_parse, source.context))
    return ([row] for row in rows)


def _parse(channel: Channel, message: Object) -> Parsed:
    if not (own_id := as_text(message.get("ts"))):
        raise BadRecord("the message has no 'ts'")
    said, kind = message, text_field(message, "subtype")
    if kind == "file_comment" or (kind == "file_share" and "file" in message):
        # Until 2018 the text only told of the file, and what was typed stood in a comment.
        upload = field(message, "file", dict)
        said = field(message, "comment", dict) or field(upload, "initial_comment", dict)
        said = {"user": said.get("user"), "text": said.get("comment")}
    elif kind not in _SAID:
        return _REASONS.get(kind, services.NOTICES)
    workspace = channel.workspace
    mentions: list[str] = []
    text = _MARKUP.sub(partial(_spell, workspace.names, mentions), text_field(said, "text"))
    text = _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], text).strip()
    if not text and message.keys() & {"file", "files", "attachments", "blocks"}:
        return services.MEDIA
    user, bot = text_field(said, "user"), text_field(message, "bot_id")
    given = as_text(message.get("username"))
    author = workspace.names.get(user) or _name_of(message.get("user_profile"))
    author = author or given or _name_of(message.get("bot_profile")) or user or bot or None
    thread = text_field(message, "thread_ts")
    return {
        "text": text,
        "sender": user or given or bot,
        "author": author,
        "time": parse_time(own_id),
        "message_id": own_id,
        "reply_to": thread if thread and thread != own_id else None,
        "channel": channel.name,
        "group": f"{channel.group} {thread}",
        # No silence cuts a thread, since all but its first message are replies.
        "joining": (Joining.CHATS if thread else channel.joining).name,
        "is_bot": bool(bot) or kind == "bot_message" or user in workspace.bots,
        "mentions": mentions,
    }


def _spell(names: dict[str, str], mentions: list[str], markup: re.Match[str]) -> str:
    """Return what Slack shows for `<@U1>`, `<#C1|general>`, `<!here>` or `<URL|label>`."""
    sign, target, label = markup.groups("")
    if sign == "@":
        mentions.append(name := names.get(target) or label or target)
        return f"@{name}"
    if sign == "#":
        return f"#{label or names.get(target, target)}"
    if sign == "!":
        return label if "^" in target and label else f"@{target.partition('^')[0]}"
    if target.startswith(("mailto:", "tel:")):
        target = target.partition(":")[2]
        return label if label and not any(map(str.isalpha, label)) else with_address(label, target)
    return with_address(label, target)


FORMAT = Format(
    _read,
    _recognizes,
    CHAT,
    Joining.CHATS,
    containers=JSON,
    has_fields=True,
    companions=(Companions(f".+/{_DAY}", sign=r"(?:users|org_users|channels|dms)\.json"),),
    look_around=_look_around,
    named_steps=2,
)
