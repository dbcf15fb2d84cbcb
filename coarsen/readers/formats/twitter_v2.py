"""Twitter API v2: one page of results a line, or one flattened tweet."""

from collections.abc import Iterator

from coarsen.readers.containers.json_lines import Object, field, object_list, objects, text_field
from coarsen.readers.ids import author_id, optional_id, required_id
from coarsen.readers.source import BadRecord, Source
from coarsen.readers.tweets import Tweet, placed

_OWN_KEYS = {"author_id", "conversation_id", "edit_history_tweet_ids", "referenced_tweets"}
_PAGE_KEYS = {"data", "includes", "meta", "errors"}


def recognizes(record: Object) -> bool:
    data = record.get("data", record)
    first = data[0] if isinstance(data, list) and data else data
    if not isinstance(first, dict) or not first.keys() >= {"id", "text"}:
        return False
    return first is not record or bool(first.keys() & _OWN_KEYS)


def read(source: Source) -> Iterator[Tweet]:
    return placed(source, objects(source), _tweets)


def _tweets(record: Object) -> list[Tweet]:
    if "id" in record or not record.keys() & _PAGE_KEYS:
        return list(_with_embedded(record))
    # The streaming API sends one tweet where a search sends a list.
    data = [record["data"]] if isinstance(record.get("data"), dict) else object_list(record, "data")
    included = object_list(field(record, "includes", dict), "tweets")
    return [tweet for item in data + included for tweet in _with_embedded(item)]


def _with_embedded(item: Object) -> Iterator[Tweet]:
    tweet_id = required_id(item.get("id"), "id")
    if "text" not in item:
        raise BadRecord("the tweet has no 'text'")
    references = object_list(item, "referenced_tweets")
    parent = next((to.get("id") for to in references if to.get("type") == "replied_to"), None)
    author = item.get("author_id") or field(item, "author", dict).get("id")
    text = text_field(field(item, "note_tweet", dict), "text") or text_field(item, "text")
    yield Tweet(tweet_id, optional_id(parent, "id"), author_id(author, "author_id"), text)
    for reference in references:
        if "text" in reference:
            yield from _with_embedded(reference)
