"""A tweet, as the readers of the reply-linked forms hand it on."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from coarsen.readers.source import Record, Source


class Tweet(NamedTuple):
    id: str
    parent: str | None
    author: str | None
    text: str
    source: str = ""
    record: int = 0


def placed(
    source: Source, records: Iterable[tuple[int, Record]], parse: Callable[[Record], list[Tweet]]
) -> Iterator[Tweet]:
    """The tweets of every good record, stripped, each with its place."""
    for number, tweets in source.parsed(records, parse):
        for tweet in tweets:
            yield Tweet(*tweet[:3], tweet.text.strip(), source.name, number)
