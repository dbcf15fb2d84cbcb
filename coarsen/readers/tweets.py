"""What the readers of Twitter's own JSON share."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from coarsen.core.dialogue import Details, Message
from coarsen.readers.containers import json_objects
from coarsen.readers.containers.json_lines import Object
from coarsen.readers.format import Entry
from coarsen.readers.layout import name_of
from coarsen.readers.paths import as_text, getter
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


def read_tweets(
    source: Source, parse: Callable[[Object], Iterable[Tweet] | None]
) -> Iterator[Entry]:
    """The tweets of every good record. `parse` gives None for a notice."""
    kept = [getter((path,)) for _, path in source.options.kept]
    for number, record in json_objects(source):
        try:
            tweets = parse(record)
        except BadRecord as fault:
            source.reject(number, fault)
            continue
        if tweets is None:
            source.drop("notices of the streaming API", number)
        for tweet in tweets or ():
            details = Details(
                author=name_of(tweet.handle) or tweet.account or None,
                time=time_if_clear(tweet.fields.get("created_at"), source.report),
                message_id=tweet.id,
                reply_to=tweet.parent,
                kept=tuple(as_text(get(tweet.fields)) for get in kept),
                record=number,
                source=source.name,
            )
            yield None, Message(tweet.text.strip(), tweet.account, details)


def restore_retweet(text: str, original: str) -> str:
    """Twitter cuts a retweet's text short, and gives the whole with the original."""
    opening = _RETWEET.match(text)
    return opening[0] + original if opening and original else text
