"""Twitter API v1.1: one tweet a line, or one page of search results."""

from collections.abc import Iterator

from coarsen.core.report import Report
from coarsen.readers.containers.json_lines import Object, field, object_list, objects, text_field
from coarsen.readers.ids import author_id, optional_id, required_id
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.tweets import Tweet, placed

_OWN_KEYS = {
    "id_str",
    "full_text",
    "in_reply_to_status_id",
    "in_reply_to_status_id_str",
    "statuses",
}
_NOTICES = {"delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "warning"}


def recognizes(record: Object) -> bool:
    return bool(record.keys() & _OWN_KEYS) or record.keys() >= {"id", "text", "user"}


def read(source: Source) -> Iterator[Tweet]:
    return placed(source, objects(source), lambda record: _tweets(record, source.report))


def _tweets(record: Object, report: Report) -> list[Tweet]:
    if record and record.keys() <= _NOTICES:
        report.leave_out("notices of the streaming API")
        return []
    statuses = object_list(record, "statuses") if "statuses" in record else [record]
    return [_tweet(status) for status in statuses]


def _tweet(status: Object) -> Tweet:
    user = field(status, "user", dict)
    return Tweet(
        required_id(_exact(status, "id"), "id"),
        optional_id(_exact(status, "in_reply_to_status_id"), "in_reply_to_status_id"),
        author_id(_exact(user, "id") or user.get("screen_name"), "user id"),
        _whole_text(status),
    )


def _exact(record: Object, key: str) -> object:
    """JavaScript and old versions of jq round the number, but leave its text twin alone."""
    return record.get(f"{key}_str") or record.get(key)


def _whole_text(status: Object) -> str:
    if not status.keys() & {"extended_tweet", "full_text", "text"}:
        raise BadRecord("the tweet has no 'text' or 'full_text'")
    return (
        text_field(field(status, "extended_tweet", dict), "full_text")
        or text_field(status, "full_text")
        or text_field(status, "text")
    )
