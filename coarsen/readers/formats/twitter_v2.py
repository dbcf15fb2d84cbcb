"""Twitter API v2: each record is a page of results, or one flattened tweet."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from coarsen.core.corpora import TWITTER
from coarsen.readers.containers.json_lines import Object, field, object_list, text_field
from coarsen.readers.format import JSON, Format, Joining
from coarsen.readers.ids import account, optional_id, required_id
from coarsen.readers.source import BadRecord
from coarsen.readers.tweets import Tweet, read_tweets, restore_retweet

_OWN_KEYS = {"author_id", "conversation_id", "edit_history_tweet_ids", "referenced_tweets"}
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
    is_own = first is not record or bool(first.keys() & _OWN_KEYS)
    return is_own and not first.keys() & _KEYS_OF_OTHER_CHATS


def _tweets(record: Object) -> list[Tweet]:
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
    parent, text = _first_of(references, "replied_to").get("id"), _whole_text(item)
    if original := _first_of(references, "retweeted"):
        text = restore_retweet(
            text, _whole_text(page.tweets.get(str(original.get("id")), original))
        )
    user = field(item, "author", dict) or page.users.get(str(item.get("author_id")), {})
    who = account(item.get("author_id") or user.get("id"), "author_id")
    yield Tweet(tweet_id, optional_id(parent, "id"), who, user.get("username"), text, item)
    for reference in references:
        if "text" in reference:
            yield from _with_embedded(reference, page)


def _first_of(references: list[Object], kind: str) -> Object:
    return next((each for each in references if each.get("type") == kind), {})


def _whole_text(item: Object) -> str:
    return text_field(field(item, "note_tweet", dict), "text") or text_field(item, "text")


FORMAT = Format(
    partial(read_tweets, parse=_tweets),
    lambda head: any(map(_is_tweet_or_page, head.records)),
    TWITTER,
    Joining.REPLIES,
    containers=JSON,
    has_fields=True,
)
