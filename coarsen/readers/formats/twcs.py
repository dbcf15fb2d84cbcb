"""Customer Support on Twitter: a CSV file with one tweet a row."""

from collections.abc import Iterator

from coarsen.readers.containers import csv_rows
from coarsen.readers.ids import author_id, optional_id, required_id
from coarsen.readers.source import Source
from coarsen.readers.tweets import Tweet, placed

COLUMNS = ("tweet_id", "in_response_to_tweet_id", "author_id", "text")


def read(source: Source) -> Iterator[Tweet]:
    return placed(source, csv_rows.rows(source, COLUMNS), lambda row: [_tweet(*row)])


def _tweet(tweet_id: str, parent: str, author: str, text: str) -> Tweet:
    return Tweet(
        required_id(tweet_id, "tweet_id"),
        optional_id(parent, "in_response_to_tweet_id"),
        author_id(author, "author_id"),
        text,
    )
