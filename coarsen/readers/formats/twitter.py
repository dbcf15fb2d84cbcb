"""Read Twitter's own JSON: the API's versions 1.1 and 2, and an account's archive."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

from coarsen.core.corpora import TWITTER
from coarsen.core.messages import KEPT
from coarsen.core.report import Report
from coarsen.core.settings import Settings
from coarsen.files.inputs import InputFile
from coarsen.readers.containers.json_files import (
    Object,
    field,
    object_list,
    read_objects,
    text_field,
)
from coarsen.readers.fields import as_text, getter
from coarsen.readers.format import JSON, Companions, FindFile, Format, Found, Joining
from coarsen.readers.head import Head
from coarsen.readers.ids import account, optional_id, required_id
from coarsen.readers.layout import name_of
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.times import time_if_clear

_RETWEET = re.compile(r"RT @\w+: ")


class Tweet(NamedTuple):
    id: str
    parent: str | None
    account: str | None
    handle: object
    text: str
    fields: Object
    """The object that it was read from."""


def read_tweets(source: Source, parse: Callable[[Object], Iterable[Tweet] | None]) -> Found:
    """Yield the tweets of every good record. `parse` gives None for a notice."""
    kept = {KEPT + name: getter((path,)) for name, path in source.options.kept}
    for number, record in read_objects(source):
        try:
            tweets = parse(record)
        except BadRecord as fault:
            source.reject(number, fault)
            continue
        if tweets is None:
            source.drop("notices of the streaming API", number)
        yield [
            {
                "text": tweet.text.strip(),
                "source": source.name,
                "record": number,
                "sender": tweet.account,
                "author": name_of(tweet.handle) or tweet.account or None,
                "time": time_if_clear(tweet.fields.get("created_at"), source.report),
                "message_id": tweet.id,
                "reply_to": tweet.parent,
                **{name: as_text(get(tweet.fields)) for name, get in kept.items()},
            }
            for tweet in tweets or ()
        ]


def restore_retweet(text: str, original: str) -> str:
    """Twitter cuts a retweet's text short, and gives the whole with the original."""
    opening = _RETWEET.match(text)
    return opening[0] + original if opening and original else text


_V1_KEYS = {
    "id_str",
    "full_text",
    "in_reply_to_status_id",
    "in_reply_to_status_id_str",
    "statuses",
}
_NOTICES = {
    "delete",
    "disconnect",
    "friends",
    "friends_str",
    "limit",
    "scrub_geo",
    "status_withheld",
    "user_withheld",
    "warning",
}


def _is_v1(head: Head) -> bool:
    return any(_is_tweet(record) or _is_notice(record) for record in head.records)


def _is_tweet(record: Object) -> bool:
    has_user = record.keys() >= {"id", "text"} and isinstance(record.get("user"), dict)
    return has_user or bool(record.keys() & _V1_KEYS)


def _is_notice(record: Object) -> bool:
    return bool(record) and (record.keys() <= _NOTICES or record.keys() >= {"event", "target"})


def _parse_v1(record: Object) -> list[Tweet] | None:
    """Parse a tweet, a page of search results, or a stream's notice."""
    if _is_notice(record):
        return None
    statuses = object_list(record, "statuses") if "statuses" in record else [record]
    return list(map(_parse_status, statuses))


def _parse_status(status: Object) -> Tweet:
    user, text = field(status, "user", dict), _v1_text(status)
    if not status.keys() & {"extended_tweet", "full_text", "text"}:
        raise BadRecord("the tweet has no 'text' or 'full_text'")
    if isinstance(original := status.get("retweeted_status"), dict):
        text = restore_retweet(text, _v1_text(original))
    return Tweet(
        required_id(_exact(status, "id"), "id"),
        optional_id(_exact(status, "in_reply_to_status_id"), "in_reply_to_status_id"),
        account(_exact(user, "id") or user.get("screen_name"), "user id"),
        user.get("screen_name"),
        text,
        status,
    )


def _exact(record: Object, key: str) -> object:
    """JavaScript and old versions of jq round the number, but leave its text twin alone."""
    return record.get(f"{key}_str") or record.get(key)


def _v1_text(status: Object) -> str:
    return (
        text_field(field(status, "extended_tweet", dict), "full_text")
        or text_field(status, "full_text")
        or text_field(status, "text")
    )


V1 = Format(
    partial(read_tweets, parse=_parse_v1),
    _is_v1,
    TWITTER,
    Joining.REPLIES,
    can_be_cut=True,
    containers=JSON,
    has_fields=True,
)


_V2_KEYS = {"author_id", "conversation_id", "edit_history_tweet_ids", "referenced_tweets"}
_KEYS_OF_OTHER_CHATS = {"speaker", "role"}
_PAGE_KEYS = {"data", "includes", "meta", "errors"}


class _Page(NamedTuple):
    """What a page says once for all its tweets, by id."""

    tweets: dict[str, Object]
    users: dict[str, Object]


def _is_tweet_or_page(record: Object) -> bool:
    data = record.get("data", record)
    first = data[0] if isinstance(data, list) and data else data
    if not isinstance(first, dict) or not first.keys() >= {"id", "text"}:
        return False
    is_own = first is not record or bool(first.keys() & _V2_KEYS)
    return is_own and not first.keys() & _KEYS_OF_OTHER_CHATS


