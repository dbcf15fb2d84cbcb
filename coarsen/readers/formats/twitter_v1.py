"""Twitter API v1.1: each record is a tweet, a page of search results, or a stream's notice."""

from functools import partial

from coarsen.core.corpora import TWITTER
from coarsen.readers.containers.json_lines import Object, field, object_list, text_field
from coarsen.readers.format import JSON, Format, Joining
from coarsen.readers.head import Head
from coarsen.readers.ids import account, optional_id, required_id
from coarsen.readers.source import BadRecord
from coarsen.readers.tweets import Tweet, read_tweets, restore_retweet

_OWN_KEYS = {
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


def _recognizes(head: Head) -> bool:
    return any(_is_tweet(record) or _is_notice(record) for record in head.records)


def _is_tweet(record: Object) -> bool:
    has_user = record.keys() >= {"id", "text"} and isinstance(record.get("user"), dict)
    return has_user or bool(record.keys() & _OWN_KEYS)


def _is_notice(record: Object) -> bool:
    return bool(record) and (record.keys() <= _NOTICES or record.keys() >= {"event", "target"})


def _tweets(record: Object) -> list[Tweet] | None:
    if _is_notice(record):
        return None
    statuses = object_list(record, "statuses") if "statuses" in record else [record]
    return list(map(parse_tweet, statuses))


def parse_tweet(status: Object) -> Tweet:
    user, text = field(status, "user", dict), _whole_text(status)
    if not status.keys() & {"extended_tweet", "full_text", "text"}:
        raise BadRecord("the tweet has no 'text' or 'full_text'")
    if isinstance(original := status.get("retweeted_status"), dict):
        text = restore_retweet(text, _whole_text(original))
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


def _whole_text(status: Object) -> str:
    return (
        text_field(field(status, "extended_tweet", dict), "full_text")
        or text_field(status, "full_text")
        or text_field(status, "text")
    )


FORMAT = Format(
    partial(read_tweets, parse=_tweets),
    _recognizes,
    TWITTER,
    Joining.REPLIES,
    containers=JSON,
    has_fields=True,
)