def _parse_v2(record: Object) -> list[Tweet]:
    """Parse a page of results, or one flattened tweet."""
    if "id" in record or not record.keys() & _PAGE_KEYS:
        return list(_with_embedded(record, _Page({}, {})))
    # The streaming API sends one tweet where a search sends a list.
    data = [record["data"]] if isinstance(record.get("data"), dict) else object_list(record, "data")
    includes = field(record, "includes", dict)
    items = data + object_list(includes, "tweets")
    page = _Page(_by_id(items), _by_id(object_list(includes, "users")))
    return [tweet for item in items for tweet in _with_embedded(item, page)]


def _by_id(items: list[Object]) -> dict[str, Object]:
    return {str(item.get("id")): item for item in items}


def _with_embedded(item: Object, page: _Page) -> Iterator[Tweet]:
    tweet_id = required_id(item.get("id"), "id")
    if "text" not in item:
        raise BadRecord("the tweet has no 'text'")
    references = object_list(item, "referenced_tweets")
    parent, text = _first_of(references, "replied_to").get("id"), _v2_text(item)
    if original := _first_of(references, "retweeted"):
        text = restore_retweet(text, _v2_text(page.tweets.get(str(original.get("id")), original)))
    user = field(item, "author", dict) or page.users.get(str(item.get("author_id")), {})
    who = account(item.get("author_id") or user.get("id"), "author_id")
    yield Tweet(tweet_id, optional_id(parent, "id"), who, user.get("username"), text, item)
    for reference in references:
        if "text" in reference:
            yield from _with_embedded(reference, page)


def _first_of(references: list[Object], kind: str) -> Object:
    return next((each for each in references if each.get("type") == kind), {})


def _v2_text(item: Object) -> str:
    return text_field(field(item, "note_tweet", dict), "text") or text_field(item, "text")


V2 = Format(
    partial(read_tweets, parse=_parse_v2),
    lambda head: any(map(_is_tweet_or_page, head.records)),
    TWITTER,
    Joining.REPLIES,
    can_be_cut=True,
    containers=JSON,
    has_fields=True,
)


_OWNER = ""
"""All the tweets have one speaker, whom the file does not name."""
_PARTS = ("tweet", "tweets", "note_tweet")
_OPENING = re.compile(r"(?P<handles>(?:@\w+\s+)*)(?P<start>.*)", re.DOTALL)
_Notes: TypeAlias = dict[int, list[str]]
"""The texts of long posts, by the second in which they were sent."""


def _is_archive(head: Head) -> bool:
    wrapped = (record.get("tweet") for record in head.records)
    is_named = head.assignment is not None and head.assignment["name"] in _PARTS
    return is_named or any(isinstance(tweet, dict) and "id_str" in tweet for tweet in wrapped)


def _read_notes(files: list[InputFile], find: FindFile, options: Settings) -> list[_Notes]:
    """Return for each `tweets.js` the whole texts of its long posts, from `note-tweet.js`."""
    found: list[_Notes] = [defaultdict(list) for _ in files]
    for notes, file in zip(found, files, strict=True):
        if beside := find(file, "note-tweet.js"):
            with Head(beside, options).source() as source:
                for _, (second, text) in source.parsed(read_objects(source), _parse_note):
                    notes[second].append(text)
    return found


def _parse_note(record: Object) -> tuple[int, str]:
    note = field(record, "noteTweet", dict)
    text = text_field(field(note, "core", dict), "text")
    # A tweet's text is escaped, and a note's is not.
    return _find_second(note.get("createdAt")), html.escape(text, quote=False)


def _find_second(time: object) -> int:
    return (time_if_clear(time, Report()) or 0) // 10**6


def _read_archive(source: Source) -> Found:
    return read_tweets(source, partial(_parse_archived, source.context))


def _parse_archived(notes: _Notes | None, record: Object) -> list[Tweet]:
    """Parse a record of an archive's `tweets.js`, which is in the form of version 1.1."""
    if "noteTweet" in record:  # It is read with its tweet.
        return []
    tweet = _parse_status(field(record, "tweet", dict) or record)
    return [tweet._replace(account=_OWNER, text=_restore_long(tweet, notes or {}))]


def _restore_long(tweet: Tweet, notes: _Notes) -> str:
    """Return a long post's whole text. A note names no tweet, so time and opening must match."""
    if not notes or not (opening := _OPENING.match(tweet.text)):
        return tweet.text
    second, start = _find_second(tweet.fields.get("created_at")), _find_letters(opening["start"])
    for note in (note for step in (0, -1, 1, -2, 2) for note in notes.get(second + step, ())):
        if start and _find_letters(note).startswith(start[:100]):
            # A reply's note lacks the handles that Twitter puts before it.
            own = set(_OPENING.match(note)["handles"].split())  # type: ignore[index]
            return " ".join(
                [*(each for each in opening["handles"].split() if each not in own), note]
            )
    return tweet.text


def _find_letters(text: str) -> str:
    return "".join(filter(str.isalnum, re.sub(r"https?://\S+|@\w+", "", html.unescape(text))))


_TWEETS = r"tweets?(?:-part\d+)?\.js"
ARCHIVE = replace(
    V1,
    read=_read_archive,
    recognizes=_is_archive,
    names=rf"{_TWEETS}|note-tweet\.js",
    companions=(Companions(f"data/{_TWEETS}"), Companions(_TWEETS, r"note-tweet\.js")),
    look_around=_read_notes,
)
